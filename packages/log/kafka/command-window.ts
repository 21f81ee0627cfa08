import type { Checkpoint } from "./run-index.ts";

/** The commands of one partition that have been read, from the oldest that is not settled. They settle in any order. */
export class CommandWindow {
  /** In order of offset. */
  readonly #isSettled: Map<number, boolean> = new Map();
  /** Settled by the last owner, and not reached yet by this one. */
  readonly #inherited: Set<number>;
  #position: number;

  constructor({ next, settled }: Checkpoint["commands"]) {
    this.#position = next;
    this.#inherited = new Set(settled);
  }

  /** The offset to read from. */
  get position(): number {
    return this.#position;
  }

  get size(): number {
    return this.#isSettled.size;
  }

  get checkpoint(): Checkpoint["commands"] {
    const [oldest] = this.#isSettled.keys();
    const settled = [...this.#isSettled].flatMap(([offset, isSettled]) => (isSettled ? offset : []));
    return { next: oldest ?? this.#position, settled: [...settled, ...this.#inherited] };
  }

  /** Returns whether the record is still to be dealt with. */
  admit(offset: number): boolean {
    this.#position = offset + 1;
    const isNew = !this.#inherited.delete(offset);
    this.#isSettled.set(offset, !isNew);
    this.#slide();
    return isNew;
  }

  skipTo(position: number): void {
    this.#position = position;
    for (const offset of this.#inherited) if (offset < position) this.#inherited.delete(offset);
  }

  settle(offset: number): void {
    if (this.#isSettled.has(offset)) this.#isSettled.set(offset, true);
    this.#slide();
  }

  #slide(): void {
    for (const [offset, isSettled] of this.#isSettled) {
      if (!isSettled) return;
      this.#isSettled.delete(offset);
    }
  }
}
