const MAX_RUNS = 200;
const MAX_EVENTS = 100_000;

/** Keeps something of the runs that were used last, so that they need not be replayed from their start. */
export class Recent<Value> {
  /** The oldest first. */
  readonly #byRun: Map<string, { readonly value: Value; readonly events: number }> = new Map();
  #events = 0;

  /** Whoever takes it has it alone, until it is kept again. */
  take(run: string): Value | undefined {
    const found = this.#byRun.get(run);
    this.#byRun.delete(run);
    this.#events -= found?.events ?? 0;
    return found?.value;
  }

  keep(run: string, value: Value, events: number): void {
    this.take(run);
    for (const oldest of this.#byRun.keys()) {
      if (this.#byRun.size < MAX_RUNS && this.#events <= MAX_EVENTS) break;
      this.take(oldest);
    }
    this.#byRun.set(run, { value, events });
    this.#events += events;
  }
}
