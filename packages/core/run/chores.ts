import { durationMs } from "../../../schemas/duration.ts";
import type { CommandOf, Draft, Event, Team } from "../../../schemas/types.ts";
import type { NoticeType, NotifyTarget } from "../../../schemas/upkeep.ts";
import { event, type RuleEnv } from "../task/rule.ts";
import type { OpenQuestion, RunState } from "./run-state.ts";

// What a run needs done though no process is at work on it. A gateway looks for these.

/** Something that the team's `notify` is to be told, and has not yet taken. */
export interface Notice {
  readonly id: string;
  readonly type: NoticeType;
  readonly target: NotifyTarget;
  readonly seq: number;
  readonly at: string;
}

const ANNOUNCED: Partial<Record<Event["type"], NoticeType>> = {
  "person.asked": "question",
  "run.completed": "ended",
  "run.failed": "ended",
  "run.cancelled": "ended",
};

export function noteNotices(notices: Map<string, Notice>, { notify = [] }: Team, { type, data, seq, at }: Event): void {
  if (type === "run.forked") notices.clear();
  if (type === "run.notified") notices.delete(data.notice);
  const announced = notify.length > 0 && ANNOUNCED[type];
  if (!announced) return;
  for (const [index, target] of notify.entries())
    if (target.on.includes(announced))
      notices.set(`${seq}-${index}`, { id: `${seq}-${index}`, type: announced, target, seq, at });
}

export const notified = ({ notices }: RunState, { notice }: CommandOf<"notified">): Draft[] =>
  notices.has(notice) ? [event("run.notified", undefined, { notice })] : [];

export const hasExpired = ({ expiresAt }: OpenQuestion, nowMs: number): boolean =>
  expiresAt !== undefined && Date.parse(expiresAt) <= nowMs;

const openQuestions = ({ phase, questions }: RunState): OpenQuestion[] =>
  phase === "running" ? [...questions.values()].filter(({ id, task }) => task.awaits(id)) : [];

/** Denies what nobody has replied to in time. While a reply that was in time may still come, the question stays. */
export const expire = (state: RunState, { nowMs, acceptedMs = nowMs, heardUntilMs }: RuleEnv): Draft[] =>
  openQuestions(state)
    .filter((question) => hasExpired(question, acceptedMs) && hasExpired(question, heardUntilMs?.() ?? acceptedMs))
    .map(({ id, task }) => event("person.replied", task, { question: id, reply: { approve: false }, expired: true }));

/** When its next question expires. A fork that nobody has set going is left alone. */
export const expiryMs = (state: RunState): number =>
  Math.min(
    ...openQuestions(state).flatMap(({ expiresAt }) => (expiresAt && !state.isDormant ? Date.parse(expiresAt) : [])),
  );

export const erasureMs = ({ hasEnded, endedAt, team: { retain } }: RunState): number =>
  hasEnded && retain ? Date.parse(endedAt) + durationMs(retain) : Number.POSITIVE_INFINITY;

export function dueAt(state: RunState): string | undefined {
  const [first] = state.notices.values();
  const dueMs = Math.min(first ? Date.parse(first.at) : Number.POSITIVE_INFINITY, expiryMs(state), erasureMs(state));
  return Number.isFinite(dueMs) ? new Date(dueMs).toISOString() : undefined;
}
