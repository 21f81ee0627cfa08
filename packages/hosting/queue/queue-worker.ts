import type { Event } from "../../../schemas/types.ts";
import { pause } from "../../runtime/index.ts";
import { FollowedRun } from "./followed-run.ts";
import type { QueueContext } from "./taken-call.ts";

/** Whom a store tells of the runs that have calls for a queue. */
export interface QueueListener {
  /** It takes no new run any more. */
  readonly isLeaving: boolean;
  /** Undefined unless it follows the run. */
  progressOf(run: string): { readonly seq: number; readonly hasCalls: boolean; readonly hasEnded: boolean } | undefined;
  begin(run: string, history: readonly Event[]): void;
  /** Events that it already has are passed over. */
  apply(run: string, events: readonly Event[]): void;
  forget(run: string): void;
}

const POLL_MS = 20;

/** Makes the calls of one partition of a queue. */
export class QueueWorker implements QueueListener {
  isLeaving = false;
  readonly #context: QueueContext;
  readonly #runs: Map<string, FollowedRun> = new Map();
  #stopping: Promise<unknown> | undefined;

  constructor(context: QueueContext) {
    this.#context = context;
  }

  get openCalls(): number {
    return [...this.#runs.values()].reduce((sum, { calls }) => sum + calls.length, 0);
  }

  progressOf(id: string): ReturnType<QueueListener["progressOf"]> {
    const run = this.#runs.get(id);
    return run && { seq: run.state.seq, hasCalls: run.calls.length > 0, hasEnded: run.state.hasEnded };
  }

  begin(run: string, history: readonly Event[]): void {
    if (!this.isLeaving) this.#runs.set(run, new FollowedRun(history, this.#context));
  }

  apply(run: string, events: readonly Event[]): void {
    this.#runs.get(run)?.apply(events);
  }

  forget(id: string): void {
    const run = this.#runs.get(id);
    if (!run) return;
    this.#runs.delete(id);
    run.stop();
    this.#context.ports.tools.release(run.state.context.nonce).catch(() => {});
  }

  /** Resolves once its claimed calls have ended and are recorded, or after `limitMs`. */
  async drain(limitMs: number): Promise<void> {
    const startedMs = this.#context.ports.clock.now();
    const mustStay = (): boolean => [...this.#runs.values()].some(({ calls }) => calls.some((call) => call.mustFinish));
    // Nobody else can have the partition meanwhile, so it goes on taking calls. Not to the end, or a drain might have none.
    await this.#waitWhile(mustStay, startedMs + limitMs / 2);
    this.isLeaving = true;
    for (const run of this.#runs.values()) run.drain();
    await this.#waitWhile(() => this.openCalls > 0, startedMs + limitMs);
  }

  async stop(): Promise<void> {
    this.isLeaving = true;
    this.#stopping ??= Promise.all([...this.#runs.values()].flatMap(({ calls }) => calls.map(({ done }) => done)));
    for (const run of [...this.#runs.keys()]) this.forget(run);
    await this.#stopping;
  }

  async #waitWhile(holds: () => boolean, untilMs: number): Promise<void> {
    const { clock } = this.#context.ports;
    while (holds() && clock.now() < untilMs) await pause(clock, POLL_MS);
  }
}
