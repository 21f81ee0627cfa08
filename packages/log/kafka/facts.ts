import { isJsonObject, parseStored } from "../../../schemas/json.ts";
import { damagedLog } from "../../../schemas/read-event.ts";
import { RunEntry } from "../../../schemas/summary.ts";
import { acceptedMsOf, readLetter } from "./commands.ts";
import { isCopy } from "./copies.ts";
import type { Link, Page, StoredRecord } from "./driver/index.ts";
import { ENTRY_HEADER } from "./event-records.ts";
import { readRecord } from "./format.ts";
import type { Layout } from "./layout.ts";
import { loadPayload, payloadOf } from "./payloads.ts";
import type { Fact, Source } from "./projection.ts";
import { CHECKPOINT_KEY, Checkpoint } from "./run-index.ts";

export interface FactContext {
  readonly reads: Link;
  readonly layout: Layout;
  readonly onProblem: (error: unknown) => void;
}

/** What a page's records mean to a projection. A record that is junk blocks nothing. */
export async function factsOf(context: FactContext, source: Source, page: Page): Promise<Fact[]> {
  if (source === "index") {
    const last = page.records.findLast(({ key }) => key === CHECKPOINT_KEY);
    return last ? [{ kind: "checkpoint", checkpoint: readRecord(Checkpoint, last.value, "a checkpoint") }] : [];
  }
  const facts: Fact[] = [];
  for (const record of page.records) {
    const fact = await (source === "events" ? eventFact : commandFact)(context, page.partition, record);
    if (fact) facts.push(fact);
  }
  return facts;
}

async function commandFact(
  { reads, layout }: FactContext,
  partition: number,
  record: StoredRecord,
): Promise<Fact | undefined> {
  const letter = await readLetter(reads, layout, partition, record);
  if ("junk" in letter) return undefined;
  const at = new Date(acceptedMsOf(record)).toISOString();
  return { kind: "command", offset: record.offset, at, command: letter.command };
}

async function eventFact(context: FactContext, partition: number, record: StoredRecord): Promise<Fact | undefined> {
  const { key: run, value: bytes, offset, headers } = record;
  if (bytes === null) return { kind: "erasure", run };
  const text = bytes.toString();
  const value = parseStored(text);
  if (!isJsonObject(value) || value.run !== run || typeof value.seq !== "number" || typeof value.at !== "string") {
    context.onProblem(damagedLog(`offset ${offset} of events partition ${partition} is not an event, and is left out`));
    return undefined;
  }
  const payload = payloadOf(value);
  // The payloads of a deleted run may be gone. Its erasure follows.
  const whole = payload && (await loadPayload(context.reads, context.layout.place("payloads", partition), payload));
  const header = headers[ENTRY_HEADER];
  const entry = header && RunEntry.safeParse(parseStored(String(header))).data;
  const json = whole ? JSON.stringify(whole) : text;
  return { kind: "event", offset, stamp: { run, seq: value.seq, at: value.at }, json, entry, isCopy: isCopy(record) };
}
