import { ArtelError } from "../../../schemas/errors.ts";
import type { Event, RunEntry, Team } from "../../../schemas/types.ts";
import { entryOf } from "../projections/entry.ts";
import { inheritanceOf } from "../repeats/inheritance.ts";
import { WORKSPACE } from "../state/file-log.ts";
import type { RuleEnv } from "../state/rule.ts";
import { Decider } from "./decider.ts";
import { RunState } from "./run-state.ts";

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
  /** Artel chose `workspace`, and no person did. */
  readonly isMade?: boolean | undefined;
}

/** The whole log of a new fork: its parent's first events under the new id, and then `run.forked`. */
export function forkRun(
  parent: readonly Event[],
  request: ForkRequest,
  env: RuleEnv,
): { events: Event[]; entry: RunEntry } {
  const { from, at, id, by, team, isRestored = false, isMade = false, command = `fork ${id} ${at}` } = request;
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
  const latest = at === parent.length ? decider.state : RunState.from(parent);
  const inherited = inheritanceOf(latest, at);
  const made = isMade || (latest.context.isMade && workspace === latest.context.workspace);
  // A folder that was made for the parent may still lack its `setup`.
  const { context } = decider.state;
  const fresh = isRestored || (context.isFresh && workspace === context.workspace);
  const hasLaterFiles = !isRestored && (workspace !== context.workspace || latest.files.changedSeq(WORKSPACE) > at);
  const isBeingTaken = !decider.state.hasSnapshot && shared.some(({ type }) => type === "workspace.acquired");
  const snapshot = isBeingTaken ? latest.files.found : undefined;
  const own = decider.accept(
    { type: "fork", id: command, by, from, workspace, fresh, made, hasLaterFiles, snapshot, team, ...inherited },
    env,
  );
  // Nobody would take it up to finish a cancellation that the cut fell into.
  const ending = decider.state.phase === "cancelling" ? decider.settle({ ...env, startsNothing: true }) : [];
  return { events: [...shared, ...own, ...ending], entry: entryOf(decider.state) };
}
