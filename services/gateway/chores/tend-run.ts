import { randomUUID } from "node:crypto";
import type { Notice } from "../../../packages/core/state/notices.ts";
import { earliestMs, type Wait, waitsOf } from "../../../packages/core/state/wait.ts";
import type { Tended } from "../../../packages/hosting/due-runs.ts";
import { readLog } from "../../../packages/hosting/read-log.ts";
import { wakeIfDue } from "../../../packages/hosting/waking.ts";
import type { Backend } from "../backend.ts";
import type { Notifier } from "./notifier.ts";

interface Parts {
  readonly backend: Backend;
  readonly notifier: Notifier;
  readonly onProblem: (error: unknown, run: string) => void;
}

const isErasable = ({ chore, untilMs }: Wait): boolean => chore?.type === "erase" && untilMs <= Date.now();

/** Does for a run what has become due: it ends waits, notifies, or deletes the run. */
export async function tendRun(
  run: string,
  { isPausing }: { readonly isPausing: boolean },
  parts: Parts,
): Promise<Tended> {
  const { runs, workspaces } = parts.backend;
  let hasFailed = false;
  const onProblem = (error: unknown): void => {
    hasFailed = true;
    parts.onProblem(error, run);
  };
  // It has the commands that wait for a worker, so what a worker or another gateway has seen to is not done again.
  const state = await runs.state(run);
  const nowMs = Date.now();
  const waits = waitsOf(state).filter(({ rests }) => rests);
  const notices = waits.flatMap(({ chore }) => (chore?.type === "notify" ? chore.notice : []));
  const laterMs = earliestMs(waits.filter(({ untilMs }) => untilMs > nowMs));
  const wakeMs = await wakeIfDue(state, nowMs, (command) => runs.submit(command)).catch(onProblem);
  const nextMs = Math.min(wakeMs ?? laterMs, laterMs);
  if (isPausing) return { nextMs, hasFailed };
  if (notices.length > 0) await notify(run, notices, state.context.nonce, { ...parts, onProblem }).catch(onProblem);
  // It may have been set going again while a receiver took its time.
  const latest = notices.length > 0 ? waitsOf(await runs.state(run)) : waits;
  if (latest.some(isErasable)) await workspaces.delete(run);
  return { nextMs, hasFailed };
}

/** Each receiver hears of things in their order. */
async function notify(run: string, notices: readonly Notice[], nonce: string, parts: Parts): Promise<void> {
  const { runs } = parts.backend;
  const events = await readLog(runs, run);
  const stuck = new Set<string>();
  for (const notice of notices) {
    const receiver = JSON.stringify(notice.target);
    if (stuck.has(receiver) || notice.seq > events.length) continue;
    try {
      await parts.notifier.send(notice, events, nonce);
      await runs.submit({ type: "notified", id: randomUUID(), run, notice: notice.id });
    } catch (error) {
      stuck.add(receiver);
      parts.onProblem(error, run);
    }
  }
}
