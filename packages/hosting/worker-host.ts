import { type QueueContext, RunQueue } from "./run-queue.ts";

/** Hosts the runs of one share, from a takeover until it is handed on or lost. */
export class WorkerHost {
  readonly #context: QueueContext;
  readonly #queues: Map<string, RunQueue> = new Map();
  #isLeaving = false;

  constructor(context: QueueContext) {
    this.#context = context;
    for (const run of context.share.liveRuns) this.#queueOf(run);
    this.#feed().catch((error) => this.#isLeaving || context.onLogFailure(error));
  }

  /** It may be called again with `stop`, to cut a drain short. */
  async leave(how: "drain" | "stop"): Promise<void> {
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
