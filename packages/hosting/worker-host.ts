import { once } from "node:events";
import { type QueueContext, RunQueue } from "./run-queue.ts";

export type ShareContext = Omit<QueueContext, "isHandingOn">;

/** Hosts the runs of one share, from a takeover until it is handed on or lost. */
export class WorkerHost {
  readonly #context: QueueContext;
  readonly #queues: Map<string, RunQueue> = new Map();
  #isHandingOn = false;
  #isLeaving = false;

  constructor(context: ShareContext) {
    this.#context = { ...context, isHandingOn: () => this.#isHandingOn };
    for (const run of context.share.liveRuns) this.#queueOf(run);
    this.#feed().catch((error) => this.#isLeaving || context.onLogFailure(error));
  }

  /**
   * A share moves as a whole, and not with a `once` call in flight. So all its runs go on until the calls that it finds
   * have ended. From then on, or from half of `limitMs`, they begin no more of those, or the drain might never end.
   */
  async drain(limitMs: number): Promise<void> {
    const overdue = setTimeout(() => void this.stop(), limitMs);
    await Promise.race([this.#afterOnceCalls(), once(AbortSignal.timeout(Math.ceil(limitMs / 2)), "abort")]);
    this.#isHandingOn = true;
    await this.#afterOnceCalls();
    await this.#leave(this.#isLeaving ? "stop" : "drain");
    clearTimeout(overdue);
  }

  /** Ends every call now. It also cuts a drain short. */
  stop(): Promise<void> {
    return this.#leave("stop");
  }

  #afterOnceCalls(): Promise<unknown> {
    return Promise.all([...this.#queues.values()].map((queue) => queue.afterOnceCalls()));
  }

  async #leave(how: "drain" | "stop"): Promise<void> {
    this.#isLeaving = true;
    const queues = [...this.#queues.values()];
    for (const queue of queues) queue.leave(how);
    await Promise.all(queues.map(({ done }) => done));
  }

  async #feed(): Promise<void> {
    for await (const delivery of this.#context.share.commands()) {
      if (this.#isLeaving) return;
      this.#queueOf(delivery.command.run).deliver(delivery);
    }
  }

  #queueOf(run: string): RunQueue {
    const queue = this.#queues.get(run) ?? new RunQueue(run, this.#context, () => this.#queues.delete(run));
    this.#queues.set(run, queue);
    return queue;
  }
}
