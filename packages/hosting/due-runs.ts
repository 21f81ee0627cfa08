import { setTimeout as sleep } from "node:timers/promises";
import { NEVER } from "../core/state/wait.ts";
import type { Clock } from "../runtime/ports.ts";
import type { DueRun, Store } from "./store.ts";
import { Timetable } from "./timetable.ts";

const ROUND_MS = 200;
/** While rounds find work, there may be more on the next page. */
const BUSY_ROUND_MS = 5;
const PAGE_RUNS = 100;
/** No more than the views keep replayed. */
const AT_ONCE = 32;
const FIRST_PAUSE_MS = 1000;
const LONGEST_PAUSE_MS = 60_000;

export interface Tended {
  /** Unless the run changes, it needs nothing new before then. */
  readonly nextMs: number;
  /** Something is to be tried again, after a pause that grows. */
  readonly hasFailed?: boolean;
}

export interface DueParts {
  readonly store: Pick<Store, "due" | "find">;
  readonly clock: Pick<Clock, "now">;
  /** Does what has become due. While `isPausing`, what has failed before is to be left. */
  tend(run: string, how: { readonly isPausing: boolean }): Promise<Tended>;
  /** Rejects while the store is not to be relied on. */
  ready?(): Promise<unknown>;
  onProblem(error: unknown, run?: string): void;
}

/** What is known of a run that has been tended, and may stay due. */
interface Note {
  seq: number;
  failures: number;
  retryMs: number;
  /** The last pass through the due runs that met it. */
  pass: number;
}

/**
 * Finds the runs whose `dueAt` has come, and has each tended once for each change. Many may stay due for long, as when
 * a receiver is away. So a round reads only the page of the latest, and the next page of a pass through the rest.
 */
export class DueRuns {
  readonly #parts: DueParts;
  readonly #notes: Map<string, Note> = new Map();
  readonly #later: Timetable = new Timetable();
  readonly #line: Set<string> = new Set();
  readonly #retries: Set<string> = new Set();
  readonly #working: Map<string, Promise<void>> = new Map();
  #pass = 0;
  #passedTo: DueRun | undefined;

  constructor(parts: DueParts) {
    this.#parts = parts;
  }

  /** It keeps no process alive. Resolves once `signal` has aborted, and the runs in hand are done. */
  async keepTending(signal: AbortSignal): Promise<void> {
    const stop = new Promise<void>((resolve) => signal.addEventListener("abort", () => resolve()));
    void this.#makeRounds(signal);
    if (!signal.aborted) await stop;
    this.#line.clear();
    this.#retries.clear();
    await Promise.all(this.#working.values());
  }

  async #makeRounds(signal: AbortSignal): Promise<void> {
    for (let pauseMs = ROUND_MS, said = ""; !signal.aborted; ) {
      await sleep(pauseMs, undefined, { ref: false });
      pauseMs = ROUND_MS;
      try {
        if (!signal.aborted) await this.#parts.ready?.();
        if (signal.aborted) return;
        const hasFound = this.#round();
        if (hasFound) pauseMs = BUSY_ROUND_MS;
        said = "";
      } catch (error) {
        if (String(error) !== said && !signal.aborted) this.#parts.onProblem(error);
        said = String(error);
      }
    }
  }

  /** Returns whether it has met a run for the first time. */
  #round(): boolean {
    const nowMs = this.#parts.clock.now();
    const due = this.#nextPages(new Date(nowMs).toISOString());
    const hasFound = due.some(({ id }) => !this.#notes.has(id));
    for (const { id, seq } of due) {
      const note = this.#notes.get(id) ?? { seq: 0, failures: 0, retryMs: 0, pass: 0 };
      note.pass = this.#pass;
      this.#notes.set(id, note);
      if (note.seq !== seq) this.#line.add(id);
    }
    for (const run of this.#later.take(nowMs)) {
      const note = this.#notes.get(run);
      const isRetry = note !== undefined && note.failures > 0 && note.retryMs <= nowMs;
      (isRetry ? this.#retries : this.#line).add(run);
    }
    if (!this.#passedTo) this.#endPass();
    this.#fill();
    return hasFound;
  }

  #nextPages(now: string): DueRun[] {
    const { store } = this.#parts;
    const latest = store.due(now, PAGE_RUNS);
    const from = this.#passedTo ?? latest[PAGE_RUNS - 1];
    const older = from ? store.due(now, PAGE_RUNS, from) : [];
    this.#passedTo = older[PAGE_RUNS - 1];
    return [...latest, ...older];
  }

  #endPass(): void {
    for (const [run, { pass }] of this.#notes) if (pass < this.#pass) this.#notes.delete(run);
    this.#pass++;
  }

  #fill(): void {
    this.#startFrom(this.#line, AT_ONCE);
    // A receiver that is away must not hold up the rest.
    this.#startFrom(this.#retries, AT_ONCE / 2);
  }

  #startFrom(line: Set<string>, limit: number): void {
    for (const run of line) {
      if (this.#working.size >= limit) return;
      if (this.#working.has(run)) continue;
      line.delete(run);
      const done = this.#tend(run).then(() => {
        this.#working.delete(run);
        this.#fill();
      });
      this.#working.set(run, done);
    }
  }

  async #tend(run: string): Promise<void> {
    const { clock, onProblem } = this.#parts;
    const note = this.#notes.get(run) ?? { seq: 0, failures: 0, retryMs: 0, pass: 0 };
    const isPausing = note.retryMs > clock.now();
    const { nextMs, hasFailed } = await this.#tendIfDue(run, note, isPausing).catch((error): Tended => {
      onProblem(error, run);
      return { nextMs: NEVER, hasFailed: true };
    });
    if (!isPausing) {
      note.retryMs = hasFailed ? clock.now() + Math.min(FIRST_PAUSE_MS * 2 ** note.failures, LONGEST_PAUSE_MS) : 0;
      note.failures = hasFailed ? note.failures + 1 : 0;
    }
    this.#later.set(run, Math.min(nextMs, note.retryMs || NEVER));
  }

  /** Another process may have seen to it while it stood in line. */
  async #tendIfDue(run: string, note: Note, isPausing: boolean): Promise<Tended> {
    const { store, clock, tend } = this.#parts;
    const { seq = 0, dueAt } = store.find(run)?.entry ?? {};
    const isDue = dueAt !== undefined && Date.parse(dueAt) <= clock.now();
    note.seq = isDue ? seq : 0;
    return isDue ? tend(run, { isPausing }) : { nextMs: NEVER };
  }
}
