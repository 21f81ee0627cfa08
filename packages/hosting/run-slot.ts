import type { Share } from "../../schemas/types.ts";
import type { Line, Slot } from "../runtime/index.ts";

/** One run's right to work in its process, or its place in line for that. */
export class RunSlot {
  /** It counts from the next time that it asks. */
  share: Share | undefined;
  readonly #line: Line;
  readonly #limit: number;
  readonly #onDecided: () => void;
  #slot: Slot | undefined;
  #isClosed = false;

  constructor(line: Line, limit: number, onDecided: () => void) {
    this.#line = line;
    this.#limit = limit;
    this.#onDecided = onDecided;
  }

  get isGranted(): boolean {
    return this.#slot?.isGranted ?? false;
  }

  /** Resolves when it is granted, or given up. To ask again changes nothing. */
  ask({ isUrgent }: { readonly isUrgent: boolean }): Promise<void> | undefined {
    if (this.#slot || this.#isClosed) return this.#slot?.decided;
    this.#slot = this.#line.join(this.#limit, { isUrgent, share: this.share });
    if (!this.#slot.isGranted) void this.#slot.decided.then(this.#onDecided);
    return this.#slot.decided;
  }

  release(): void {
    this.#slot?.release();
    this.#slot = undefined;
  }

  /** Keeps a slot that it has, but waits for none until `work` is done, since that may be waiting for the same. */
  async withoutWaiting(work: () => Promise<void>): Promise<void> {
    this.#isClosed = true;
    if (!this.isGranted) this.release();
    await work();
    this.#isClosed = false;
  }
}
