import type { Share } from "../../schemas/types.ts";
import { type Clock, pause } from "../runtime/index.ts";
import type { Purpose } from "./custody.ts";
import { type OwnDelivery, OwnedRun, type OwnerParts, type Turn } from "./owned-run.ts";

/** Does the work of the runs in its custody, on any store: those that commands come for, and those that were left. */
export class Owner {
  readonly #parts: OwnerParts;
  readonly #runs: Map<string, OwnedRun> = new Map();
  readonly #stopFollowing: () => void;
  #isHandingOn = false;
  #leaving: "drain" | "stop" | undefined;

  constructor(parts: OwnerParts) {
    this.#parts = parts;
    this.#stopFollowing = parts.custody.follow(
      (delivery) => this.deliver(delivery),
      (error) => this.#fail(error),
    );
  }

  /** How many runs it has, with those that wait for a slot. */
  get size(): number {
    return this.#runs.size;
  }

  /** Whether no other share has more of its runs. Those with no tenant count as one. */
  isLargest({ name }: Share): boolean {
    const counts = new Map<string | undefined, number>();
    for (const { share } of this.#runs.values()) counts.set(share?.name, (counts.get(share?.name) ?? 0) + 1);
    const own = counts.get(name) ?? 0;
    return [...counts.values()].every((count) => count <= own);
  }

  /** Undefined unless it has claimed the run. */
  turnOf(run: string): Turn | undefined {
    return this.#runs.get(run)?.turn;
  }

  deliver(delivery: OwnDelivery): void {
    this.#open(delivery.command.run).deliver(delivery);
  }

  takeUp(runs: readonly string[], purpose: Purpose): void {
    for (const run of runs) if (!this.#runs.has(run)) this.#open(run).takeUp(purpose);
  }

  /**
   * For a custody that moves as a whole, and so not with a `once` call in flight. All its runs go on until the calls that
   * it finds have ended. From then on, or from half of `limitMs`, they begin no more of those, or it might never end.
   */
  async handOn(clock: Clock, limitMs: number): Promise<void> {
    const callOff = clock.after(limitMs, () => void this.leave("stop"));
    const found = new AbortController();
    void this.#afterOnceCalls().then(() => found.abort());
    await pause(clock, limitMs / 2, found.signal);
    this.#isHandingOn = true;
    for (const run of this.#runs.values()) run.isHandingOn = true;
    await this.#afterOnceCalls();
    await this.leave(this.#leaving ?? "drain");
    callOff();
  }

  /** `drain` lets the `once` calls in flight finish. `stop` ends every call now, and cuts a drain short. */
  async leave(how: "drain" | "stop"): Promise<void> {
    this.#leaving = how;
    this.#stopFollowing();
    const runs = [...this.#runs.values()];
    for (const run of runs) run.leave(how);
    await Promise.all(runs.map(({ done }) => done));
  }

  #afterOnceCalls(): Promise<unknown> {
    return Promise.all([...this.#runs.values()].map(({ turn }) => turn?.host?.afterOnceCalls()));
  }

  /** A run that could miss a `cancel` must not go on. */
  #fail(error: unknown): void {
    for (const run of this.#runs.values()) run.leave("stop", error);
    this.#parts.onError(error, undefined);
  }

  #open(id: string): OwnedRun {
    const known = this.#runs.get(id);
    if (known) return known;
    const run = new OwnedRun(id, this.#parts, () => this.#runs.delete(id));
    run.isHandingOn = this.#isHandingOn;
    if (this.#leaving) run.leave(this.#leaving);
    this.#runs.set(id, run);
    return run;
  }
}
