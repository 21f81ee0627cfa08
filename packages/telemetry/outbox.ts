import type { Bookmark } from "./bookmark.ts";
import { type Sdk, SPANS_PER_EXPORT } from "./sdk.ts";
import type { Span } from "./span.ts";

/** The spans that one event has ended. */
export interface Parcel {
  readonly spans: readonly Span[];
  readonly seq: number;
  readonly bookmark: Bookmark | undefined;
}

export interface OutboxOptions {
  readonly delayMs: number;
  /** Past this many waiting spans, new ones are dropped. */
  readonly capacity: number;
  onFailure(error: unknown): void;
}

/** Exports spans off the runs' path, one batch at a time, and moves each run's bookmark past what has gone out. */
export class Outbox {
  readonly #sdk: Sdk;
  readonly #options: OutboxOptions;
  readonly #parcels: Parcel[] = [];
  #waitingSpans = 0;
  #timer: NodeJS.Timeout | undefined;
  #sending: Promise<void> | undefined;
  #isUrgent = false;
  /** When the collector was sent the batch that it has yet to answer. */
  unansweredSinceMs: number | undefined;

  constructor(sdk: Sdk, options: OutboxOptions) {
    this.#sdk = sdk;
    this.#options = options;
  }

  add(parcel: Parcel): void {
    if (this.#waitingSpans >= this.#options.capacity) {
      this.#options.onFailure(new Error("it is too slow"));
      return;
    }
    this.#parcels.push(parcel);
    this.#waitingSpans += parcel.spans.length;
    this.#schedule();
  }

  /** Sends what waits without the usual delay. Resolves once nothing is left. */
  async flush(): Promise<void> {
    this.#isUrgent = true;
    this.#schedule();
    while (this.#sending) await this.#sending;
  }

  #schedule(): void {
    if (this.#sending) return;
    if (this.#parcels.length === 0) this.#isUrgent = false;
    else if (this.#isUrgent || this.#waitingSpans >= SPANS_PER_EXPORT) this.#start();
    else this.#timer ??= setTimeout(() => this.#start(), this.#options.delayMs).unref();
  }

  #start(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#sending = this.#send().then(() => {
      this.#sending = undefined;
      this.#schedule();
    });
  }

  async #send(): Promise<void> {
    await new Promise(setImmediate);
    const parcels = this.#take();
    const reached = new Map(parcels.map(({ bookmark, seq }) => [bookmark, seq]));
    for (const bookmark of reached.keys()) if (bookmark?.isLost) reached.delete(bookmark);
    const spans = parcels.flatMap(({ bookmark, spans }) => (reached.has(bookmark) ? spans : []));
    const exported = this.#sdk.export(spans).catch(this.#options.onFailure);
    this.unansweredSinceMs = performance.now();
    await exported;
    this.unansweredSinceMs = undefined;
    for (const [bookmark, seq] of reached) bookmark?.advance(seq);
  }

  #take(): Parcel[] {
    let count = 0;
    let spans = 0;
    for (const parcel of this.#parcels) {
      if (count > 0 && spans + parcel.spans.length > SPANS_PER_EXPORT) break;
      count++;
      spans += parcel.spans.length;
    }
    this.#waitingSpans -= spans;
    return this.#parcels.splice(0, count);
  }
}
