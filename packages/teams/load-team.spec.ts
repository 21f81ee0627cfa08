import { mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, relative } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { CAPS } from "../../schemas/caps.ts";
import { CURRENT_MODELS } from "../../schemas/model-names.ts";
import { buildTeam, inspectTeam, loadTeam } from "./index.ts";

const folder = realpathSync(mkdtempSync(join(tmpdir(), "artel-team-")));
afterAll(() => rmSync(folder, { recursive: true }));

const BASE = "name: t\nmodel: openai/m\nlead: a\nroles:\n  a:\n    instructions: |\n      Привет\n      мир\n";
const load = (content: string | Buffer, options = {}) => {
  writeFileSync(join(folder, "team.yaml"), content);
  return loadTeam(join(folder, "team.yaml"), options);
};
const refusal = (message: RegExp) => ({ code: "invalid_team", message: expect.stringMatching(message) });

describe("a mistake", () => {
  test.each([
    ["    tols: []", /:9:5: roles\.a\.tols: Unknown key "tols"\. Did you mean "tools"/],
    ["limits: { token: 5 }", /:9:11: limits\.token: .*Did you mean "tokens"/],
    ["sandbox: { netwrk: true }", /:9:12: sandbox\.netwrk: .*Did you mean "network"/],
    ["sandbox: bublewrap", /:9:1: sandbox: .*Did you mean "bubblewrap"/],
    ["    workspace: isolate", /:9:5: .*Did you mean "isolated"/],
    ["    timeout: 30", /:9:5: roles\.a\.timeout: Write a duration with its unit/],
    ["    turns: many", /:9:5: roles\.a\.turns: Expected a number, but found "many"/],
    ["limits: { reworks: 5 }", /limits\.reworks: It must be at most 4/],
    ["tools: { t: { command: npm test } }", /tools\.t\.command: Expected a list/],
    ["tools:\n  t: { effect: none }", /:10:3: tools\.t\.command: The key "command" is missing/],
    ["tools: { a b: { command: [x] } }", /"a b" is not a valid name/],
    ["tools: { __proto__: { command: [x] } }", /"__proto__" is reserved/],
    ["tools: { t: { command: [cat, {file}] } }", /command\[1\]: .*in quotes/],
    ["    output: { type: objct }", /:9:5: roles\.a\.output: This is not a usable JSON Schema/],
    ["    playbook: missing.yaml", /:9:5: roles\.a\.playbook: There is no file/],
    ["    description: null", /roles\.a\.description: Expected text, but found nothing/],
    ["verify:\u00a0a\nresult: b", /:9:1: .*no-break space/],
    ["lead: a", /:9:1: The key "lead" is given twice/],
    ["protect: [*.ts]", /:9:11: No anchor is named/],
    ["\tverify: a", /:9:\d+: This is not valid YAML/],
    ["```", /:9:1: This line is a Markdown code fence \(```\)/],
    ["setup: npm ci", /:9:1: setup: .*"npm ci" is none\. Declare the command/],
    ["setup: instal\ntools: { install: { command: [x] } }", /setup: .*Did you mean "install"/],
    ["setup: t\ntools: { t: { command: [x], parameters: { required: [a] } } }", /setup: .*"t" requires a/],
    ["setup: t\ntools: { t: { command: [x], approval: true } }", /setup: .*"t" wants approval/],
    ["    include: [a.md, ../b.md]", /:9:21: roles\.a\.include\[1\]: Write a path from the top of the workspace/],
    ["    include: [/etc/motd]", /include\[0\]: Write a path from the top/],
    ["    include: [docs/*.md]", /include\[0\]: Name one file/],
    ["providers: { p: { baseUrl: 'http://a' } }", /needs "api", one of .*openai-responses/],
    [
      "  b: { instructions: { file: gone.md } }",
      /:9:24: roles\.b\.instructions\.file: Cannot read .*gone\.md: it does not exist/,
    ],
    ["  b: { instructions: { file: . } }", /instructions\.file: .*it is a folder/],
    ["  b: { instructions: { flie: a.md } }", /Unknown key "flie"\. Did you mean "file"/],
    [
      "  b: { instructions: { Answer: briefly } }",
      /roles\.b\.instructions: Expected text, or \{ file: … \}.*in quotes/,
    ],
    ["---\nname: other", /:9:1: .*one document/],
  ])("%j is named with its place", async (addition, message) => {
    await expect(load(BASE + addition)).rejects.toMatchObject(refusal(message));
  });

  test("in a model that roles inherit is reported once, where it was written", async () => {
    const { problem } = await load(`${BASE.replace("openai", "opnai")}  b: {}\n`).catch((error) => error);
    expect(problem).toMatch(/^\S+:2:1: model: Unknown provider "opnai"\. Did you mean "openai"\?.*$/);
  });

  test("behind an alias is reported at the anchor", async () => {
    const text = `${BASE}  b: &shared\n    tools: [bsh]\n  c: { <<: *shared }\n`;
    await expect(load(text)).rejects.toMatchObject(refusal(/:10:13: roles\.c\.tools\[0\]/));
  });

  test.each(["", "# Only a comment.\n"])("of having no content, as in %j, is named", async (text) => {
    await expect(load(text)).rejects.toMatchObject(refusal(/:1:1: The file is empty/));
  });

  test("does not repeat a key that was pasted in", async () => {
    const error = await load(`${BASE}providers: { openai: { apiKeyEnv: sk-12345 } }`).catch((error) => error);
    expect(error).toMatchObject(refusal(/name of an environment variable/));
    expect(error.message).not.toContain("sk-12345");
  });

  test("in a playbook file names that file", async () => {
    writeFileSync(join(folder, "bad.yaml"), "name: p\nsteps:\n  - { id: s, goal: G, tool: [] }\n");
    await expect(load(`${BASE}    playbook: bad.yaml`)).rejects.toMatchObject(
      refusal(/bad\.yaml:3:23: steps\[0\]\.tool/),
    );
  });

  test("of two playbook steps with one id is refused", async () => {
    writeFileSync(join(folder, "twice.yaml"), "name: p\nsteps:\n  - { id: s, goal: G }\n  - { id: s, goal: H }\n");
    await expect(load(`${BASE}    playbook: twice.yaml`)).rejects.toMatchObject(
      refusal(/twice\.yaml:4:7: .*Two steps/),
    );
  });

  test("in a team defined in code names its key", () => {
    expect(() => buildTeam({ name: "t", model: "openai/m", lead: "b", roles: { a: {} } })).toThrow(
      /team\.lead: Unknown role "b"/,
    );
  });
});

describe("a cap", () => {
  const doubling = Array.from({ length: 30 }, (_, n) => `k${n + 1}: &k${n + 1} [*k${n}, *k${n}]`).join("\n");
  test.each([
    ["size", `${BASE}#${"x".repeat(CAPS.teamFileBytes)}`, /larger than the limit/],
    ["nesting", `${BASE}    input: ${"[".repeat(100_000)}${"]".repeat(100_000)}`, /nests more than 64/],
    ["nesting of blocks", `${BASE}    input:\n      ${"- ".repeat(1_000_000)}x`, /nests more than 64/],
    ["a value that holds itself", `${BASE}    input: &x { a: *x }`, /contains itself|aliases/],
    ["aliases", `${BASE}protect: [&x a${", *x".repeat(CAPS.yamlAliases + 1)}]`, /at most 100 aliases/],
    ["aliases of aliases", `k0: &k0 x\n${doubling}`, /aliases/],
    ["steps", `name: t\nplan:\n${"  - { id: s, ask: q }\n".repeat(CAPS.planSteps + 1)}`, /at most 10000 items/],
    ["mistakes listed", BASE + Array.from({ length: 500 }, (_, n) => `key${n}: 1\n`).join(""), /^(.*\n){20}Mend/],
  ])("holds for %s", async (_, text, message) => {
    await expect(load(text)).rejects.toMatchObject(refusal(message));
  });

  test("allows as many aliases as it says", async () => {
    expect((await load(`${BASE}protect: [&x a${", *x".repeat(CAPS.yamlAliases)}]`)).protect).toHaveLength(101);
  });
});

describe("a valid file", () => {
  const windows = BASE.replaceAll("\n", "\r\n");
  test.each([
    ["UTF-8 with a mark", Buffer.from(`\uFEFF${windows}`)],
    ["UTF-16LE with a mark", Buffer.from(`\uFEFF${windows}`, "utf16le")],
    ["UTF-16BE with a mark", Buffer.from(`\uFEFF${windows}`, "utf16le").swap16()],
  ])("reads the same in %s", async (_, bytes) => {
    expect((await load(bytes)).roles.a?.instructions).toBe("Привет\nмир\n");
  });

  test("in a legacy encoding is refused, not misread", async () => {
    await expect(load(Buffer.from("name: café", "latin1"))).rejects.toMatchObject(refusal(/Save it as UTF-8/));
  });

  test("keeps a command's numbers as they were written, and a script's own braces", async () => {
    const { tools } = await load(`${BASE}tools: { t: { command: [true, 1.10, 007, 1e3, null, "@{u}", "x {y} z"] } }`);
    expect(tools.t).toMatchObject({ command: ["true", "1.10", "007", "1e3", "null", "@{u}", "x {y} z"] });
  });

  test.each([
    ['[cat, "{file}"]', /command\[1\]: .*this item is left out/],
    ['[cat, "--file={file}"]', /command\[1\]: .*passed as text/],
    ['[cat, "{fiel}"], parameters: { properties: { file: {} } }', /command\[1\]: .*Did you mean "file"/],
  ])("with the undeclared placeholder in %s gets a warning", async (command, warning) => {
    await load(`${BASE}tools: { t: { command: ${command} } }`);
    expect((await inspectTeam(join(folder, "team.yaml"))).warnings).toEqual([expect.stringMatching(warning)]);
  });

  test.each([
    ['[sh, -c, "wc -l {file}"]', "{ type: string }", 1],
    ['[/bin/bash, -e, -lc, "wc -l {file}"]', "{}", 1],
    ['[sh, -c, "wc -l {file}"]', "{ enum: [a, b] }", 0],
    ['[sh, -c, "wc -l {file}"]', "{ type: integer }", 0],
    ['[sh, -c, "wc -l $1", sh, "./{file}"]', "{}", 0],
    ['[sh, -c, "{file}"]', "{}", 0],
    ['[grep, -c, "x {file}"]', "{}", 0],
  ])("with %s and the parameter %s is warned %i times of text that a shell runs", async (command, schema, times) => {
    await load(`${BASE}tools: { t: { command: ${command}, parameters: { properties: { file: ${schema} } } } }`);
    const { warnings } = await inspectTeam(join(folder, "team.yaml"));
    expect(warnings).toEqual(Array(times).fill(expect.stringContaining("would run {file} as code")));
  });

  test("is warned of a playbook's check that rework would leave stale", async () => {
    writeFileSync(join(folder, "book.yaml"), "name: book\nsteps: [{ id: one, goal: Write., check: t }]\n");
    const warningsWith = async (...steps: object[]) => {
      const plan = [{ id: "code", role: "a" }, ...steps];
      const roles = { a: { playbook: "book.yaml" } };
      await load(JSON.stringify({ name: "t", model: "openai/m", plan, roles, tools: { t: { command: ["true"] } } }));
      return (await inspectTeam(join(folder, "team.yaml"))).warnings;
    };
    const review = { id: "ok", ask: "Good?", reviews: ["code"] };
    expect(await warningsWith(review)).toEqual([expect.stringContaining("tool: t, reviews: [code]")]);
    expect(await warningsWith()).toEqual([]);
    expect(await warningsWith({ id: "test", tool: "t", reviews: ["code"] }, { ...review, needs: ["test"] })).toEqual(
      [],
    );
  });

  test("finds files and playbooks beside itself, and takes another model", async () => {
    writeFileSync(join(folder, "notes.yaml"), "name: notes\nsteps: [{ id: 1, goal: Read. }]\n");
    const team = await load(`${BASE}    playbook: notes.yaml\n  b: { playbook: stored }\nfiles: ./starter`, {
      model: "ollama/q",
    });
    expect(team).toMatchObject({
      files: join(folder, "starter"),
      roles: { a: { model: "ollama/q", playbook: { steps: [{ id: "1" }] } }, b: { playbook: "stored" } },
    });
  });
});

test.each([
  ["```yaml\n", "```\n", 1],
  ["\n  ~~~\n", "~~~", 2],
  ["Here is the team:\n\n```yml\n", "```\nEnjoy!\n", 3],
])("a team pasted after %j is refused for its fence", async (before, after, line) => {
  await expect(load(before + BASE + after)).rejects.toMatchObject(
    refusal(new RegExp(`:${line}:\\d: .*Markdown code fence`)),
  );
});

test("a fence inside a role's instructions is text, and is not blamed for another mistake", async () => {
  const text = `${BASE}      \`\`\`sh\n      ls\n      \`\`\`\n`;
  expect((await load(text)).roles.a.instructions).toContain("```sh\nls");
  await expect(load(`${text}\tverify: a`)).rejects.toMatchObject(refusal(/This is not valid YAML/));
});

describe("a provider's header", () => {
  const withHeader = (header: string) => load(`${BASE}providers: { openai: { headers: { ${header} } } }`);

  test.each(["Authorization: hush", "x-api-key: hush", "Helicone-Auth: hush", "Cookie: a=hush", "x-pass: Bearer hush"])(
    "%s is refused, and not repeated",
    async (header) => {
      const { message } = await withHeader(header).catch((error) => error);
      expect(message).toMatch(/:9:35: .*carries a secret.*\{ env: VARIABLE \}/);
      expect(message).not.toContain("hush");
    },
  );

  test("may hold a setting, or name a variable", async () => {
    const { providers } = await withHeader("x-version: 1.10, x-max-tokens: 5, x-cache-key: a, x-key: { env: KEY }");
    expect(providers.openai.headers).toEqual({
      "x-version": "1.10",
      "x-max-tokens": "5",
      "x-cache-key": "a",
      "x-key": { env: "KEY" },
    });
  });
});

describe("instructions in a file", () => {
  const path = join(folder, "coder.md");
  const TEAM = `${BASE}  b: { instructions: { file: coder.md } }\n`;

  test.each([
    ["UTF-8", "Будь краток.\n\nTest first.\n"],
    ["Windows", "\ufeffБудь краток.\r\n\r\nTest first.\r\n"],
    ["UTF-16", Buffer.from("\ufeffБудь краток.\r\n\r\nTest first.", "utf16le")],
  ])("saved as %s are recorded as text", async (_, content) => {
    writeFileSync(path, content);
    const team = await load(TEAM);
    expect([team.roles.b.instructions, team.instructionFiles]).toEqual(["Будь краток.\n\nTest first.", [path]]);
  });

  test("are found from the current folder by a team in code", () => {
    writeFileSync(path, "Be brief.");
    const roles = { a: { instructions: { file: relative(".", path) } } };
    expect(buildTeam({ name: "t", model: "openai/m", lead: "a", roles }).roles.a.instructions).toBe("Be brief.");
  });

  test("cannot be blank", async () => {
    writeFileSync(path, " \n");
    await expect(load(TEAM)).rejects.toMatchObject(refusal(/:9:24: .*coder\.md is empty/));
  });

  test("are suggested for a bare path", async () => {
    writeFileSync(path, "Be brief.");
    await load(`${BASE}  b: { instructions: coder.md }\n`);
    expect((await inspectTeam(join(folder, "team.yaml"))).warnings).toEqual([
      expect.stringContaining("{ file: coder.md }"),
    ]);
  });
});

describe("a retired model", () => {
  const warningsOf = async (text: string, model?: string) => {
    await load(text);
    return (await inspectTeam(join(folder, "team.yaml"), { model })).warnings;
  };

  test.each([
    ["anthropic/claude-sonnet-4-5", CURRENT_MODELS.anthropic],
    ["anthropic/claude-3-5-sonnet-20241022", CURRENT_MODELS.anthropic],
    ["openai/gpt-5-2025-08-07", CURRENT_MODELS.openai],
  ])("%s loads, with one warning that names its successor", async (model, successor) => {
    const notice = `is retired. Its successor is ${successor}.`;
    expect(await warningsOf(`${BASE.replace("openai/m", model)}  b: {}\n`)).toEqual([
      expect.stringMatching(`:2:1: model: .*${notice}`),
    ]);
    expect(await warningsOf(BASE, model)).toEqual([expect.stringContaining(notice)]);
  });

  test.each([...Object.values(CURRENT_MODELS), "openai/gpt-5.6-sol", "ollama/gpt-5"])(
    "is not seen in %s",
    async (model) => {
      expect(await warningsOf(BASE, model)).toEqual([]);
    },
  );

  test("may be served at an address of the team's own", async () => {
    expect(await warningsOf(`${BASE}providers: { openai: { baseUrl: "http://localhost:1" } }`, "openai/gpt-5")).toEqual(
      [],
    );
  });
});
