import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { own } from "../../schemas/json.ts";
import type { Role, Team, Tool } from "../../schemas/types.ts";
import type { Place, ToolInvocation } from "../core/index.ts";
import { worksWithoutFolder } from "../core/state/place.ts";
import { presentTeam, teamsAtWork, topTeam } from "../core/team/child-teams.ts";
import { quote } from "../core/text.ts";
import { builtinTool, isBuiltin, touchesWorkspace } from "../core/toolset/builtins.ts";
import type { QueueContext, QueuedWork } from "../hosting/queue/taken-call.ts";
import { lacksRedact } from "../hosting/redaction.ts";
import { validate } from "../runtime/json-schema.ts";
import { isWithin } from "../workspaces/paths.ts";
import { whyUnfit } from "./program.ts";
import type { StandIns } from "./stand-ins.ts";
import type { Wiring } from "./wiring.ts";

export interface AdmissionOptions {
  readonly queue: string;
  /** Undefined where the worker takes each team as the log has it. */
  readonly teams: ReadonlyMap<string, Team> | undefined;
  readonly standIns: StandIns;
  /** The folder that holds every run's workspace. */
  readonly workspaces: string;
}

type Admitted = ReturnType<QueueContext["admit"]>;

const rolesOn = ({ roles }: Team, queue: string): Role[] => Object.values(roles).filter((role) => role.queue === queue);

/** This worker's own definition of a tool, if its team gives that tool to this queue. */
function ownTool(team: Team, tool: Tool, queue: string): Tool | undefined {
  const lists = (...names: string[]): boolean =>
    rolesOn(team, queue).some(({ tools }) => names.some((name) => tools.includes(name)));
  if (tool.kind === "script") return lists("save_script") ? tool : undefined;
  if (tool.kind === "mcp") return lists(`${tool.server}.${tool.remoteName}`, `${tool.server}.*`) ? tool : undefined;
  if (isBuiltin(tool.name)) return lists(tool.name) ? builtinTool(tool.name) : undefined;
  const declared = own(team.tools, tool.name);
  const isCheck = rolesOn(team, queue).some(
    ({ playbook }) => typeof playbook === "string" || playbook?.steps.some(({ check }) => check === tool.name),
  );
  return (declared?.queue ?? (lists(tool.name) || isCheck ? queue : undefined)) === queue ? declared : undefined;
}

function withOwnTool(invocation: ToolInvocation, team: Team, queue: string): ToolInvocation | { lacks: string } {
  const tool = ownTool(team, invocation.tool, queue);
  if (!tool) return { lacks: `Its team ${quote(team.name)} has no tool ${quote(invocation.tool.name)} on this queue.` };
  // The run retries by the definition in its log.
  if (tool.effect !== invocation.tool.effect)
    return { lacks: `Its own ${tool.name} has another "effect" than the run's. Resume the run with the changed team.` };
  const unfit = tool.kind === "command" || tool.kind === "function" ? whyUnfit(tool, invocation.tool) : undefined;
  if (unfit) return { lacks: unfit };
  const problem = tool.kind === "command" ? validate(tool.parameters, invocation.args) : undefined;
  if (problem) return { lacks: `Its own ${tool.name} does not take these arguments: ${problem}.` };
  // The call needs the approval that the run wants, and that which this worker's own definition does.
  const called = { ...tool, approval: invocation.tool.approval };
  // Anyone who can write the log could record a person's consent.
  return { ...invocation, tool: called, team, mayRunUnconfined: false };
}

/** The log may protect more than the worker's own team does, as a parent does that the worker has not been given. */
function ownTeam(recorded: Team, teams: ReadonlyMap<string, Team>): Team | undefined {
  const team = presentTeam(recorded, ({ name }) => teams.get(name));
  if (!team || !recorded.parent) return team;
  return {
    ...team,
    protect: [...new Set([...team.protect, ...recorded.protect])],
    instructionFiles: [...new Set([...(team.instructionFiles ?? []), ...(recorded.instructionFiles ?? [])])],
  };
}

/** Puts the worker's own definitions in the place of those in the log, so that nothing on a topic can reach its secrets. */
function withOwnTeam(work: QueuedWork, { teams, queue, workspaces }: AdmissionOptions): Admitted {
  const place: Place | undefined =
    work.type === "tool" ? work.invocation : work.type === "equip" ? work.request : undefined;
  const recorded = work.type === "model" ? work.team : place?.team;
  if (!teams || !recorded) return work;
  const team = ownTeam(recorded, teams);
  if (!team) return { lacks: `It has no team ${quote(recorded.name)}.` };
  const redactsHere = (name: string): boolean =>
    teamsAtWork(topTeam(team)).some((each) => each.name === name && each.redacts);
  const unredacted = teamsAtWork(topTeam(recorded)).find(({ name, redacts }) => redacts && !redactsHere(name));
  if (unredacted && work.type === "tool") return { lacks: lacksRedact(unredacted).problem };
  const servesRole = rolesOn(team, queue).length > 0;
  if (work.type !== "tool" && !servesRole) return { lacks: `Its team ${quote(team.name)} has no role on this queue.` };
  if (work.type === "model") return { ...work, team };
  // A path from the log could name any folder of this machine.
  const isOwnFolder = place && place.workspace !== workspaces && isWithin(workspaces, resolve(place.workspace));
  const confined = isOwnFolder ? {} : { workspace: join(workspaces, ".none") };
  if (work.type === "equip") {
    const listed = rolesOn(team, queue).flatMap(({ tools }) => tools);
    return {
      ...work,
      request: {
        ...work.request,
        ...confined,
        team,
        tools: work.request.tools.filter((name) => listed.includes(name)),
      },
    };
  }
  if (work.type !== "tool" || !work.invocation) return work;
  const invocation = withOwnTool({ ...work.invocation, ...confined }, team, queue);
  return "lacks" in invocation ? invocation : { ...work, invocation };
}

/** A command whose role has no file tools needs no shared volume, and without one runs in an empty folder. */
function withFolder(invocation: ToolInvocation, { standIns }: AdmissionOptions): ToolInvocation | { lacks: string } {
  const { tool, team, role = "", workspace } = invocation;
  if (tool.name === "fetch_url" || worksWithoutFolder(tool, team) || existsSync(workspace)) return invocation;
  if (tool.kind === "builtin" || team.commit || own(team.roles, role)?.tools.some(touchesWorkspace))
    return {
      lacks: "It cannot see the run's workspace. Give it the gateways' folder of workspaces, at the same path.",
    };
  return { ...invocation, workspace: standIns.make(invocation), isFresh: false };
}

/** Decides what a worker of a queue does with a call that the log asks of it. */
export const admission =
  (options: AdmissionOptions, wiring: Pick<Wiring, "lacks">): QueueContext["admit"] =>
  (asked) => {
    const work = withOwnTeam(asked, options);
    if ("lacks" in work || work.type !== "tool" || !work.invocation) return work;
    const lacks = wiring.lacks(work.invocation);
    const invocation = lacks ? { lacks } : withFolder(work.invocation, options);
    return "lacks" in invocation ? invocation : { ...work, invocation };
  };
