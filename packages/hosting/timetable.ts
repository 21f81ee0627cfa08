import { NEVER } from "../core/state/wait.ts";

/** A time for each of many runs. It is looked through only when one has come. */
export class Timetable {
  /** No time is earlier. */
  earliestMs: number = NEVER;
  readonly #times: Map<string, number> = new Map();

  set(run: string, atMs: number): void {
    if (atMs === NEVER) this.#times.delete(run);
    else this.#times.set(run, atMs);
    this.earliestMs = Math.min(this.earliestMs, atMs);
  }

  /** Takes out the runs whose time has come. */
  take(nowMs: number): string[] {
    if (nowMs < this.earliestMs) return [];
    const due: string[] = [];
    this.earliestMs = NEVER;
    for (const [run, atMs] of this.#times) {
      if (atMs <= nowMs) due.push(run);
      else this.earliestMs = Math.min(this.earliestMs, atMs);
    }
    for (const run of due) this.#times.delete(run);
    return due;
  }
}
