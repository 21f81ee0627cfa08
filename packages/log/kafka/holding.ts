/** The two ways in which a worker's hold on a partition ends. */
export abstract class Holding {
  readonly #ending = new AbortController();
  readonly #lost = new AbortController();
  protected readonly ending: AbortSignal = this.#ending.signal;
  protected readonly lost: AbortSignal = this.#lost.signal;

  get isEnding(): boolean {
    return this.ending.aborted;
  }

  get isLost(): boolean {
    return this.lost.aborted;
  }

  /** Lets go of it as soon as that puts no `once` call in doubt. */
  drain(): void {
    this.#ending.abort();
  }

  /** Ends every call now, and writes no more. */
  abandon(): void {
    this.#lost.abort();
    this.#ending.abort();
  }
}
