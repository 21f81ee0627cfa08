import { setTimeout as sleep } from "node:timers/promises";
import { waitsOf } from "../../core/index.ts";
import { earliestMs } from "../../core/state/wait.ts";
import type { Clock } from "../../runtime/ports.ts";
import type { EmbeddedRuns } from "../embedded.ts";

const ROUND_MS = 200;
const AT_ONCE = 64;
const RETRY_MS = 60_000;

/** Finds the runs of a data folder that have a wait whose time has come. */
export class Waker {
  readonly #runs: EmbeddedRuns;
  readonly #clock: Clock;
  /** A run may be due only for a server's chores. It is then not replayed again until it has changed, or this time. */
  readonly #notBefore: Map<string, { readonly seq: number; readonly atMs: number }> = new Map();

  constructor(runs: EmbeddedRuns, clock: Clock) {
    this.#runs = runs;
    this.#clock = clock;
  }

  isDue(run: string): boolean {
    return this.#dueMs(run) <= this.#clock.now();
  }

  /** Until the folder is closed. It keeps no process alive. */
  async keepWaking(teams: ReadonlySet<string>, wake: (run: string) => Promise<unknown>): Promise<void> {
    for (;;) {
      await sleep(ROUND_MS, undefined, { ref: false });
      if (this.#runs.host.isClosing) return;
      // Whoever asks for a run hears what is wrong with the log.
      await this.#round(teams, wake).catch(() => {});
    }
  }

  #dueMs(run: string): number {
    const { views } = this.#runs.host;
    const state = views.entry(run)?.dueAt === undefined ? undefined : views.state(run);
    return earliestMs(state ? waitsOf(state).filter(({ rests, atTime }) => rests && atTime) : []);
  }

  async #round(teams: ReadonlySet<string>, wake: (run: string) => Promise<unknown>): Promise<void> {
    const due = new Set(this.#runs.store.due(new Date(this.#clock.now()).toISOString()));
    for (const run of this.#notBefore.keys()) if (!due.has(run)) this.#notBefore.delete(run);
    const left = due.values();
    const work = async (): Promise<void> => {
      for (const run of left) await this.#tend(run, teams, wake);
    };
    await Promise.all(Array.from({ length: AT_ONCE }, work));
  }

  async #tend(run: string, teams: ReadonlySet<string>, wake: (run: string) => Promise<unknown>): Promise<void> {
    const entry = this.#runs.host.views.entry(run);
    const known = this.#notBefore.get(run);
    const nowMs = this.#clock.now();
    if (!entry || !teams.has(entry.team) || (known?.seq === entry.seq && known.atMs > nowMs)) return;
    try {
      const atMs = this.#dueMs(run);
      if (atMs <= nowMs) await wake(run);
      else this.#notBefore.set(run, { seq: entry.seq, atMs });
    } catch {
      // This process may lack a key or a tool, which `wait` and `resume` report.
      this.#notBefore.set(run, { seq: entry.seq, atMs: nowMs + RETRY_MS });
    }
  }
}
