import { Membership } from "../../kafka-client/index.ts";
import { workerGroup } from "./layout.ts";
import { type OwnerContext, PartitionOwner } from "./partition-owner.ts";

/** Owns the partitions that the consumer group gives this worker. */
export class WorkerPartitions {
  readonly #context: OwnerContext;
  readonly #owners: Map<number, PartitionOwner> = new Map();
  #assigned: readonly number[] = [];
  #isClosing = false;

  constructor(context: Omit<OwnerContext, "membership">) {
    const { reads, layout, report } = context;
    const membership = new Membership(reads.settings, workerGroup(layout), {
      owned: () => [...this.#owners].flatMap(([partition, { isLost }]) => (isLost ? [] : partition)),
      progress: () => this.#progress(),
      onAssigned: (partitions) => this.#assign(partitions),
      onLost: () => {
        this.#assigned = [];
        for (const owner of this.#owners.values()) owner.abandon();
      },
      onProblem: (error) => report({ type: "problem", error }),
    });
    this.#context = { ...context, membership };
  }

  get isReady(): boolean {
    return this.#context.membership.isMember && !this.#isClosing;
  }

  get count(): number {
    return this.#progress().size;
  }

  async close(): Promise<void> {
    this.#isClosing = true;
    this.#assign([]);
    this.#context.membership.markLeaving();
    await Promise.all([...this.#owners.values()].map(({ done }) => done));
    await this.#context.membership.close();
  }

  #assign(partitions: readonly number[]): void {
    this.#assigned = this.#isClosing ? [] : partitions;
    for (const [partition, owner] of this.#owners) if (!this.#assigned.includes(partition)) owner.drain();
    for (const partition of this.#assigned) if (!this.#owners.has(partition)) this.#begin(partition);
  }

  #begin(partition: number): void {
    const owner = new PartitionOwner(partition, this.#context);
    this.#owners.set(partition, owner);
    void owner.done.then(() => {
      this.#owners.delete(partition);
      // The group may have given it back while it was ending.
      if (this.#assigned.includes(partition)) this.#begin(partition);
      else if (!owner.isLost) this.#context.membership.rejoin();
    });
  }

  #progress(): Map<number, number> {
    const progress = new Map<number, number>();
    for (const [partition, { nextCommand }] of this.#owners)
      if (nextCommand !== undefined) progress.set(partition, nextCommand);
    return progress;
  }
}
