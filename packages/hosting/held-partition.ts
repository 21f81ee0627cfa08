import { type Clock, pause, whenAborted } from "../runtime/index.ts";

/** What a worker has to tell, for logs and metrics. */
export type WorkerNews =
  | { readonly type: "took"; readonly partition: number; readonly liveRuns: number; readonly elapsedMs: number }
  | { readonly type: "released" | "lost"; readonly partition: number }
  | { readonly type: "dead_letter"; readonly partition: number; readonly reason: string }
  | { readonly type: "problem"; readonly error: unknown; readonly partition?: number; readonly run?: string };

/** The work on one partition, from when it is taken until it is handed on, lost or fails. */
export interface Shift {
  /** The offset of its oldest record that is not settled. */
  readonly progress: number | undefined;
  /** Resolves as soon as stopping puts no `once` call in doubt, or once it has been stopped. */
  drain(): Promise<void>;
  /** Ends every call now, and writes no more. It is called once, at the end of every shift. */
  stop(): Promise<void>;
}

export interface ShiftStart {
  readonly partition: number;
  /** Aborted when the shift is to end. */
  readonly signal: AbortSignal;
  /** Ends the shift, and has the partition taken afresh. */
  fail(error: unknown): void;
  /** Asks the group. This process may have been frozen since it last did. */
  isStillMine(): Promise<boolean>;
}

export type BeginShift<Work extends Shift> = (start: ShiftStart) => Promise<Work | undefined>;

interface HoldingParts<Work extends Shift> {
  readonly begin: BeginShift<Work>;
  readonly confirm: () => Promise<unknown>;
  readonly clock: Clock;
  readonly report: (news: WorkerNews) => void;
}

const RETRY_MS = 1000;

/** One partition on this worker, from its assignment to its release. After any failure it takes the partition afresh. */
export class HeldPartition<Work extends Shift = Shift> {
  readonly done: Promise<void>;
  shift: Work | undefined;
  isLost = false;
  readonly #partition: number;
  readonly #parts: HoldingParts<Work>;
  readonly #ending = new AbortController();
  #endShift: () => void = () => {};
  #stopShift: () => void = () => {};

  constructor(partition: number, parts: HoldingParts<Work>) {
    this.#partition = partition;
    this.#parts = parts;
    this.done = this.#work();
  }

  /** Lets go of it as soon as that puts no `once` call in doubt. */
  drain(): void {
    this.#ending.abort();
    this.#endShift();
  }

  /** Ends every call now, and writes no more. */
  abandon(): void {
    this.isLost = true;
    this.#stopShift();
    this.drain();
  }

  async #work(): Promise<void> {
    const { clock, report } = this.#parts;
    const partition = this.#partition;
    const { signal } = this.#ending;
    while (!signal.aborted) {
      try {
        await this.#doShift();
      } catch (error) {
        if (!this.isLost) report({ type: "problem", error, partition });
        await pause(clock, RETRY_MS, signal);
      }
    }
    report({ type: this.isLost ? "lost" : "released", partition });
  }

  async #doShift(): Promise<void> {
    const end = new AbortController();
    const failure = new AbortController();
    this.#endShift = () => end.abort();
    let shift: Work | undefined;
    let stopped: Promise<void> | undefined;
    const stop = (): void => {
      stopped ??= shift?.stop();
    };
    this.#stopShift = stop;
    const fail = (error: unknown): void => {
      failure.abort(error);
      end.abort();
      stop();
    };
    const isStillMine = async (): Promise<boolean> => {
      await Promise.race([this.#parts.confirm(), whenAborted(end.signal)]);
      return !end.signal.aborted;
    };
    try {
      shift = await this.#parts.begin({ partition: this.#partition, signal: end.signal, fail, isStillMine });
      this.shift = shift;
      if (shift) await whenAborted(end.signal);
      if (!this.isLost && !failure.signal.aborted) await shift?.drain();
      failure.signal.throwIfAborted();
    } finally {
      end.abort();
      stop();
      await stopped;
      this.shift = undefined;
    }
  }
}
