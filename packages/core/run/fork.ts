import { ArtelError } from "../../../schemas/errors.ts";
import type { Event, PastEffect, RunEntry, Team, ToolCall } from "../../../schemas/types.ts";
import { Decider } from "../decider.ts";
import { entryOf } from "../projections/summary.ts";
import type { RuleEnv } from "../task/rule.ts";
import { checkArguments } from "../toolset/arguments.ts";
import { builtinTool, isBuiltin } from "../toolset/builtins.ts";

export interface ForkRequest {
  readonly from: string;
  readonly at: number;
  readonly id: string;
  readonly team?: Team | undefined;
  /** The id of the command that asks for it. */
  readonly command?: string | undefined;
  /** Who asks for it. */
  readonly by?: string | undefined;
  /** Where the fork works. By default, where its parent does. */
  readonly workspace?: string | undefined;
  /** `workspace` was made for the fork, with the files as they were at `at`. */
  readonly isRestored?: boolean | undefined;
}

/**
 * A declared tool is one effect whatever its arguments: a second payment is no safer for a reworded note. `bash` and
 * `edit_file` can do anything, so there only the same arguments count, and an edit of restored files is a new one.
 */
function effectsAfter(parent: readonly Event[], at: number, isRestored: boolean): PastEffect[] {
  const calls = new Map<string, ToolCall>();
  const once = new Map<string, string>();
  const effects = new Map<string, PastEffect>();
  for (const event of parent) {
    // The parent may be a fork itself, and what it inherited lies after the cut.
    if (event.type === "run.forked" && event.seq > at)
      for (const past of event.data.pastEffects) effects.set(JSON.stringify(past), past);
    if (event.type === "model.replied") for (const call of event.data.calls) calls.set(call.id, call);
    if (event.type === "tool.requested") calls.set(event.data.call.id, event.data.call);
    if (event.type === "tool.started" && event.data.effect === "once") once.set(event.data.call, event.data.tool);
    // A call on a queue acts when it is claimed.
    if ((event.type !== "tool.started" && event.type !== "call.claimed") || event.seq <= at) continue;
    const { call } = event.data;
    const tool = once.get(call);
    if (tool === undefined) continue;
    const checked = isBuiltin(tool) ? checkArguments(builtinTool(tool), calls.get(call)?.arguments ?? "") : undefined;
    const effect = checked && "args" in checked ? { tool, args: JSON.stringify(checked.args) } : { tool };
    effects.set(JSON.stringify(effect), effect);
  }
  return [...effects.values()].filter(({ tool }) => !(isRestored && tool === "edit_file"));
}

/** The whole log of a new fork: its parent's first events under the new id, and then `run.forked`. */
export function forkRun(
  parent: readonly Event[],
  request: ForkRequest,
  env: RuleEnv,
): { events: Event[]; entry: RunEntry } {
  const { from, at, id, by, team, isRestored = false, command = `fork ${id} ${at}` } = request;
  if (!Number.isInteger(at) || at < 1 || at > parent.length) {
    throw new ArtelError(
      "invalid_request",
      `Run ${from} has no event ${at}.`,
      `Choose a seq from 1 to ${parent.length}.`,
    );
  }
  const shared = parent.slice(0, at).map((event) => ({ ...event, run: id }));
  const decider = new Decider(shared);
  // A parent that is a fork may have moved after the cut. The folder that it left belongs to another run.
  const moved = parent.findLast((event) => event.type === "run.forked")?.data.workspace;
  const workspace = request.workspace ?? moved ?? decider.state.context.workspace;
  const pastEffects = effectsAfter(parent, at, isRestored);
  // A folder that was made for the parent may still lack its `setup`.
  const { context } = decider.state;
  const fresh = isRestored || (context.isFresh && workspace === context.workspace);
  const own = decider.accept({ type: "fork", id: command, by, from, workspace, fresh, pastEffects, team }, env);
  return { events: [...shared, ...own], entry: entryOf(decider.state) };
}
