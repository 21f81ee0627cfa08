import { ArtelError } from "../../schemas/errors.ts";
import { readEvent } from "../../schemas/read-event.ts";
import type { Event, Summary } from "../../schemas/types.ts";
import { RunState, summarize } from "../core/index.ts";
import { optionsOf } from "./options.ts";
import { inLibraryWords } from "./remedies.ts";

function* checked(events: Iterable<unknown>, until: number): Generator<Event> {
  let count = 0;
  for (const event of events) {
    count++;
    if (count > until) return;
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
export function replay(events: Iterable<Event>, options?: { readonly until?: number }): Summary {
  const { until = Number.POSITIVE_INFINITY } = optionsOf("replay", options);
  if (typeof events !== "object" || typeof events?.[Symbol.iterator] !== "function") {
    const remedy = "Collect those of `artel.events(id)` in an array first, or parse each line of an exported log.";
    throw new ArtelError("invalid_request", "`replay` takes a list of events.", remedy);
  }
  try {
    return summarize(RunState.from(checked(events, until)));
  } catch (error) {
    throw inLibraryWords(error);
  }
}
