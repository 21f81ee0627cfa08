const POLL_MS = 40;

/** Tells listeners when another process has committed. SQLite has no notification for that, so it polls a counter. */
export class ChangeWatch {
  readonly #readCount: () => number;
  readonly #listeners: Set<() => void> = new Set();
  #timer: NodeJS.Timeout | undefined;
  #count: number | undefined;

  constructor(readCount: () => number) {
    this.#readCount = readCount;
  }

  /** Returns the function that stops listening. A listener may be called when nothing has changed. */
  add(listener: () => void): () => void {
    this.#listeners.add(listener);
    this.#timer ??= setInterval(() => this.#poll(), POLL_MS);
    return () => {
      this.#listeners.delete(listener);
      if (this.#listeners.size === 0) this.close();
    };
  }

  close(): void {
    clearInterval(this.#timer);
    this.#timer = undefined;
  }

  #poll(): void {
    try {
      const count = this.#readCount();
      if (count === this.#count) return;
      this.#count = count;
    } catch {
      // The listeners will meet the same error when they read, and each has somebody to report it to.
    }
    for (const listener of [...this.#listeners]) listener();
  }
}
