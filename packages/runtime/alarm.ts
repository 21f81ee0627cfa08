import { NEVER } from "../core/state/wait.ts";
import type { Clock } from "./ports.ts";

/** One timer for all of a run's waits. */
export class Alarm {
  readonly #clock: Clock;
  readonly #ring: () => void;
  #atMs = NEVER;
  #callOff: (() => void) | undefined;

  constructor(clock: Clock, ring: () => void) {
    this.#clock = clock;
    this.#ring = ring;
  }

  set(atMs: number): void {
    if (atMs === this.#atMs) return;
    this.#callOff?.();
    this.#atMs = atMs;
    if (atMs === NEVER) return;
    this.#callOff = this.#clock.after(atMs - this.#clock.now(), () => {
      this.#atMs = NEVER;
      this.#ring();
    });
  }
}
