// Real pi and real opencode, inside bubblewrap. Only their model is scripted.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { CACHE, run } from "../model/downloads.ts";
import { repository } from "../support/repository.ts";
import { all, call, hang, inOrder, type Script, say, scene, until } from "../support/scene.ts";

const PACKAGES = ["@earendil-works/pi-coding-agent@1.10.0", "pi-acp@0.0.34", "opencode-ai@1.19.5"];
const [node, agents] = [join(CACHE, "node-24"), join(CACHE, "agents")];
const PATH = [join(agents, "node_modules/.bin"), join(node, "bin"), process.env.PATH].join(delimiter);

beforeAll(async () => {
  // pi needs Node 22.19.
  if (!existsSync(node)) await run("micromamba", ["create", "-y", "-p", node, "-c", "conda-forge", "nodejs=24"]);
  mkdirSync(agents, { recursive: true });
  if (!existsSync(join(agents, "node_modules/.bin/pi")))
    await run("npm", ["install", "--prefix", agents, ...PACKAGES], { env: { ...process.env, PATH } });
});

const piModels = (baseUrl: string) => ({
  providers: { local: { baseUrl, api: "openai-completions", apiKey: "none", models: [{ id: "coder" }] } },
});

const AGENTS = {
  pi: {
    command: ["pi-acp"],
    write: (path: string, content: string) => call("write", { path, content }),
    files: (baseUrl: string) => ({
      ".pi/agent/models.json": piModels(baseUrl),
      ".pi/agent/settings.json": { defaultProvider: "local", defaultModel: "coder", quietStartup: true },
    }),
  },
  opencode: {
    command: ["opencode", "acp"],
    write: (filePath: string, content: string) => call("write", { filePath, content }),
    files: (baseURL: string) => ({
      ".config/opencode/opencode.json": {
        ...{ model: "local/coder", autoupdate: false, share: "disabled" },
        provider: { local: { npm: "@ai-sdk/openai-compatible", options: { baseURL }, models: { coder: {} } } },
      },
    }),
  },
};
/** So that they look for no update, catalogue or package. */
const OFFLINE = {
  PI_OFFLINE: "1",
  OPENCODE_DISABLE_MODELS_FETCH: "1",
  OPENCODE_DISABLE_AUTOUPDATE: "1",
  npm_config_offline: "true",
};

async function hire(name: keyof typeof AGENTS, coder: Script, critic: Script) {
  const { command, files } = AGENTS[name];
  const world = await scene({}, { coder, critic });
  const settings = Object.entries(files(world.env.OPENAI_BASE_URL)).map(([place, content], at) => {
    writeFileSync(join(world.root, `${at}.json`), JSON.stringify(content));
    return [place, `../${at}.json`];
  });
  world.writeTeam({
    sandbox: "bubblewrap",
    plan: [
      { id: "code", role: "coder" },
      { id: "review", role: "critic", reviews: ["code"] },
    ],
    result: "code",
    roles: {
      coder: {
        model: undefined,
        stall: "90s",
        agent: { command, env: Object.keys(OFFLINE), files: Object.fromEntries(settings) },
      },
    },
  });
  repository(world.workspace);
  Object.assign(world.env, { PATH, ...OFFLINE });
  return world;
}

const verdict = (verdict: string) => call("review", { verdict, feedback: "Add a header." });
const hasJustActed = ({ body }) => body.messages.at(-1).role === "tool";

test.each(["pi", "opencode"] as const)("%s finishes a coding step with a rework", async (name) => {
  const coder: Script = (asked) => {
    const isRework = asked.text.includes("Add a header.");
    if (hasJustActed(asked) || asked.tools.length === 0) return say(isRework ? "Mended." : "Written.");
    return AGENTS[name].write("sum.js", `${isRework ? "// Adds.\n" : ""}export const sum = (a, b) => a + b;\n`);
  };
  const world = await hire(name, coder, inOrder(verdict("rework"), verdict("accept")));
  expect((await world.run()).output).toBe("Mended.");
  expect(world.read("sum.js")).toMatch(/^\/\/ Adds/);
  expect(world.requests("critic")[0]?.text).toContain("+export const sum");
  // The rework is in the conversation that the first attempt began.
  expect(world.requests("coder").at(-1)?.text).toContain("Written.");
  expect((await world.events()).filter(({ type }) => type === "agent.opened")).toHaveLength(1);
});

test("pi goes on in its session after kill -9", async () => {
  const coder = inOrder(AGENTS.pi.write("a.txt", "BEFORE-THE-CRASH"), hang, say("Done."));
  const world = await hire("pi", coder, verdict("accept"));
  const running = world.start(world.runArgs());
  await until(() => world.requests("coder").length === 2);
  await running.kill();
  expect((await world.resume()).output).toBe("Done.");
  expect(JSON.stringify(world.requests("coder")[2]?.body)).toMatch(/BEFORE-THE-CRASH.*You were interrupted/);
});

test("pi follows the notes template's playbook, with its memories, and saves what it learns", async () => {
  const tool = (name: string, args = {}) => call("bash", { command: `artel-tool ${name} '${JSON.stringify(args)}'` });
  let steps: Record<string, Script> = {};
  const coder: Script = (asked) =>
    hasJustActed(asked) ? say("Done.") : (steps[/of="(\w+)"/.exec(asked.latest)?.[1] ?? ""] ?? say("All in."));
  const world = await scene({}, { coder });
  Object.assign(world.env, { PATH, ...OFFLINE });
  await world.artel(["init", "notes"]);
  world.write("pi/models.json", JSON.stringify(piModels(world.env.OPENAI_BASE_URL)));
  world.write("pi/settings.json", JSON.stringify({ defaultProvider: "local", defaultModel: "coder" }));
  const names =
    (await run("python3", ["tools/documents.py", "list"], { cwd: world.workspace })).stdout.match(/[\w-]+\.md/g) ?? [];
  const quoteOf = (name: string) =>
    readFileSync(join(world.workspace, "inbox", name), "utf8").match(/^\p{L}[\p{L} ]{15,}/mu)?.[0];
  steps = {
    fetch: all(
      ...names.map((name) => tool("fetch_document", { name, site: name === "on-call.md" ? "mirror" : "primary" })),
      tool("remember", { tldr: "Fetch one at a time.", detail: "It worked." }),
    ),
    extract: () =>
      all(
        ...names.map((document) =>
          tool("stage_notes", {
            document,
            notes: [{ text: `A fact of ${document}.`, quote: quoteOf(document), tags: ["fact"] }],
          }),
        ),
      ),
    migrate: tool("migrate"),
  };
  await world.artel(["memory", "import", "memories.yaml"]);
  expect((await world.artel(["run", "Bring the documents in.", "-t", "pi.yaml"])).stdout).toContain("All in.");
  const first = world.requests("coder")[0]?.latest;
  expect([/mirror/.test(first), /Bring the notes into/.test(first)]).toEqual([true, false]);
  expect((await world.artel(["memory", "list"])).stdout).toContain("Fetch one at a time.");
});
