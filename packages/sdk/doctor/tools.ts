import { messageOf } from "../../../schemas/errors.ts";
import type { Team, Tool } from "../../../schemas/types.ts";
import type { Place } from "../../core/index.ts";
import { namedTools } from "../../core/team/guarded.ts";
import { asText, excerpt } from "../../core/text.ts";
import { splitMcpName } from "../../core/toolset/look-up.ts";
import type { ToolRunner } from "../../tools/index.ts";
import { type Environment, trustedPath } from "../../tools/process/environment.ts";
import { Groups } from "../../tools/process/groups.ts";
import { Detector } from "../../tools/sandbox/detect.ts";
import { describeHost, sandboxRemedy } from "./sandbox-remedy.ts";
import { fault, ok, patienceOf, type Verdict } from "./verdict.ts";

export interface ToolBench {
  readonly tools: ToolRunner;
  readonly place: Place;
  readonly env: Environment;
  /** An empty folder, so that trying a command touches nobody's files. */
  readonly scratch: string;
  readonly signal: AbortSignal;
}

export const confinesCommands = (team: Team): boolean =>
  namedTools(team).some((name) => name === "bash" || name === "save_script") ||
  Object.values(team.tools).some((tool) => tool.kind === "command" && tool.sandbox);

const trialCommand = (shell: string): Tool => ({
  kind: "command",
  name: "trial",
  description: "",
  command: [shell, "-c", "echo trial > trial.txt"],
  parameters: {},
  effect: "none",
  env: [],
  network: false,
  sandbox: true,
});

export async function checkSandbox({ tools, place, env, scratch, signal }: ToolBench): Promise<Verdict> {
  const { sandbox } = place.team;
  const isNeeded = confinesCommands(place.team);
  if (sandbox.kind === "none") return ok('The team says "none", so its commands run unconfined.');

  const path = await trustedPath(env, [place.workspace]);
  const groups = new Groups();
  const found = await new Detector(env, groups).find(sandbox, path).finally(() => groups.close());
  if ("missing" in found)
    return fault(
      `There is no sandbox: ${found.missing}.`,
      sandboxRemedy(sandbox.kind, await describeHost(path)),
      isNeeded,
    );

  const kind = found.name;
  const team: Team = { ...place.team, protect: [] };
  const timeoutMs = patienceOf([]);
  const outcome = await tools.run(
    {
      ...place,
      team,
      workspace: scratch,
      args: {},
      idempotencyKey: "trial",
      timeoutMs,
      tool: trialCommand(namedTools(team).includes("bash") ? "bash" : "sh"),
      mayRunUnconfined: false,
      approvedChange: undefined,
      playbook: undefined,
    },
    scratch,
    AbortSignal.any([signal, AbortSignal.timeout(timeoutMs)]),
  );
  if (outcome.status === "ok") return ok(`A command ran in ${kind}.`);
  const said = excerpt(outcome.status === "held" ? outcome.text : asText(outcome.output), 500);
  const remedy =
    kind === "docker"
      ? "Fetch the image with `docker pull`, and check that it has a shell and that Docker may mount your folders."
      : "Check the paths in sandbox.mounts, and that a shell is installed outside your home folder.";
  return fault(`A command could not run in ${kind}: ${said}`, remedy, isNeeded);
}

export async function checkMcpServer({ tools, place, signal }: ToolBench, server: string): Promise<Verdict> {
  if (place.team.mcpOffer?.question) return ok("It was not tried: a run first asks whether it may be used.");
  const named = namedTools(place.team).filter((name) => splitMcpName(name)?.server === server);
  const timeoutMs = patienceOf(Object.values(place.team.roles));
  const list = (name: string): Promise<Tool[]> =>
    tools.mcpTools({ ...place, tools: [name], playbook: undefined, timeoutMs }, signal);
  let offered: Tool[];
  try {
    offered = await list(`${server}.*`);
  } catch (error) {
    const { url, listed } = place.team.mcp[server] ?? {};
    const key = listed ? `the entry in ${listed.file}` : `mcp.${server}.${url ? "url" : "command"}`;
    const remedy = url
      ? `Check ${key}, that the server is up, and its token. \`artel login ${server}\` signs in by OAuth.`
      : `Run ${key} by hand, and check that "env" names each variable that it needs.`;
    return fault(messageOf(error), remedy, named.length > 0 && !place.team.mcpOffer);
  }
  const missing = await Promise.all(named.map((name) => list(name).then(() => [], messageOf)));
  if (missing.flat().length > 0) return fault(missing.flat().join("\n"), "Mend the names in the team file.");
  return ok(`It offers ${offered.length} ${offered.length === 1 ? "tool" : "tools"}, with all that the team names.`);
}
