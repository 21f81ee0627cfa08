// Real pi, opencode, Codex, Gemini CLI and Claude Code, inside bubblewrap. Only their model is scripted.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { CACHE, run } from "../model/downloads.ts";
import { repository } from "../support/repository.ts";
import { all, call, hang, inOrder, type Script, say, scene, until } from "../support/scene.ts";
import { type Move, startVendorModel } from "./vendor-models.ts";

const PACKAGES = [
  "@earendil-works/pi-coding-agent@1.10.0",
  "pi-acp@0.0.34",
  "opencode-ai@1.19.5",
  "@agentclientprotocol/codex-acp@2.14.1",
  "@google/gemini-cli@0.72.0",
  "@agentclientprotocol/claude-agent-acp@0.117.1",
];
const node = join(CACHE, "node-24");
const agents = join(CACHE, "agents");
const PATH = [join(agents, "node_modules/.bin"), join(node, "bin"), process.env.PATH].join(delimiter);

beforeAll(async () => {
  // pi needs Node 22.19.
  if (!existsSync(node)) await run("micromamba", ["create", "-y", "-p", node, "-c", "conda-forge", "nodejs=24"]);
  mkdirSync(agents, { recursive: true });
  if (!PACKAGES.every((each) => existsSync(join(agents, "node_modules", each.replace(/@[\d.]+$/, "")))))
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

/** Each is set to speak to its scripted model alone. */
const VENDORS = {
  Codex: (url: string) => ({
    command: ["codex-acp"],
    env: { OPENAI_API_KEY: "scripted" },
    files: {
      ".codex/config.toml": [
        'model = "coder"',
        `openai_base_url = "${url}/v1"`,
        `chatgpt_base_url = "${url}"`,
        "check_for_update_on_startup = false",
        "analytics.enabled = false",
        "features = { plugins = false, apps = false, enable_request_compression = false }",
      ].join("\n"),
    },
    count: { namespace: "mcp__artel", name: "count", args: {} },
    shell: (cmd: string) => ({ name: "exec_command", args: { cmd } }),
  }),
  "Gemini CLI": (url: string) => ({
    command: ["gemini", "--acp", "--model", "gemini-2.5-pro"],
    env: { GEMINI_API_KEY: "scripted", GOOGLE_GEMINI_BASE_URL: url },
    files: {
      ".gemini/settings.json": JSON.stringify({
        general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
        privacy: { usageStatisticsEnabled: false },
      }),
    },
    count: { name: "mcp_artel_count", args: {} },
    shell: (command: string) => ({ name: "run_shell_command", args: { command } }),
  }),
  "Claude Code": (url: string) => ({
    command: ["claude-agent-acp"],
    env: { ANTHROPIC_API_KEY: "scripted", ANTHROPIC_BASE_URL: url, CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1" },
    files: {},
    count: { name: "mcp__artel__count", args: {} },
    shell: (command: string) => ({ name: "Bash", args: { command } }),
  }),
};

test.each(Object.keys(VENDORS))(
  "%s works with its key, the team's tools and its shell, and is reworked",
  async (name) => {
    const model = await startVendorModel((request): Move => {
      // It also asks its model for titles and the like.
      if (!isOfWork(request)) return { text: "A title" };
      return moves.shift() ?? { text: request.includes("Add a header.") ? "Mended." : "Written." };
    });
    const { command, env, files, count, shell } = VENDORS[name](model.url);
    const isOfWork = (request: string) => request.includes(`"${shell("").name}"`);
    const moves = [count, shell("command -v artel-tool > found.txt")];
    const world = await scene({}, { coder: say(""), critic: inOrder(verdict("rework"), verdict("accept")) });
    const settings = Object.entries<string>(files).map(([place, content], at) => {
      writeFileSync(join(world.root, `${at}.settings`), content);
      return [place, `../${at}.settings`];
    });
    // Whatever else it would reach ends at the scripted server too.
    const passed = { ...env, HTTPS_PROXY: model.url, NO_PROXY: "127.0.0.1" };
    const agent = { command, env: Object.keys(passed), files: Object.fromEntries(settings) };
    world.writeTeam({
      sandbox: "bubblewrap",
      plan: [
        { id: "code", role: "coder" },
        { id: "review", role: "critic", reviews: ["code"] },
      ],
      result: "code",
      tools: { count: { command: ["expr", "471100000", "+", "815"], effect: "none" } },
      roles: { coder: { model: undefined, stall: "90s", tools: ["count"], agent } },
    });
    repository(world.workspace);
    Object.assign(world.env, { PATH, ...passed });
    expect((await world.run()).output).toBe("Mended.");
    expect(world.read("found.txt")).toContain("/artel-tool");
    const rework = model.requests.findLast((request) => isOfWork(request) && request.includes("Add a header."));
    expect(rework).toMatch(/471100815.*Written\./s);
    const events = await world.events();
    expect(events.filter(({ type }) => type === "agent.opened")).toHaveLength(1);
    const { usage } = events.findLast(({ type, task }) => type === "model.replied" && task === "code").data;
    expect(usage).toMatchObject({ inputTokens: 100, outputTokens: 50 });
  },
);
