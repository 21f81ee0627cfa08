import { ArtelError } from "../../schemas/errors.ts";
import type { Event } from "../../schemas/types.ts";
import type { RunService } from "./run-service.ts";

export async function readLog(runs: Pick<RunService, "events">, run: string): Promise<Event[]> {
  const events: Event[] = [];
  for await (const event of runs.events(run)) events.push(event);
  if (events.length > 0) return events;
  const problem = `No worker has taken run ${run} up, so it has no events yet.`;
  throw new ArtelError("conflict", problem, "Check that one is running, and try again.");
}
