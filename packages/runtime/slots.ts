/** A place in line, and then the right to go on. */
export interface Slot {
  readonly isGranted: boolean;
  /** Resolves when it is granted, or given up. */
  readonly decided: Promise<void>;
  /** Leaves the line, or hands the right on. */
  release(): void;
}

/** A counting semaphore, first come first served. */
export class Line {
  /** Each grants its slot. */
  readonly #urgent: Set<() => void> = new Set();
  readonly #others: Set<() => void> = new Set();
  #granted = 0;

  get granted(): number {
    return this.#granted;
  }

  get waiting(): number {
    return this.#urgent.size + this.#others.size;
  }

  join(limit: number, { isUrgent = false } = {}): Slot {
    const waiting = isUrgent ? this.#urgent : this.#others;
    let decide = (): void => {};
    const slot = {
      isGranted: false,
      decided: new Promise<void>((resolve) => {
        decide = resolve;
      }),
      release: (): void => {
        waiting.delete(grant);
        decide();
        if (!slot.isGranted) return;
        slot.isGranted = false;
        this.#granted--;
        const [next] = this.#urgent.size > 0 ? this.#urgent : this.#others;
        next?.();
      },
    };
    const grant = (): void => {
      waiting.delete(grant);
      slot.isGranted = true;
      this.#granted++;
      decide();
    };
    if (this.#granted < limit) grant();
    else waiting.add(grant);
    return slot;
  }
}

/** Lines by name. */
export class Slots {
  readonly #lines: Map<string, Line> = new Map();

  /** Resolves with the function that gives the slot back, or with undefined if aborted first. */
  async take(name: string, limit: number, signal?: AbortSignal): Promise<(() => void) | undefined> {
    if (signal?.aborted) return undefined;
    const line = this.#lines.get(name) ?? new Line();
    this.#lines.set(name, line);
    const slot = line.join(limit);
    const giveBack = (): void => {
      slot.release();
      if (line.granted === 0 && this.#lines.get(name) === line) this.#lines.delete(name);
    };
    if (slot.isGranted) return giveBack;
    signal?.addEventListener("abort", giveBack);
    await slot.decided;
    signal?.removeEventListener("abort", giveBack);
    return slot.isGranted ? giveBack : undefined;
  }
}
