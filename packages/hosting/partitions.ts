import type { Clock } from "../runtime/index.ts";
import { type BeginShift, HeldPartition, type Shift, type WorkerNews } from "./held-partition.ts";

/** What a group of workers tells one of its members, and asks of it. */
export interface Member {
  /** The partitions that it works on, or is still draining. */
  owned(): readonly number[];
  /** For each partition, the offset of the oldest record that is not settled. */
  progress(): ReadonlyMap<number, number>;
  /** It should drain whatever else it owns, and then call `rejoin`. */
  onAssigned(partitions: readonly number[]): void;
  /** Others may have its partitions by now, so it must stop at once. */
  onLost(): void;
  onProblem(error: unknown): void;
}

/** A member's end of its group. */
export interface Membership {
  readonly isMember: boolean;
  /** Resolves once the group has confirmed, after this call, that it is still a member. */
  confirm(): Promise<unknown>;
  /** It has let go of a partition, which the group may now give to another. */
  rejoin(): void;
  markLeaving(): void;
  close(): Promise<void>;
}

export interface PartitionParts<Work extends Shift> {
  readonly join: (member: Member) => Membership;
  readonly begin: BeginShift<Work>;
  readonly clock: Clock;
  readonly report: (news: WorkerNews) => void;
}

/** Holds the partitions that a group gives this worker. */
export class Partitions<Work extends Shift = Shift> {
  readonly #parts: PartitionParts<Work>;
  readonly #membership: Membership;
  readonly #held: Map<number, HeldPartition<Work>> = new Map();
  #assigned: readonly number[] = [];
  #isClosing = false;

  constructor(parts: PartitionParts<Work>) {
    this.#parts = parts;
    this.#membership = parts.join({
      owned: () => [...this.#held].flatMap(([partition, { isLost }]) => (isLost ? [] : partition)),
      progress: () => this.#progress(),
      onAssigned: (partitions) => this.#assign(partitions),
      onLost: () => {
        this.#assigned = [];
        for (const held of this.#held.values()) held.abandon();
      },
      onProblem: (error) => parts.report({ type: "problem", error }),
    });
  }

  get shifts(): Work[] {
    return [...this.#held.values()].flatMap(({ shift }) => shift ?? []);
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
    await Promise.all([...this.#held.values()].map(({ done }) => done));
    await this.#membership.close();
  }

  #assign(partitions: readonly number[]): void {
    this.#assigned = this.#isClosing ? [] : partitions;
    for (const [partition, held] of this.#held) if (!this.#assigned.includes(partition)) held.drain();
    for (const partition of this.#assigned) if (!this.#held.has(partition)) this.#hold(partition);
  }

  #hold(partition: number): void {
    const held = new HeldPartition(partition, { ...this.#parts, confirm: () => this.#membership.confirm() });
    this.#held.set(partition, held);
    void held.done.then(() => {
      this.#held.delete(partition);
      // The group may have given it back while it was ending.
      if (this.#assigned.includes(partition)) this.#hold(partition);
      else if (!held.isLost) this.#membership.rejoin();
    });
  }

  #progress(): Map<number, number> {
    const progress = new Map<number, number>();
    for (const [partition, { shift }] of this.#held)
      if (shift?.progress !== undefined) progress.set(partition, shift.progress);
    return progress;
  }
}
