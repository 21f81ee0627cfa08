import { inKeyOrder, type JsonObject, own } from "../../../schemas/json.ts";
import type { Event, Tool } from "../../../schemas/types.ts";
import { asText, excerpt } from "../text.ts";
import { parseArguments } from "../toolset/arguments.ts";
import { isShell } from "../toolset/network.ts";
import type { Call } from "./context.ts";
import type { ToolOutcome } from "./outcomes.ts";
import type { Run } from "./run.ts";
import type { Task } from "./task.ts";

/** A playbook's check stands in for `step_done`, and takes none of its arguments. */
export const argumentsIn = (call: Pick<Call, "name" | "arguments"> | undefined, tool: string): string =>
  JSON.stringify((call?.name === tool && parseArguments(call.arguments)) || {}, inKeyOrder);

/** Counts a trial's equal calls, so that each gets the result that the same one got before. */
export class TrialCalls {
  readonly #counts: Map<string, number> = new Map();
  readonly #places: Map<string, number> = new Map();

  note({ data }: Event<"tool.started">, task: Task | undefined): void {
    if (this.#places.has(data.call)) return;
    const key = `${data.tool} ${argumentsIn(
      task?.context.calls.find(({ id }) => id === data.call),
      data.tool,
    )}`;
    const before = this.#counts.get(key) ?? 0;
    this.#counts.set(key, before + 1);
    this.#places.set(data.call, before);
  }

  placeOf(call: Call | undefined): number {
    return this.#places.get(call?.id ?? "") ?? 0;
  }
}

function staysInside(state: Run, task: Task, tool: Tool, args: JsonObject): boolean {
  const { sandbox } = state.teamOf(task);
  if (tool.kind === "function" || tool.kind === "mcp" || tool.name === "fetch_url") return false;
  if (tool.kind === "builtin" && tool.name !== "bash") return true;
  const isOpen = tool.kind === "command" ? tool.network || !tool.sandbox : isShell(tool) && args.network === true;
  return !isOpen && sandbox.kind !== "none" && !sandbox.network && !state.context.unconfined;
}

function thrownAway({ kind, name }: Tool, args: JsonObject): ToolOutcome | undefined {
  if (kind !== "builtin") return undefined;
  if (name === "remember") return { status: "ok", output: "Noted for later runs." };
  if (name !== "save_script") return undefined;
  const script = String(args.script);
  const description = String(args.description);
  const gained = {
    kind: "script",
    name: String(args.name),
    description,
    script,
    parameters: { type: "object" },
    effect: "once",
  } as const;
  return { status: "ok", output: `Saved. ${gained.name} is now one of your tools.`, gained };
}

interface Caller {
  readonly state: Run;
  readonly task: Task;
  readonly call?: Call | undefined;
}

/** In a trial, what a call gets in place of being made. `broken` if it may not be made, and nothing stands in for it. */
export function standInFor({ state, task, call }: Caller, tool: Tool, args: JsonObject): ToolOutcome | undefined {
  const { trial } = state.context;
  if (!trial) return undefined;
  const given = own(trial.given, tool.name);
  if (given !== undefined) return { status: "ok", output: given };
  if (staysInside(state, task, tool, args) || trial.live.includes(tool.name)) return thrownAway(tool, args);
  const asked = argumentsIn(call, tool.name);
  const same = trial.recorded.filter((each) => each.tool === tool.name && each.args === asked);
  const past = same[state.trialCalls.placeOf(call)] ?? same.at(-1);
  if (past)
    return past.isOk ? { status: "ok", output: past.output } : { status: "failed", output: asText(past.output) };
  return {
    status: "broken",
    output: `${tool.name} could act outside the workspace, and this case has no result for it with ${excerpt(asked, 200)}. Give one under "tools", or name it under "live".`,
  };
}
