import type { Event } from "../../schemas/events.ts";
import { readEvent } from "../../schemas/read-event.ts";
import type { Summary } from "../../schemas/summary.ts";
import { RunState, summarize } from "../core/index.ts";

function* checked(events: Iterable<unknown>, until: number): Generator<Event> {
  let count = 0;
  for (const event of events) {
    if (++count > until) return;
    yield readEvent(event, () => `event ${count}`);
  }
}

/**
 * The summary of a run, rebuilt from its events alone. It calls no model and no tool.
 *
 * @example
 * const events = readFileSync("run.jsonl", "utf8").trim().split("\n").map((line) => JSON.parse(line));
 * const { tasks } = replay(events, { until: 40 });
 */
export const replay = (
  events: Iterable<Event>,
  { until = Number.POSITIVE_INFINITY }: { readonly until?: number } = {},
): Summary => summarize(RunState.from(checked(events, until)));
