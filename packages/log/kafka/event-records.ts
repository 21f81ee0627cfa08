import type { Event, RunEntry } from "../../../schemas/types.ts";
import { type NewRecord, type Place, type Send, toJson } from "./driver/index.ts";
import { CHUNK_BYTES, storePayload } from "./payloads.ts";

/** On the last event of a batch that changes the run's line in the list, so that projections need not replay runs. */
export const ENTRY_HEADER = "entry";

/** One JSON record for each event. A large one keeps its envelope, and has `payload` in place of `data`. */
export async function eventRecords(
  send: Send,
  payloads: Place,
  events: readonly Event[],
  entry: RunEntry | undefined,
): Promise<NewRecord[]> {
  const records: NewRecord[] = [];
  for (const event of events) {
    let value = toJson(event);
    if (value.length > CHUNK_BYTES) {
      const payload = await storePayload(send, payloads, `${event.run}/${event.seq}`, value);
      value = toJson({ ...event, data: undefined, payload });
    }
    const headers: Record<string, string> =
      entry && event === events.at(-1) ? { [ENTRY_HEADER]: JSON.stringify(entry) } : {};
    records.push({ key: event.run, value, headers });
  }
  return records;
}
