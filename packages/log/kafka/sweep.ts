import { setTimeout as sleep } from "node:timers/promises";
import { copiesOf } from "./copies.ts";
import { allowCutting, cutBefore, cutOlder, topicsUnder } from "./driver/cutting.ts";
import { edgeOf, type Link, type Place } from "./driver/index.ts";
import type { Layout } from "./layout.ts";
import type { Move, PartitionWriter } from "./partition-writer.ts";
import type { Marks, RunIndex } from "./run-index.ts";
import { RunReader } from "./run-reader.ts";
import type { Span } from "./spans.ts";

export interface SweepParts {
  readonly reads: Link;
  readonly layout: Layout;
  readonly partition: number;
  readonly index: RunIndex;
  readonly writer: PartitionWriter;
}

/** The partition's other writes wait for one batch. */
const RUNS_PER_BATCH = 16;
const PAUSES_PER_LIMIT = 10;
const LONGEST_PAUSE_MS = 5 * 60_000;
const SETTLE_POLL_MS = 250;

/**
 * Takes the records of deleted runs out of one partition. It marks the end of each topic, writes the runs that remain
 * again, and cuts the topics at the marks. The marks are in the checkpoint, so the next owner goes on from any point.
 */
export class Sweep {
  readonly #parts: SweepParts;
  readonly #reader: RunReader;

  constructor(parts: SweepParts) {
    this.#parts = parts;
    this.#reader = new RunReader(parts.reads, parts.layout, parts.partition, () => parts.writer.eventsEnd);
  }

  /** Until `signal` aborts, sees to it that a deleted run's records are gone after `limitMs`. */
  async keepUp(limitMs: number, signal: AbortSignal, onProblem: (error: unknown) => void): Promise<void> {
    const pauseMs = Math.min(limitMs / PAUSES_PER_LIMIT, LONGEST_PAUSE_MS);
    const report = (error: unknown): void => {
      if (!signal.aborted) onProblem(error);
    };
    for (;;) {
      await sleep(pauseMs, undefined, { signal }).catch(() => {});
      if (signal.aborted) return;
      await this.#cutPassing(Date.now() - limitMs + 3 * pauseMs).catch(report);
      const { marks, erasedAtMs = Number.POSITIVE_INFINITY } = this.#parts.index.sweep;
      // The other half of the time is for the work.
      if (marks || Date.now() >= erasedAtMs + limitMs / 2) await this.once(pauseMs, signal).catch(report);
    }
  }

  /** `graceMs` is for readers that are just behind, and for gateways that have sent a payload and not yet its command. */
  async once(graceMs: number, signal: AbortSignal): Promise<void> {
    const { reads, index, writer } = this.#parts;
    for (const name of ["index", "payloads"] as const) await allowCutting(reads, this.#place(name).topic);
    await index.readOlder();
    if (!index.sweep.marks) await this.#mark();
    const marks = index.sweep.marks as Marks;
    const runs = index.runsBefore(marks.events);
    for (let at = 0; at < runs.length; at += RUNS_PER_BATCH) {
      signal.throwIfAborted();
      await writer.writeAlone(async () => ({ moves: await this.#movesOf(runs.slice(at, at + RUNS_PER_BATCH)) }));
    }
    await sleep(graceMs, undefined, { signal });
    await this.#afterCommands(signal);
    for (const name of ["commands", "events", "payloads", "index"] as const)
      await cutBefore(reads, this.#place(name), marks[name]);
    await writer.write({ sweep: { marks: undefined } });
  }

  /** Between two transactions, so that a run which begins after one mark begins after all. */
  #mark(): Promise<void> {
    const { reads, writer } = this.#parts;
    const end = (name: keyof Marks): Promise<number> => edgeOf(reads, this.#place(name), "end");
    return writer.writeAlone(async () => {
      const events = writer.eventsEnd;
      const marks = {
        events,
        commands: await end("commands"),
        payloads: await end("payloads"),
        index: await end("index"),
      };
      return { sweep: { marks, upTo: events, erasedAtMs: undefined } };
    });
  }

  async #movesOf(runs: readonly string[]): Promise<Move[]> {
    const { reads, index } = this.#parts;
    const start = await edgeOf(reads, this.#place("events"), "start");
    const moveOf = async (run: string): Promise<Move[]> => {
      const entry = await index.find(run);
      if (!entry) return [];
      // A run that has lost events to a retention of Kafka's own keeps the rest, and holds nothing up.
      const spans = entry.spans.map((span) => span.map((offset) => Math.max(offset, start)) as Span);
      const records = await this.#reader.records(run, { ...entry, spans });
      return [{ run, copy: (send) => copiesOf(reads, send, this.#place("payloads"), records) }];
    };
    return (await Promise.all(runs.map(moveOf))).flat();
  }

  /** A command that is not settled is still needed, and so is its payload. */
  async #afterCommands(signal: AbortSignal): Promise<void> {
    const { reads, writer } = this.#parts;
    const end = await edgeOf(reads, this.#place("commands"), "stable");
    while (writer.nextCommand < end) {
      await sleep(SETTLE_POLL_MS, undefined, { signal });
      // Another producer's transaction markers are passed without a checkpoint.
      await writer.write({ sweep: {} });
    }
  }

  /** No run needs these for long, so they go by their age. */
  async #cutPassing(beforeMs: number): Promise<void> {
    const { reads, layout, partition } = this.#parts;
    const answers = await topicsUnder(reads, layout.ofQueue("answers", "").topic);
    const shared = partition === 0 ? [layout.place("dead-letters"), layout.place("signals")] : [];
    // A queue's name has no dot, so a topic with one belongs to another prefix.
    const own = answers.filter((topic) => !topic.slice(layout.ofQueue("answers", "").topic.length).includes("."));
    for (const place of [...shared, ...own.map((topic) => ({ topic, partition }))])
      await cutOlder(reads, place, beforeMs);
  }

  #place(name: keyof Marks): Place {
    return this.#parts.layout.place(name, this.#parts.partition);
  }
}
