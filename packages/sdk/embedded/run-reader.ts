import type { Event } from "../../../schemas/events.ts";
import type { Signal } from "../../../schemas/signals.ts";
import { hasEnded, type RunEntry } from "../../../schemas/summary.ts";
import { RunState } from "../../core/index.ts";
import type { EmbeddedLog } from "../../log/embedded/index.ts";
import { type Observer, type ReadOptions, unknownRun } from "../../runtime/index.ts";

const MAX_CACHED_STATES = 32;

/** Listeners by run. */
class Listeners<News> {
  readonly #byRun: Map<string, Set<(news: News) => void>> = new Map();

  add(run: string, listener: (news: News) => void): () => void {
    const listeners = this.#byRun.get(run) ?? new Set();
    this.#byRun.set(run, listeners.add(listener));
    return () => {
      if (listeners.delete(listener) && listeners.size === 0) this.#byRun.delete(run);
    };
  }

  tell(run: string, news: News): void {
    for (const listener of this.#byRun.get(run) ?? []) listener(news);
  }
}

/** Reads runs from the embedded log, whichever process writes them. */
export class RunReader {
  readonly signals: Listeners<Signal> = new Listeners();
  readonly observer: Observer = {
    committed: (_, { id }) => this.#commits.tell(id, undefined),
    signalled: (signal) => this.signals.tell(signal.run, signal),
  };
  readonly #log: EmbeddedLog;
  readonly #commits: Listeners<undefined> = new Listeners();
  readonly #followers: Set<() => void> = new Set();
  /** So that polling a long run costs only its new events. */
  readonly #states: Map<number, RunState> = new Map();
  #isClosed = false;

  constructor(log: EmbeddedLog) {
    this.#log = log;
  }

  find(run: string): { readonly entry: RunEntry; readonly position: number } {
    const found = this.#log.find(run);
    if (!found) throw unknownRun(run);
    return found;
  }

  state(run: string): RunState {
    const { position } = this.find(run);
    const cached = this.#states.get(position);
    this.#states.delete(position);
    const state = cached ?? RunState.from(this.#log.read(run));
    if (cached) for (const event of this.#log.read(run, cached.seq)) cached.apply(event);
    this.#states.set(position, state);
    const [oldest] = this.#states.keys();
    if (oldest !== undefined && this.#states.size > MAX_CACHED_STATES) this.#states.delete(oldest);
    return state;
  }

  async *events(run: string, { after = 0, follow = false, signal }: ReadOptions = {}): AsyncGenerator<Event> {
    const { position } = this.find(run);
    for (let last = after; !signal?.aborted && !this.#isClosed; ) {
      const now = this.#log.find(run);
      if (now?.position !== position) return;
      if (now.entry.seq > last || !follow) {
        for (const event of this.#log.read(run, last)) {
          last = event.seq;
          yield event;
          if (signal?.aborted || this.#isClosed) return;
        }
        if (!follow) return;
      } else if (hasEnded(now.entry.status)) return;
      else await this.#nextChange(run, signal);
    }
  }

  close(): void {
    this.#isClosed = true;
    for (const wake of this.#followers) wake();
  }

  #nextChange(run: string, signal: AbortSignal | undefined): Promise<void> {
    return new Promise((resolve) => {
      const wake = (): void => {
        for (const stop of stops) stop();
        signal?.removeEventListener("abort", wake);
        this.#followers.delete(wake);
        resolve();
      };
      const stops = [this.#commits.add(run, wake), this.#log.changes.add(wake)];
      signal?.addEventListener("abort", wake);
      this.#followers.add(wake);
    });
  }
}
