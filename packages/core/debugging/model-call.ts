import { ArtelError } from "../../../schemas/errors.ts";
import { damagedLog } from "../../../schemas/read-event.ts";
import type { Event, Team } from "../../../schemas/types.ts";
import { RunState } from "../run/run-state.ts";
import type { ModelRequest } from "../state/model-request.ts";
import { awaitedRequest } from "../task/advance.ts";

const NEAREST_CALLS = 10;

export interface ModelCallRecord {
  /** Of its `model.requested`. */
  readonly seq: number;
  readonly task: string;
  /** Undefined if the call has no outcome: it is in flight, or was cut off. */
  readonly recordedHash: string | undefined;
  readonly team: Team;
  readonly request: ModelRequest;
}

const isOutcome = (event: Event | undefined): event is Event<"model.replied" | "model.failed"> =>
  event?.type === "model.replied" || event?.type === "model.failed";

function noCallAt(events: readonly Event[], seq: number): ArtelError {
  const run = events[0]?.run;
  const found = events[seq - 1];
  const nearest = events
    .filter(({ type }) => type === "model.requested")
    .sort((a, b) => Math.abs(a.seq - seq) - Math.abs(b.seq - seq))
    .slice(0, NEAREST_CALLS)
    .sort((a, b) => a.seq - b.seq)
    .map((event) => `${event.seq} (${event.task})`);
  return new ArtelError(
    "invalid_request",
    found ? `Event ${seq} of run ${run} is ${found.type}, not a model call.` : `Run ${run} has no event ${seq}.`,
    nearest.length > 0 ? `The nearest model calls are ${nearest.join(", ")}.` : "This run has called no model.",
  );
}

/** `seq` is that of a `model.requested`, or of its `model.replied` or `model.failed`. */
export function modelCallAt(events: readonly Event[], seq: number): ModelCallRecord {
  const named = events[seq - 1];
  const asked = isOutcome(named) ? events[named.data.request - 1] : named;
  if (asked?.type !== "model.requested") throw noCallAt(events, seq);
  const state = RunState.from(events.slice(0, asked.seq));
  const task = state.tasks.get(asked.task ?? "");
  const request = task && awaitedRequest(state, task);
  if (task && state.roleOf(task)?.agent)
    throw new ArtelError(
      "invalid_request",
      `Event ${seq} is a turn of an outside agent, which calls its own model.`,
      "The console shows what it was told.",
    );
  if (!task || !request) throw damagedLog(`event ${asked.seq} is a model call of a task that has no role`);
  const outcome = events.filter(isOutcome).find(({ data }) => data.request === asked.seq);
  const recordedHash = outcome?.data.requestHash;
  return { seq: asked.seq, task: task.id, recordedHash, team: state.teamOf(task), request };
}
