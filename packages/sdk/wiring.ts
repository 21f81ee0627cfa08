import { hostname } from "node:os";
import { own } from "../../schemas/json.ts";
import type { Team } from "../../schemas/types.ts";
import { type AgentServices, createAgents } from "../agents/index.ts";
import type { ToolInvocation, ToolOutcome } from "../core/index.ts";
import { isOfKnowledge } from "../core/task/queues.ts";
import { everyRole, teamsAtWork } from "../core/team/child-teams.ts";
import type { Adapters } from "../hosting/adapters.ts";
import type { FindRedact } from "../hosting/redaction.ts";
import type { ModelServices } from "../models/index.ts";
import { createModels } from "../models/index.ts";
import type { Models, Ports } from "../runtime/index.ts";
import { type Clock, type Observer, systemClock, type Tools } from "../runtime/index.ts";
import { traceparentOf } from "../telemetry/ids.ts";
import { startTelemetry, type Telemetry } from "../telemetry/index.ts";
import { wantsApproval } from "../tools/function-tool.ts";
import { createTools } from "../tools/index.ts";
import { createWorkspaces } from "../workspaces/index.ts";
import { type Knowledge, openKnowledge } from "./knowledge.ts";
import { dropLeftovers } from "./leftovers.ts";
import { everyObserver } from "./observers.ts";
import { lacksFunction, missingFrom, type Program, unfitIn } from "./program.ts";
import { redactingAgents, redactingTools } from "./redacting.ts";

export interface WiringOptions {
  /** The data folder. */
  readonly data: string;
  readonly env?: NodeJS.ProcessEnv | undefined;
  readonly clock?: Clock | undefined;
  readonly observer?: Observer | undefined;
  readonly program?: Program | undefined;
  /** Playbooks, memories and scripts. By default those of the data folder. The wiring closes it. */
  readonly knowledge?: Knowledge | undefined;
  /** Folders beside the data folder that tools must not see, such as other runs' workspaces. */
  readonly hidden?: readonly string[] | undefined;
  /** `false` where every run has a workspace of its own, and the log keeps two processes off it. */
  readonly sharedAcrossProcesses?: boolean | undefined;
  /** Where worktrees and snapshots lie, if workers with data folders of their own must share them. */
  readonly worktrees?: string | undefined;
  /** Holds folders that only stand in for runs' workspaces. */
  readonly standIns?: string | undefined;
  readonly queues?: Ports["queues"];
  /** Set where another process may soon have what this one lacks, so that a missing key is an outage. */
  readonly isReplaceable?: boolean | undefined;
  readonly paidReply?: Ports["paidReply"];
  /** What traces call this process. A library has none, and uses its host's tracer. */
  readonly service?: string | undefined;
  /** Hears of trouble that stops no run, such as a collector that does not answer. */
  readonly onWarning?: ((text: string) => void) | undefined;
}

export interface Wiring extends Adapters {
  readonly knowledge: Knowledge;
  readonly telemetry: Telemetry | undefined;
  /** Names the function that this process lacks for a call, if it lacks one. */
  lacks(invocation: ToolInvocation): string | undefined;
}

/** A model whose key or object this process lacks counts as away. */
const patiently = (models: ModelServices): Models => ({
  ...models,
  async call(call) {
    const lacks = models.lacks(call.team, call.request);
    return lacks
      ? { kind: "transient", message: `The worker on ${hostname()} cannot call it. ${lacks}` }
      : models.call(call);
  },
});

