import { randomUUID } from "node:crypto";
import { isJsonObject, parseStored } from "../../../schemas/json.ts";
import type { KnowledgeLog, KnowledgePage, KnowledgeRecord, ReadRuns, RunLog } from "../../runtime/knowledge-log.ts";
import {
  batchesOf,
  edgeOf,
  FencedWriter,
  Link,
  type NewRecord,
  nextPage,
  plainSend,
  type Settings,
  toJson,
} from "./driver/index.ts";
import type { Layout } from "./layout.ts";
import { readPastRuns } from "./past-runs.ts";

/** Playbooks, memories and scripts, on one compacted partition that every process writes to. */
export class KafkaKnowledgeLog implements KnowledgeLog {
  readonly readRuns: ReadRuns | undefined;
  readonly #link: Link;
  readonly #layout: () => Promise<Layout>;
  #lastAppend: Promise<unknown> = Promise.resolve();

  constructor(
    settings: Settings,
    layout: () => Promise<Layout>,
    { isReadOnly = false }: { isReadOnly?: boolean } = {},
  ) {
    this.readRuns = isReadOnly ? undefined : (runs) => this.#readRuns(runs);
    this.#link = new Link(settings);
    this.#layout = layout;
  }

  append(records: readonly KnowledgeRecord[]): Promise<void> {
    const stored = records.map(({ key, value }) => ({ key, value: value && toJson(value) }));
    const appended = this.#lastAppend.then(() => this.#store(stored));
    this.#lastAppend = appended.catch(() => {});
    return appended;
  }

  async read(position: string | undefined): Promise<KnowledgePage> {
    const layout = await this.#layout();
    const place = layout.place("library");
    const end = await edgeOf(this.#link, place, "end");
    const [id, offsetText] = position?.split(":") ?? [];
    const isFirst = !(id === layout.id && Number(offsetText) <= end);
    const offset = isFirst ? 0 : Number(offsetText);
    const { records, next } =
      offset < end
        ? await nextPage(this.#link, { ...place, offset }, { isCompacted: true })
        : { records: [], next: offset };
    const readable = records.flatMap(({ key, value: bytes }) => {
      const value = parseStored(bytes);
      return value === null || isJsonObject(value) ? [{ key, value }] : [];
    });
    return { records: readable, position: `${layout.id}:${next}`, isFirst, isLast: next >= end };
  }

  async close(): Promise<void> {
    await this.#lastAppend;
    this.#link.close();
  }

  async *#readRuns(runs: readonly string[]): AsyncGenerator<RunLog> {
    yield* readPastRuns(this.#link, await this.#layout(), runs);
  }

  /** One batch is atomic by itself. A transaction would hold every reader up if this process froze inside it. */
  async #store(records: readonly NewRecord[]): Promise<void> {
    const layout = await this.#layout();
    const place = layout.place("library");
    if (batchesOf(records).length <= 1) {
      await plainSend(this.#link)(place, records);
      return;
    }
    const writer = await FencedWriter.open(this.#link, `${layout.prefix}.library-${randomUUID()}`, place.topic);
    await writer.send(place, records);
    await writer.commit();
  }
}
