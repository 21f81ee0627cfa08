import { execFile } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { expect, test, vi } from "vitest";
import { byTurn, call, say, startModelServer } from "../support/model-server.ts";
import { scratchFolder } from "../support/scratch.ts";

// Only a guard against hangs: each test installs every dependency and builds.
vi.setConfig({ testTimeout: 900_000 });

const CHECKOUT = fileURLToPath(new URL("../..", import.meta.url));
const { devDependencies } = JSON.parse(readFileSync(join(CHECKOUT, "package.json"), "utf8"));

/** `npm run` points npm and PATH at the checkout, which an install elsewhere must not lean on. */
const env = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(
      ([name]) =>
        !/^(ARTEL|OTEL|VITEST|GIT_(DIR|INDEX|WORK)|NODE_(ENV|PATH)|INIT_CWD|npm_(package|lifecycle|config_local))/.test(
          name,
        ),
    ),
  ),
  PATH: process.env.PATH?.split(":")
    .filter((folder) => !folder.endsWith("node_modules/.bin"))
    .join(":"),
  npm_config_audit: "false",
  npm_config_fund: "false",
  npm_config_prefer_offline: "true",
};

async function run(cwd: string, [program = "", ...args]: string[], extraEnv = {}) {
  const options = { cwd, env: { ...env, ...extraEnv }, maxBuffer: 64 * 1024 * 1024 };
  const result = promisify(execFile)(program, args, options);
  return (await result.catch((error) => expect.fail(`${error.message}\n${error.stdout}`))).stdout;
}

/** A repository of the checkout's files as they are now, with nothing built or installed. */
async function freshClone() {
  const clone = scratchFolder();
  const files = (await run(CHECKOUT, ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"])).split(
    "\0",
  );
  for (const file of files)
    if (file && existsSync(join(CHECKOUT, file))) cpSync(join(CHECKOUT, file), join(clone, file));
  const git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"];
  for (const args of [
    ["init", "-q"],
    ["add", "-A"],
    ["commit", "-qm", "Test"],
  ])
    await run(clone, [...git, ...args]);
  return clone;
}

const SOURCES = {
  "npm pack": async (clone: string) => {
    await run(clone, ["npm", "ci", "--include=dev", "--ignore-scripts"]);
    return join(clone, (await run(clone, ["npm", "pack", "--silent"])).trim().split("\n").at(-1) ?? "");
  },
  "a git URL": async (clone: string) => `git+${pathToFileURL(clone)}`,
};

test("in a clone, the guide's commands put artel on the PATH", async () => {
  const prefix = scratchFolder();
  await run(await freshClone(), ["sh", "-c", "npm ci && npm link"], { npm_config_prefix: prefix });
  expect(await run(prefix, [join(prefix, "bin/artel"), "--help"])).toContain("resume");
});

const PROGRAM = `
import { defineTeam, defineTool, type Event, loadTeam, openArtel, replay, type Summary } from "artel";
import { fakeClock, scriptedModel } from "artel/testing";
import { z } from "zod";

const paid: string[] = [];
const pay = defineTool({
  description: "Pay someone.",
  parameters: z.object({ to: z.string() }),
  effect: "idempotent",
  run: async ({ to }) => String(paid.push(to)),
});
const model = scriptedModel([{ tool: "pay", args: { to: "shop" } }, "Paid."]);
const team = defineTeam({ name: "billing", model, lead: "clerk", roles: { clerk: { tools: ["pay"] } }, tools: { pay } });
const artel = await openArtel({ data: "library-data", teams: [team, await loadTeam("artel.yaml")], clock: fakeClock() });
const summary: Summary = await artel.run({ team: "billing", request: "Pay.", id: "r1" });
const events: Event[] = [];
for await (const event of artel.events("r1")) events.push(event);
await artel.close();
console.log(JSON.stringify([summary.output, paid, (await replay(events)).status]));

// @ts-expect-error The types are real, and not any.
export const misuse = () => artel.run({ team: 1 });
`;

test.each(Object.entries(SOURCES))("installed from %s, the command and the library work", async (_, sourceOf) => {
  const source = await sourceOf(await freshClone());
  const project = join(scratchFolder(), "my project");
  mkdirSync(project);
  writeFileSync(join(project, "package.json"), JSON.stringify({ private: true, type: "module" }));
  const forTypes = ["typescript", "@types/node"].map((name) => `${name}@${devDependencies[name]}`);
  await run(project, ["npm", "install", source, ...forTypes]);
  const bin = (name: string) => join(project, "node_modules/.bin", name);

  const model = await startModelServer({
    scripted: ({ tools }) =>
      tools.includes("delegate")
        ? byTurn(call("delegate", { role: "writer", task: "Write." }), say("Done."))
        : byTurn(call("write_file", { path: "notes/hello.txt", content: "Hello." }), say("Written.")),
  });
  try {
    await run(project, [bin("artel"), "init"]);
    const connected = { OPENAI_BASE_URL: model.url, OPENAI_API_KEY: "scripted", ARTEL_MODEL: "openai/scripted" };
    expect(await run(project, [bin("artel"), "run", "Say hello."], { ...connected, no_proxy: "127.0.0.1" })).toBe(
      "Done.\n",
    );
    expect(readFileSync(join(project, "notes/hello.txt"), "utf8")).toBe("Hello.");
  } finally {
    model.close();
  }

  for (const template of ["feature", "content", "notes"]) {
    const folder = scratchFolder();
    await run(folder, [bin("artel"), "init", template]);
    await run(folder, [bin("artel"), "check"]);
  }

  writeFileSync(join(project, "program.ts"), PROGRAM);
  await run(project, [
    bin("tsc"),
    "--strict",
    "--module",
    "nodenext",
    "--target",
    "es2023",
    "--types",
    "node",
    "program.ts",
  ]);
  expect(JSON.parse(await run(project, [process.execPath, "program.js"]))).toEqual(["Paid.", ["shop"], "completed"]);
});
