import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished } from "vitest";
import type { Event } from "../../schemas/events.ts";
import type { Summary } from "../../schemas/summary.ts";
import { type Script, startModelServer } from "./model-server.ts";
import { scratchFolder } from "./scratch.ts";

export * from "./model-server.ts";
export * from "./scratch.ts";

/** The built command: run `npm run build` first. */
export const ARTEL = fileURLToPath(new URL("../../dist/services/cli/main.js", import.meta.url));

export const jsonLines = (text: string) =>
  text
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));

/** A declared tool that runs this shell text. */
export const shellTool = (script: string, options = {}) => ({
  description: "A tool.",
  command: ["sh", "-c", script],
  ...options,
});

type TeamParts = { roles?: Record<string, object>; [key: string]: unknown };

/** Each script is a role with a model of its own name. Without a plan, the first is the lead. */
function teamFor(team: TeamParts, scripts: Record<string, Script>) {
  const names = Object.keys(scripts);
  const roles = names.map((name) => [
    name,
    { model: `openai/${name}`, instructions: `Be the ${name}.`, backoff: "10ms", ...team.roles?.[name] },
  ]);
  return {
    name: "team",
    sandbox: "none",
    ...(!team.plan && { lead: names[0] }),
    ...team,
    roles: Object.fromEntries(roles),
  };
}

/** A team file, a workspace, a data folder and a scripted model, with the real command to drive them. Call it in a test. */
export async function scene(team: TeamParts, scripts: Record<string, Script>) {
  const root = scratchFolder();
  const [workspace, data, teams] = ["workspace", "data", "teams"].map((name) => join(root, name)) as [
    string,
    string,
    string,
  ];
  const teamFile = join(teams, "team.json");
  const write = (path: string, content: string) => {
    mkdirSync(dirname(join(workspace, path)), { recursive: true });
    writeFileSync(join(workspace, path), content);
  };
  const writeTeam = (parts: TeamParts) => writeFileSync(teamFile, JSON.stringify(teamFor(parts, scripts), null, 2));
  for (const folder of [workspace, teams]) mkdirSync(folder);
  writeTeam(team);

  const model = await startModelServer(scripts);
  onTestFinished(() => {
    model.close();
    expect(model.faults).toEqual([]);
  });
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^(ARTEL|OTEL|OPENAI|ANTHROPIC|OLLAMA|VITEST)|_proxy$|^NODE_ENV$/i.test(name),
  );
  const env = {
    ...Object.fromEntries(inherited),
    ARTEL_DATA: data,
    OPENAI_BASE_URL: model.url,
    OPENAI_API_KEY: "scripted-key",
  };

  /** Starts the command, which is killed when the test ends. */
  const start = (args: string[], extraEnv = {}) => {
    const child = spawn(process.execPath, [ARTEL, ...args], {
      cwd: workspace,
      env: { ...env, ...extraEnv },
      stdio: ["ignore", "pipe", "pipe"],
    });
    const output = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"] as const) {
      child[name].setEncoding("utf8").on("data", (text) => {
        output[name] += text;
      });
    }
    const exited = once(child, "exit");
    const kill = (signal: NodeJS.Signals = "SIGKILL") => {
      child.kill(signal);
      return exited;
    };
    onTestFinished(async () => void (await kill()));
    return {
      child,
      output,
      kill,
      done: once(child, "close").then(([code]) => ({ code: code as number | null, ...output })),
    };
  };
  /** Runs the command to its end, and expects that exit code. */
  const artel = async (args: string[], exit = 0, extraEnv = {}) => {
    const result = await start(args, extraEnv).done;
    expect(result.code, `artel ${args.join(" ")}\n${result.stderr}`).toBe(exit);
    return result;
  };
  const summary = async (args: string[], exit: number): Promise<Summary> =>
    JSON.parse((await artel(args, exit)).stdout);
  const runArgs = (id = "r1", request = "Do the job.") => ["run", request, "-t", teamFile, "--id", id, "--json"];

  return {
    ...{ root, workspace, data, teams, teamFile, env, start, artel, runArgs, write, writeTeam },
    requests: model.requests,
    read: (path: string) => readFileSync(join(workspace, path), "utf8"),
    run: (exit = 0, id = "r1", request?: string) => summary(runArgs(id, request), exit),
    resume: (exit = 0, id = "r1", ...flags: string[]) => summary(["resume", id, "--json", ...flags], exit),
    show: (id = "r1") => summary(["show", id, "--json"], 0),
    events: async (id = "r1"): Promise<Event[]> => jsonLines((await artel(["log", id])).stdout),
  };
}

export type Scene = Awaited<ReturnType<typeof scene>>;
