import type { Clock } from "../runtime/index.ts";
import { type Custody, isOfLog, type Replayed } from "./custody.ts";
import type { BeginShift, Shift, ShiftStart, WorkerNews } from "./held-partition.ts";
import type { OwnerParts } from "./owned-run.ts";
import { Owner } from "./owner.ts";
import { Recent } from "./recent.ts";

/** The custody of one partition's runs. To open it fences the former owner. */
export interface PartitionCustody extends Custody {
  /** The offset of the oldest command that is not settled. */
  readonly nextCommand: number;
  /** Does the upkeep that the store needs of its writer, until `signal` aborts. */
  keepUp?(signal: AbortSignal): void;
  /** Resolves once all that is being written has been committed, or has failed. */
  flushed(): Promise<void>;
  /** What is still being written fails. */
  close(): void;
}

export interface RunShiftParts extends Omit<OwnerParts, "custody" | "onError" | "replayed"> {
  readonly open: (start: ShiftStart) => Promise<PartitionCustody>;
  readonly clock: Clock;
  /** How long a partition that is being handed on waits for its `once` calls. */
  readonly drainLimitMs: number;
  readonly report: (news: WorkerNews) => void;
}

export interface RunShift extends Shift {
  readonly owner: Owner;
}

/** A hand-over, from both sides: taking a partition's runs, and letting go of them. */
export function runShifts({ open, clock, drainLimitMs, report, ...parts }: RunShiftParts): BeginShift<RunShift> {
  const replayed = new Recent<Replayed>();
  return async (start) => {
    const { partition, fail, isStillMine } = start;
    const mayFence = await isStillMine();
    if (!mayFence) return undefined;
    const startedMs = clock.now();
    const custody = await open(start);
    const mayWork = await isStillMine();
    if (!mayWork) {
      custody.close();
      return undefined;
    }
    custody.keepUp?.(start.signal);
    const left = custody.leftRuns();
    report({ type: "took", partition, liveRuns: left.length, elapsedMs: clock.now() - startedMs });

    const onError = (error: unknown, run: string | undefined): void => {
      if (run === undefined || isOfLog(error)) fail(error);
      else report({ type: "problem", error, partition, run });
    };
    const owner = new Owner({ ...parts, replayed, custody, onError });
    owner.takeUp(left, "serve");
    return {
      owner,
      get progress() {
        return custody.nextCommand;
      },
      async drain() {
        await owner.handOn(clock, drainLimitMs);
        await custody.flushed();
      },
      async stop() {
        const stopped = owner.leave("stop");
        custody.close();
        await stopped;
        await custody.flushed();
      },
    };
  };
}
