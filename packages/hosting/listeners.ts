/** Listeners by run. */
export class Listeners<News = void> {
  readonly byRun: Map<string, Set<(news: News) => void>> = new Map();

  /** Returns the function that stops listening. */
  add(run: string, listener: (news: News) => void): () => void {
    const listeners = this.byRun.get(run) ?? new Set();
    this.byRun.set(run, listeners.add(listener));
    return () => {
      listeners.delete(listener);
      if (listeners.size === 0 && this.byRun.get(run) === listeners) this.byRun.delete(run);
    };
  }

  tell(run: string, news: News): void {
    for (const listener of this.byRun.get(run) ?? []) listener(news);
  }

  /** Resolves at the next news of the run, or on an abort. */
  next(run: string, signal: AbortSignal | undefined): Promise<void> {
    return new Promise((resolve) => {
      const wake = (): void => {
        stop();
        signal?.removeEventListener("abort", wake);
        resolve();
      };
      const stop = this.add(run, wake);
      signal?.addEventListener("abort", wake);
    });
  }
}
