/**
 * The commands to start or resume that are not yet in the log. A caller cannot await the work and also follow or
 * cancel it, so what it asks next about that run waits here, and does not find the run unknown or still failed.
 */
export class Arrivals {
  readonly #byRun: Map<string, Promise<unknown>> = new Map();

  add<Result>(run: string, recording: Promise<Result>): Promise<Result> {
    const arrival = Promise.allSettled([this.#byRun.get(run), recording]).then(() => {
      if (this.#byRun.get(run) === arrival) this.#byRun.delete(run);
    });
    this.#byRun.set(run, arrival);
    return recording;
  }

  /** Never rejects. */
  of(run: string): Promise<unknown> | undefined {
    return this.#byRun.get(run);
  }
}
