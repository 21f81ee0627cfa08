import { existsSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { EVERYTHING } from "../../packages/tools/mcp/servers.fixture.ts";
import { hasBubblewrap } from "../../packages/tools/tools.fixture.ts";
import { CURRENT_MODELS } from "../../schemas/model-names.ts";
import { call, hang, httpError, type Scene, say, scene, shellTool } from "../support/scene.ts";
import { startGateway, TOKEN } from "./gateway.fixture.ts";

const PING = call("ping", { word: "ready" });

/** The checks by name, or by kind where they have none. */
async function doctor(world: Scene, exit: number, flags: string[] = ["-t", world.teamFile], env = {}) {
  const { stdout } = await world.artel(["doctor", "--json", ...flags], exit, env);
  const { ok, checks } = JSON.parse(stdout);
  expect(ok).toBe(exit === 0);
  return Object.fromEntries(checks.map((check) => [check.name ?? check.kind, check]));
}

/** A PATH with no git and no Docker, and a bubblewrap that may not make namespaces. */
function barePath({ root }: Scene) {
  const PATH = join(root, "bin");
  mkdirSync(PATH);
  writeFileSync(join(PATH, "bwrap"), "#!/bin/sh\necho 'setting up uid map: Permission denied' >&2\nexit 1\n", {
    mode: 0o755,
  });
  return { PATH };
}

test("each distinct model gets one call, with a tool and its settings, and nothing is left behind", async () => {
  const roles = { b: { model: "openai/a" }, c: { temperature: 0.2, tools: ["all.echo"] } };
  const world = await scene({ roles, mcp: { all: { command: EVERYTHING } } }, { a: PING, b: PING, c: PING });
  const { stdout } = await world.artel(["doctor", "-t", world.teamFile]);
  expect(stdout).toMatch(
    /^ok +model openai\/c, temperature 0\.2: .*\nok +mcp all: It offers \d+ tools.*\n\nAll that is needed works/m,
  );
  const asked = world.requests().map(({ model, tools, body }) => [model, tools, body.temperature]);
  expect(asked.sort()).toEqual([
    ["a", ["ping"], undefined],
    ["c", ["ping"], 0.2],
  ]);
  expect([existsSync(world.data), readdirSync(world.workspace)]).toEqual([false, []]);
});

test("every failure is reported with a remedy, and no secret", async () => {
  const refuse = (status: number, message: string) => ({
    respond: (response) => response.writeHead(status).end(JSON.stringify({ error: { message } })),
  });
  const leak = [process.execPath, "-e", "console.error(process.env.HUSH); process.exit(1)"];
  const world = await scene(
    {
      commit: true,
      providers: { lab: { api: "openai-chat", baseUrl: "http://127.0.0.1:1", apiKeyEnv: "LAB_KEY" } },
      mcp: { all: { command: EVERYTHING }, dead: { command: leak, env: ["HUSH"] }, spare: { command: leak } },
      roles: {
        silent: { timeout: "1s" },
        prose: { tools: ["all.eco", "all.gone", "dead.*"] },
        keyless: { model: "lab/m" },
      },
    },
    {
      sound: PING,
      denied: refuse(401, "Bad key scripted-key"),
      silent: hang,
      prose: say("Ready."),
      chat: say("Hi."),
      "gpt-5": refuse(404, "The model `gpt-5` does not exist."),
      keyless: PING,
    },
  );
  const checks = await doctor(world, 1, undefined, { HUSH: "a-secret-value" });
  const failed = (text: RegExp, remedy = /./) => ({
    status: "failed",
    text: expect.stringMatching(text),
    remedy: expect.stringMatching(remedy),
  });
  expect(checks).toMatchObject({
    team: { status: "warning", text: expect.stringContaining("gpt-5 is retired") },
    "openai/sound": { status: "ok" },
    "openai/denied": failed(/401/),
    "openai/silent": failed(/no answer in 1s/),
    "openai/prose": failed(/did not call the tool/),
    "openai/chat": { status: "warning" },
    "openai/gpt-5": failed(new RegExp(`retired.*${CURRENT_MODELS.openai}`)),
    "lab/m": failed(/LAB_KEY is not set/),
    repository: failed(/needs a git repository/, /git init/),
    all: failed(/"eco"\. Did you mean "echo"[\s\S]*"gone"/),
    dead: failed(/\[HUSH\]/),
    spare: { status: "warning" },
  });
  expect(JSON.stringify(checks)).not.toMatch(/scripted-key|a-secret-value/);
});

test.runIf(hasBubblewrap())("a command is run in the sandbox", async () => {
  const world = await scene({ sandbox: "bubblewrap", roles: { a: { tools: ["bash"] } } }, { a: PING });
  expect((await doctor(world, 0)).sandbox).toMatchObject({ status: "ok", text: "A command ran in bubblewrap." });
});

test("a missing sandbox or git fails only a team that needs it", async () => {
  const world = await scene({ sandbox: "auto", commit: true, tools: { t: shellTool("true") } }, { a: PING });
  const env = barePath(world);
  expect(await doctor(world, 0, [], { ...env, OPENAI_API_KEY: "", GEMINI_API_KEY: "" })).toMatchObject({
    node: { status: "ok" },
    sandbox: { status: "warning" },
    git: { status: "warning" },
  });
  expect(world.requests()).toEqual([]);
  expect(await doctor(world, 1, undefined, env)).toMatchObject({
    sandbox: {
      status: "failed",
      text: expect.stringContaining("uid map"),
      remedy: expect.stringContaining("sandbox: none"),
    },
    git: { status: "failed" },
  });
});

test("a broken team file or data folder hides no other check, and --model needs no team", async () => {
  const world = await scene({}, { a: PING });
  world.write("broken.yaml", "name: t\nled: a\n");
  const flags = ["--sandbox", "none"];
  expect(await doctor(world, 1, [...flags, "-t", "broken.yaml", "--data", "broken.yaml/data"])).toMatchObject({
    team: { status: "failed", text: expect.stringContaining("broken.yaml:2:1") },
    data: { status: "failed" },
    git: { status: "ok" },
  });
  expect((await doctor(world, 0, [...flags, "--model", "openai/a"]))["openai/a"].status).toBe("ok");
});

test("with --server, the server tries its own team with its own key", async () => {
  const world = await scene({}, { a: PING, b: httpError(401) });
  const flags = ["--server", (await startGateway(world)).url, "-t", "team"];
  await world.artel(["doctor", ...flags], 2);
  expect(world.requests()).toEqual([]);
  const checks = await doctor(world, 1, flags, { ARTEL_TOKEN: TOKEN, OPENAI_BASE_URL: "not an address" });
  expect(checks).toMatchObject({ "openai/a": { status: "ok" }, "openai/b": { status: "failed" } });
});
