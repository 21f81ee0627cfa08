import { ArtelError } from "../../schemas/errors.ts";
import { modelsOf } from "../../schemas/team.ts";
import type { Team } from "../../schemas/types.ts";
import type { Adapters } from "../hosting/adapters.ts";
import { createModels } from "../models/index.ts";
import type { SuppliedModel } from "../models/supplied.ts";
import { type Clock, type Observer, systemClock, type Tools } from "../runtime/index.ts";
import { startTelemetry, type Telemetry } from "../telemetry/index.ts";
import type { FunctionTool } from "../tools/function-tool.ts";
import { createTools } from "../tools/index.ts";
import { createWorkspaces } from "../workspaces/index.ts";
import { type Knowledge, openKnowledge } from "./knowledge.ts";
import { everyObserver } from "./observers.ts";
import { SUPPLIED_PROVIDER } from "./program-team.ts";

/** What only a program can give a team, and the log records by name. */
export interface Program {
  tool(team: Team, name: string): FunctionTool | undefined;
  model(team: Team, name: string): SuppliedModel | undefined;
}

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
  /** What traces call this process. A library has none, and uses its host's tracer. */
  readonly service?: string | undefined;
  /** Hears of trouble that stops no run, such as a collector that does not answer. */
  readonly onWarning?: ((text: string) => void) | undefined;
}

export interface Wiring extends Adapters {
  readonly knowledge: Knowledge;
  readonly telemetry: Telemetry | undefined;
}

const OF_KNOWLEDGE = ["recall", "remember", "save_script"];

function missingFrom(program: Program | undefined, team: Team): ArtelError | undefined {
  const tools = Object.values(team.tools).filter(({ kind, name }) => kind === "function" && !program?.tool(team, name));
  const models = Object.values(team.roles)
    .flatMap(modelsOf)
    .filter((model) => model.startsWith(`${SUPPLIED_PROVIDER}/`) && !program?.model(team, model));
  const missing = new Set([
    ...tools.map(({ name }) => `the function tool "${name}"`),
    ...models.map((model) => `the model ${model}`),
  ]);
  if (missing.size === 0) return undefined;
  return new ArtelError(
    "missing_tool",
    `Team "${team.name}" needs ${[...missing].join(" and ")}, which only a program can supply.`,
    "Resume the run from a program that passes this team to openArtel.",
  );
}

function joinTools(tools: ReturnType<typeof createTools>, knowledge: Knowledge): Tools {
  return {
    run: (invocation, folder, signal) =>
      invocation.tool.kind === "builtin" && OF_KNOWLEDGE.includes(invocation.tool.name)
        ? knowledge.run(invocation)
        : tools.run(invocation, folder, signal),
    async equip(request, signal) {
      const { team, role, playbook } = request;
      const scripts =
        role !== undefined && request.tools.includes("save_script") ? await knowledge.scripts(team.name, role) : [];
      return {
        playbook: typeof playbook === "string" ? await knowledge.playbook(playbook) : playbook,
        tools: [...scripts, ...(await tools.mcpTools(request, signal))],
      };
    },
    readFile: tools.readFile,
    memories: (playbook, step) => knowledge.memories(playbook, step),
    release: (nonce) => tools.release(nonce),
  };
}

/** Plugs the adapters into the runtime's ports. */
export async function wire(options: WiringOptions, ...observers: Observer[]): Promise<Wiring> {
  const { data, env = process.env, clock = systemClock, program, hidden, sharedAcrossProcesses } = options;
  const models = createModels({ env, supplied: program?.model });
  const tools = createTools({ data, env, functions: program?.tool, hidden });
  const workspaces = createWorkspaces({ data: options.worktrees ?? data, sharedAcrossProcesses });
  const knowledge = options.knowledge ?? openKnowledge({ data });
  const { service, onWarning } = options;
  const telemetry = await startTelemetry({ mode: service ? "own" : "host", env, service, data, onWarning });
  const observer = everyObserver([...observers, options.observer, telemetry?.observer]);
  const check = (team: Team): void => {
    const missing = missingFrom(program, team);
    if (missing) throw missing;
    models.check(team);
  };
  return {
    ports: { clock, models, tools: joinTools(tools, knowledge), workspaces, observer },
    knowledge,
    telemetry,
    missingFromProgram: (team) => missingFrom(program, team),
    check,
    async checkNewRun(team, workspace) {
      check(team);
      for (const { playbook } of Object.values(team.roles))
        if (typeof playbook === "string") await knowledge.playbook(playbook);
      await workspaces.check(team, workspace);
    },
    forget: (run) => workspaces.tidy(run, "cancelled"),
    async close() {
      await Promise.all([models.close(), tools.close(), knowledge.close(), telemetry?.shutdown()]);
    },
  };
}
