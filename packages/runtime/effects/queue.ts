import { formatDuration } from "../../../schemas/duration.ts";
import type { Queued, WorkResult } from "../../core/index.ts";
import type { QueuedCall, QueueNews, Queues } from "../ports.ts";
import type { Scope } from "./scope.ts";

/** A worker says every second that it still has a call. Its group takes about half of this to replace a dead one. */
export const SILENCE_MS = 15_000;

/** With no claim the call has not been made: a failure means that it can be asked for again, and nothing else counts. */
function beforeClaim(result: WorkResult, worker: string, queue: string): WorkResult | undefined {
  if (result.type === "undelivered") return result;
  if (result.type !== "broke") return undefined;
  const reason = `The worker ${worker} of the queue "${queue}" failed before it made the call. ${result.message}`;
  return { type: "undelivered", reason, wasTaken: false };
}

/** Waits for a worker of a queue to make a call. */
export function awaitQueue(queues: Queues, call: QueuedCall, terms: Queued, scope: Scope): void {
  const { ports, control, shared } = scope;
  let claimant = terms.claimedBy;
  let stopTimer = (): void => {};
  const stop = (): void => {
    stopTimer();
    stopListening();
  };
  const giveUpAfter = (delayMs: number, reason: string, wasTaken: boolean): void => {
    stopTimer();
    stopTimer = ports.clock.after(delayMs, () => {
      stop();
      scope.report({ type: "undelivered", reason, wasTaken });
    });
  };
  const expectSignOfLife = (worker: string): void =>
    giveUpAfter(SILENCE_MS, `The worker ${worker} of the queue "${call.queue}" was lost while it had the call.`, true);
  const hear = ({ worker, receivedChars = 0, result }: QueueNews): void => {
    if (claimant !== undefined && worker !== claimant) return;
    if (result) {
      const outcome = terms.needsClaim && claimant === undefined ? beforeClaim(result, worker, call.queue) : result;
      if (!outcome) return;
      stop();
      scope.report(outcome);
      return;
    }
    shared.receivedChars = receivedChars;
    expectSignOfLife(worker);
    if (!terms.needsClaim || claimant !== undefined) return;
    claimant = worker;
    scope.report({ type: "claimed", worker });
  };
  const stopListening = queues.listen(call, hear);
  control.signal.addEventListener("abort", stop);
  if (claimant !== undefined) expectSignOfLife(claimant);
  else {
    const reason = `No worker of the queue "${call.queue}" took the call within ${formatDuration(terms.timeoutMs)}. Start one for that queue, or more if they are busy.`;
    giveUpAfter(terms.timeoutMs, reason, false);
  }
}
