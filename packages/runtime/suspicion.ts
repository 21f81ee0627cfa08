import type { RunState } from "../core/index.ts";
import { isSuspect } from "../core/run/recovery.ts";
import type { Ports } from "./ports.ts";
import { Line, type Slot } from "./slots.ts";

const lines = new WeakMap<Ports, Line>();

/** In one process, the runs that may have caused its crashes work one at a time, so that only a culprit is blamed. */
export class Suspicion {
  readonly #line: Line;
  readonly #onCleared: () => void;
  #slot: Slot | undefined;
  #isHeldBack = false;

  /** `onCleared` is called when a run that was held back may work. */
  constructor(ports: Ports, onCleared: () => void) {
    this.#line = lines.get(ports) ?? new Line();
    lines.set(ports, this.#line);
    this.#onCleared = onCleared;
  }

  get isHeldBack(): boolean {
    return this.#isHeldBack;
  }

  /** A suspect waits for its turn, and keeps that until it has made progress. */
  follow(state: RunState): void {
    if (!isSuspect(state) || state.phase !== "running") {
      this.end();
      return;
    }
    if (this.#slot) return;
    this.#slot = this.#line.join(1);
    if (this.#slot.isGranted) return;
    this.#isHeldBack = true;
    void this.#slot.decided.then(() => {
      this.#isHeldBack = false;
      this.#onCleared();
    });
  }

  end(): void {
    this.#slot?.release();
    this.#slot = undefined;
  }
}