function joinTools(
  tools: ReturnType<typeof createTools>,
  { knowledge, telemetry, lacks }: Pick<Wiring, "knowledge" | "telemetry" | "lacks">,
  agents: AgentServices,
  program: Program | undefined,
): Tools {
  return {
    async definitionOf(team, name) {
      const present = own(team.tools, name) && (await program?.team(team));
      const tool = present && own(present.tools, name);
      const given = program?.tool(team, name);
      return tool && { tool, wantsApproval: given && ((invocation) => wantsApproval(given, invocation)) };
    },
    async run(invocation, folder, signal) {
      if (isOfKnowledge(invocation.tool)) return knowledge.run(invocation);
      const missing = lacks(invocation);
      if (missing) return { status: "unavailable", output: missing };
      const run = (traceparent: string): Promise<ToolOutcome> =>
        tools.run({ ...invocation, traceparent }, folder, signal);
      return telemetry?.within?.(invocation, run) ?? run(traceparentOf(invocation));
    },
    async equip(request, signal) {
      const { role, playbook } = request;
      const scripts =
        role !== undefined && request.tools.includes("save_script") ? await knowledge.scripts(request, role) : [];
      return {
        playbook: typeof playbook === "string" ? await knowledge.playbook(playbook) : playbook,
        tools: [...scripts, ...(await tools.mcpTools(request, signal))],
      };
    },
    instructions: tools.instructions,
    memories: (request) => knowledge.memories(request),
    async release(nonce) {
      await Promise.all([tools.release(nonce), agents.release(nonce)]);
    },
  };
}

/** Plugs the adapters into the runtime's ports. */
export async function wire(options: WiringOptions, ...observers: Observer[]): Promise<Wiring> {
  const { data, env = process.env, clock = systemClock, program, hidden, sharedAcrossProcesses } = options;
  const models = createModels({ env, supplied: program?.model });
  const tools = createTools({ data, env, functions: program?.tool, hidden });
  const workspaces = createWorkspaces({
    data: options.worktrees ?? data,
    sharedAcrossProcesses,
    standIns: options.standIns,
  });
  const agents = createAgents({ data: options.worktrees ?? data, env, keep: tools.keep });
  const knowledge = options.knowledge ?? openKnowledge({ data });
  const { service, onWarning, paidReply } = options;
  const telemetry = await startTelemetry({ mode: service ? "own" : "host", env, service, data, onWarning });
  const observer = everyObserver([...observers, options.observer, telemetry?.observer]);
  const lacks = (invocation: ToolInvocation): string | undefined => lacksFunction(program, invocation);
  const findRedact: FindRedact = (team) => program?.redact(team);
  const check = (team: Team): void => {
    const missing = missingFrom(program, team) ?? unfitIn(program, team);
    if (missing) throw missing;
    for (const each of teamsAtWork(team)) models.check(each);
  };
  return {
    ports: {
      clock,
      models: options.isReplaceable ? patiently(models) : models,
      tools: redactingTools(joinTools(tools, { knowledge, telemetry, lacks }, agents, program), findRedact),
      agents: redactingAgents(agents, findRedact),
      workspaces,
      observer,
      replies: knowledge,
      paidReply,
      queues: options.queues,
    },
    lacks,
    knowledge,
    telemetry,
    missingFromProgram: (team) => missingFrom(program, team),
    check,
    async checkNewRun(team, workspace) {
      check(team);
      for (const { playbook } of everyRole(team)) if (typeof playbook === "string") await knowledge.playbook(playbook);
      await workspaces.check(team, workspace);
    },
    inherit: ({ context, origins }) => workspaces.inherit(context.nonce, origins),
    async beforeErase({ team, context, hasReusingRole }) {
      // A later run with `reuse` may have kept this one's replies.
      const forgotten = knowledge.forgetReplies(context.nonce);
      await (hasReusingRole ? forgotten : forgotten.catch(() => {}));
      const saves = everyRole(team).some(({ tools }) => tools.includes("remember") || tools.includes("save_script"));
      // A fault in the knowledge log must not keep a run from being deleted.
      if (saves) await knowledge.upgrade().catch(() => {});
    },
    async forget(run, workspace) {
      await Promise.all([agents.forget(run.nonce), workspaces.forget(run)]).finally(() =>
        dropLeftovers(data, run, workspace?.isSpare),
      );
    },
    async close() {
      await agents.close();
      await Promise.all([models.close(), tools.close(), knowledge.close(), telemetry?.shutdown()]);
    },
  };
}
