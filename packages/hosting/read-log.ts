import { ArtelError } from "../../schemas/errors.ts";
import type { Event } from "../../schemas/events.ts";
import type { RunService } from "./run-service.ts";

export async function readLog(runs: RunService, run: string): Promise<Event[]> {
  const events: Event[] = [];
  for await (const event of runs.events(run)) events.push(event);
  if (events.length > 0) return events;
  throw new ArtelError("conflict", `Run ${run} has no events yet.`, "Try again once a worker has taken it up.");
}
