import { type Group, Membership, type Settings } from "./driver/index.ts";

/** Works on one partition, from its assignment to its release. */
export interface Holder {
  readonly done: Promise<void>;
  readonly isLost: boolean;
  /** The offset of its oldest record that is not settled, while it works. */
  readonly progress: number | undefined;
  drain(): void;
  abandon(): void;
}

/** Owns the partitions that a consumer group gives this worker. */
export class WorkerPartitions<Owner extends Holder = Holder> {
  readonly #membership: Membership;
  readonly #own: (partition: number, membership: Membership) => Owner;
  readonly #owners: Map<number, Owner> = new Map();
  #assigned: readonly number[] = [];
  #isClosing = false;

  constructor(
    settings: Settings,
    group: Group,
    own: (partition: number, membership: Membership) => Owner,
    onProblem: (error: unknown) => void,
  ) {
    this.#own = own;
    this.#membership = new Membership(settings, group, {
      owned: () => [...this.#owners].flatMap(([partition, { isLost }]) => (isLost ? [] : partition)),
      progress: () => this.#progress(),
      onAssigned: (partitions) => this.#assign(partitions),
      onLost: () => {
        this.#assigned = [];
        for (const owner of this.#owners.values()) owner.abandon();
      },
      onProblem,
    });
  }

  get owners(): Owner[] {
    return [...this.#owners.values()];
  }

  get isReady(): boolean {
    return this.#membership.isMember && !this.#isClosing;
  }

  get count(): number {
    return this.#progress().size;
  }

  async close(): Promise<void> {
    this.#isClosing = true;
    this.#assign([]);
    this.#membership.markLeaving();
    await Promise.all([...this.#owners.values()].map(({ done }) => done));
    await this.#membership.close();
  }

  #assign(partitions: readonly number[]): void {
    this.#assigned = this.#isClosing ? [] : partitions;
    for (const [partition, owner] of this.#owners) if (!this.#assigned.includes(partition)) owner.drain();
    for (const partition of this.#assigned) if (!this.#owners.has(partition)) this.#begin(partition);
  }

  #begin(partition: number): void {
    const owner = this.#own(partition, this.#membership);
    this.#owners.set(partition, owner);
    void owner.done.then(() => {
      this.#owners.delete(partition);
      // The group may have given it back while it was ending.
      if (this.#assigned.includes(partition)) this.#begin(partition);
      else if (!owner.isLost) this.#membership.rejoin();
    });
  }

  #progress(): Map<number, number> {
    const progress = new Map<number, number>();
    for (const [partition, { progress: offset }] of this.#owners)
      if (offset !== undefined) progress.set(partition, offset);
    return progress;
  }
}
