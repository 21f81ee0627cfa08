import { ArtelError } from "../../../../schemas/errors.ts";
import { isSameJson } from "../../../../schemas/json.ts";
import type { CommandOf, Draft } from "../../../../schemas/types.ts";
import { event, type RuleEnv } from "../../state/rule.ts";
import { timeAt } from "../../task/backoff.ts";
import { withItsTeams } from "../../team/child-teams.ts";
import { choices, quote } from "../../text.ts";
import type { RunState } from "../run-state.ts";

/** Those that its teams' plans have, begun or not, and those that its agents have planned. */
export function awaitedNames(state: RunState): string[] {
  const written = withItsTeams(state.team).flatMap((team) =>
    (team.plan ?? []).map((step) => state.kindOf(step, team).dataName?.(step)),
  );
  const planned = state.steps.map(({ kind, step }) => kind.dataName?.(step));
  const begun = [...state.waits.values()].flat().map(({ ofStep }) => ofStep?.name);
  return [...new Set([...written, ...planned, ...begun])].filter((name) => name !== undefined);
}

export function send(state: RunState, { id, name, data }: CommandOf<"send">, env: RuleEnv): Draft[] {
  // What has been accepted is kept, even if the run ended first: it can be taken up again.
  const hasEnded = state.hasEnded && env.acceptedMs === undefined;
  // A run that failed beside a wait leaves that one's time running.
  const isStillAwaited = state.phase === "failed" && [...state.waits.values()].flat().some(({ ofStep }) => ofStep);
  if (hasEnded && !isStillAwaited)
    throw new ArtelError(
      "conflict",
      `Run ${state.id} has ended as ${state.phase}, and takes no more data.`,
      state.phase === "failed" ? "Resume it, and send the data again." : "Check that this is the run that you mean.",
    );
  const names = awaitedNames(state);
  // So it is if a change of team came first.
  const wasAwaited = env.acceptedMs !== undefined && state.formerNames.has(name);
  if (!names.includes(name) && !wasAwaited)
    throw new ArtelError(
      "invalid_request",
      `No step of run ${state.id} waits for ${quote(name)}.`,
      names.length > 0 ? choices(name, names) : "It has no step that waits for data.",
    );
  const earlier = state.sent.get(name);
  const acceptedAt = timeAt(env.acceptedMs ?? env.nowMs);
  if (!earlier) return [event("run.sent", undefined, { name, data, acceptedAt, command: id })];
  if (isSameJson(earlier.data, data)) return [];
  throw new ArtelError(
    "conflict",
    `Run ${state.id} was sent other data for ${quote(name)} at ${earlier.acceptedAt}, which stands.`,
    "To change what it did with that, tell it, or send a step back.",
  );
}
