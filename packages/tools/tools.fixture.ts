import { spawnSync } from "node:child_process";
import { randomInt } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { onTestFinished } from "vitest";
import { TeamFile } from "../../schemas/team-file.ts";
import { canRun, needs } from "../../test/support/needs.ts";
import { resolveTeam } from "../core/index.ts";
import { builtinTool, isBuiltin } from "../core/toolset/builtins.ts";
import { createTools } from "./index.ts";

/** A workspace with its data folder and team file inside, a home folder beside it, and the tools that work there. */
export function bench(written = {}, { env = {}, ...options } = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "artel-tools-")));
  const workspace = join(root, "workspace");
  const home = join(root, "home");
  const data = join(workspace, ".artel");
  for (const folder of [data, home]) mkdirSync(folder, { recursive: true });
  const file = join(workspace, "artel.yaml");
  writeFileSync(file, "name: test\n");
  const team = resolveTeam(TeamFile.parse({ name: "test", sandbox: "none", ...written }), { file });
  const given = typeof env === "function" ? env({ root, home }) : env;
  const tools = createTools({ data, env: { PATH: process.env.PATH, HOME: home, ...given }, hidden: [], ...options });
  onTestFinished(async () => {
    await tools.close();
    rmSync(root, { recursive: true, force: true });
  });
  const place = { run: "r1", nonce: "n1", task: "agent", role: "agent", team, workspace, isolation: [] };
  const world = {
    root,
    workspace,
    home,
    data,
    tools,
    place,
    call(tool, args = {}, { signal = new AbortController().signal, folder = workspace, ...rest } = {}) {
      const found = typeof tool !== "string" ? tool : isBuiltin(tool) ? builtinTool(tool) : team.tools[tool];
      const invocation = { ...place, tool: found, args, idempotencyKey: "key-1", timeoutMs: 60_000, ...rest };
      return tools.run(invocation, folder, signal);
    },
    equip: (names, rest = {}, signal = new AbortController().signal) =>
      tools.mcpTools({ ...place, tools: names, playbook: undefined, timeoutMs: 60_000, ...rest }, signal),
    instructions: (rest = {}, folder = rest.workspace ?? workspace) =>
      tools.instructions({ ...place, include: ["AGENTS.md"], ...rest }, folder, new AbortController().signal),
    write(path, content, mode?) {
      mkdirSync(dirname(resolve(workspace, path)), { recursive: true });
      writeFileSync(resolve(workspace, path), content, { mode });
    },
    read: (path) => readFileSync(resolve(workspace, path), "utf8"),
    has: (path) => existsSync(resolve(workspace, path)),
    bytes: (path) => readFileSync(resolve(workspace, path)),
    /** Calls as one agent, who keeps what it has seen as the core would. */
    agent(seen = {}) {
      return async (tool, args) => {
        const outcome = await world.call(tool, args, { seen: { ...seen } });
        Object.assign(seen, outcome.seen);
        return outcome;
      };
    },
  };
  return world;
}

/** A process that has ended, but that nobody has collected yet, counts as gone. */
export function isAlive(pid) {
  const { stdout } = spawnSync("ps", ["-o", "stat=", "-p", String(pid)], { encoding: "utf8" });
  return /^[^Z]/.test(stdout.trim());
}

/** The processes whose command line holds `mark`. It finds those in a sandbox too, whose ids are their own. */
export const processesWith = (mark) =>
  spawnSync("ps", ["-A", "-ww", "-o", "args="], { encoding: "utf8" })
    .stdout.split("\n")
    .filter((line) => line.includes(mark));

/** A `sleep` that no other test runs. */
export const uniqueSleep = () => `sleep 600.${randomInt(1e9)}`;

export const hasBubblewrap = () =>
  needs("a working bubblewrap", canRun("bwrap", "--ro-bind", "/", "/", "--unshare-all", "--proc", "/proc", "true"));

/** Serves on loopback until the test ends. */
export async function serve(handler) {
  const requests = [];
  const server = createServer((request, response) => {
    requests.push(request.url);
    handler(request, response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const { port } = server.address();
  return { port, url: `http://127.0.0.1:${port}`, requests };
}
