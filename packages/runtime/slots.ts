interface Queue {
  taken: number;
  readonly waiting: Set<() => void>;
}

/** Named counting semaphores, first come first served. */
export class Slots {
  readonly #queues: Map<string, Queue> = new Map();

  /** Resolves with the function that gives the slot back, or with undefined if aborted first. */
  async take(name: string, limit: number, signal?: AbortSignal): Promise<(() => void) | undefined> {
    if (signal?.aborted) return undefined;
    const queue = this.#queues.get(name) ?? { taken: 0, waiting: new Set() };
    this.#queues.set(name, queue);
    const giveBack = (): void => {
      const [next] = queue.waiting;
      if (next) next();
      else if (--queue.taken === 0) this.#queues.delete(name);
    };
    if (queue.taken < limit) {
      queue.taken++;
      return giveBack;
    }
    return new Promise((resolve) => {
      const leave = (): void => {
        queue.waiting.delete(leave);
        signal?.removeEventListener("abort", leave);
        resolve(signal?.aborted ? undefined : giveBack);
      };
      queue.waiting.add(leave);
      signal?.addEventListener("abort", leave);
    });
  }
}
