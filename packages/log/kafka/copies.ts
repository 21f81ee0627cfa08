import { isJsonObject, parseStored } from "../../../schemas/json.ts";
import { type Link, type NewRecord, type Place, type Send, type StoredRecord, toJson } from "./driver/index.ts";
import { ENTRY_HEADER } from "./event-records.ts";
import { loadPayload, payloadOf, storePayload } from "./payloads.ts";

/** On an event that has been written before, and is written again so that the start of the topic can go. */
const COPY_HEADER = "copy";

export const isCopy = ({ headers }: StoredRecord): boolean => headers[COPY_HEADER] !== undefined;

/** A run's records, to be written again. They are not read as events, so a damaged or newer run stays as it is. */
export async function copiesOf(
  link: Link,
  send: Send,
  payloads: Place,
  records: readonly StoredRecord[],
): Promise<NewRecord[]> {
  // Only the latest, or a gateway would show the run going through its states again.
  const entry = records.findLast(({ headers }) => headers[ENTRY_HEADER])?.headers[ENTRY_HEADER];
  const copies: NewRecord[] = [];
  for (const record of records) {
    const headers = {
      [COPY_HEADER]: "true",
      ...(entry && record === records.at(-1) && { [ENTRY_HEADER]: String(entry) }),
    };
    copies.push({ key: record.key, value: await withCopiedPayload(link, send, payloads, record.value), headers });
  }
  return copies;
}

async function withCopiedPayload(link: Link, send: Send, place: Place, value: Buffer | null): Promise<Buffer | null> {
  const stored = parseStored(value);
  const payload = payloadOf(stored);
  const whole = payload && (await loadPayload(link, place, payload));
  if (!payload || !whole || !isJsonObject(stored)) return value;
  return toJson({ ...stored, payload: await storePayload(send, place, payload.key, toJson(whole)) });
}

/** A reader that set out before a run was copied may meet its events twice. */
export function withoutRepeats(records: readonly StoredRecord[]): readonly StoredRecord[] {
  if (!records.some(isCopy)) return records;
  const seen = new Set<unknown>();
  return records.filter((record) => {
    const stored = parseStored(record.value);
    const seq = isJsonObject(stored) ? stored.seq : record;
    const isRepeat = isCopy(record) && seen.has(seq);
    seen.add(seq);
    return !isRepeat;
  });
}
