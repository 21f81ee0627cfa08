import { durationMs } from "../../../schemas/duration.ts";
import type { Draft } from "../../../schemas/types.ts";
import { checkOn } from "./batches.ts";
import type { Notice } from "./notices.ts";
import { event, type RuleEnv } from "./rule.ts";
import type { OpenQuestion, Run } from "./run.ts";
import type { Task } from "./task.ts";

const NO_WAITS: readonly Wait[] = [];

export const NEVER = Number.POSITIVE_INFINITY;

/** "Until this time, or this message." A state only says so. Whoever hosts the run does the waking. */
export interface Wait {
  readonly untilMs: number;
  /** Whose message ends it sooner. */
  readonly for?: "person" | "model" | "data";
  /** Set if waiting is its step's whole work, with the name of the data that it waits for. */
  readonly ofStep?: { readonly name: string | undefined };
  /** Set if it is the time to ask about a batch. */
  readonly ofBatch?: { readonly sentMs: number };
  /** No process need stay with the run meanwhile. A wait that does not rest leaves the run `running`. */
  readonly rests: boolean;
  /** What happens when its time comes first. Undefined leaves it to the run's next owner. */
  atTime?(env: RuleEnv): Draft[] | undefined;
  /** In place of that, what a gateway then has to do outside the run. */
  readonly chore?: { readonly type: "notify"; readonly notice: Notice } | { readonly type: "erase" };
}

/** What nobody replies to in time is denied. */
function waitForReply({ id, task, expiresAt }: OpenQuestion): Wait {
  return {
    for: "person",
    rests: true,
    untilMs: expiresAt !== undefined && task.awaits(id) ? Date.parse(expiresAt) : NEVER,
    atTime: () => [event("person.replied", task, { question: id, reply: { approve: false }, expired: true })],
  };
}

/** Those of the state that it is in, and its questions to people. */
export function waitsOfTask(state: Run, task: Task): Wait[] {
  const waits = task.now.waits?.(state, task) ?? [];
  for (const id of task.questions) {
    const question = state.questions.get(id);
    if (question) waits.push(waitForReply(question));
  }
  return waits;
}

/** All that the run waits for. The tasks of a fork that nobody has set going wait for nothing. */
export function waitsOf(state: Run): readonly Wait[] {
  if (state.waits.size + state.notices.size === 0 && !state.hasEnded) return NO_WAITS;
  const waits = [...state.waits].flatMap(([task, own]) => (state.mayMove(task) ? own : []));
  for (const notice of state.notices.values())
    waits.push({ untilMs: Date.parse(notice.at), rests: true, chore: { type: "notify", notice } });
  for (const batch of state.phase === "running" && !state.isDormant ? state.batches.values() : [])
    if (!batch.isOver && batch.atWork.size === 0)
      waits.push({ untilMs: batch.pollAtMs, rests: true, ofBatch: batch, atTime: () => checkOn(batch) });
  const { retain } = state.team;
  if (state.hasEnded && retain)
    waits.push({ untilMs: Date.parse(state.endedAt) + durationMs(retain), rests: true, chore: { type: "erase" } });
  return waits;
}

export const timeOf = ({ untilMs }: Pick<Wait, "untilMs">): string | undefined =>
  untilMs === NEVER ? undefined : new Date(untilMs).toISOString();

export const earliestMs = (waits: readonly Wait[]): number =>
  waits.reduce((least, { untilMs }) => Math.min(least, untilMs), NEVER);

/** When the run needs somebody, though no process is with it. */
export function dueAt(state: Run): string | undefined {
  return timeOf({ untilMs: earliestMs(waitsOf(state).filter(({ rests }) => rests)) });
}

/** When `expire` next has a wait to end. */
export const expiryMs = (state: Run): number =>
  earliestMs(waitsOf(state).filter(({ rests, atTime }) => rests && atTime));

/** When the process that has the run must next wake it. */
export const wakeMs = (state: Run, afterMs: number): number =>
  earliestMs(waitsOf(state).filter(({ atTime, untilMs }) => atTime && untilMs > afterMs));

/** A message that was accepted in time wins, so a wait stays open while one may still be on its way to the run. */
export function isOver(wait: Wait, { nowMs, acceptedMs = nowMs, heardUntilMs }: RuleEnv): boolean {
  if (wait.untilMs > acceptedMs) return false;
  const endsByCommand = wait.rests && wait.for !== undefined;
  return !endsByCommand || wait.untilMs <= (heardUntilMs?.() ?? acceptedMs);
}

/** Ends the waits that rest, and whose time has come. The others start work, so only a run that is at work ends them. */
export const expire = (state: Run, env: RuleEnv): Draft[] =>
  waitsOf(state)
    .filter((wait) => wait.rests && isOver(wait, env))
    .flatMap((wait) => wait.atTime?.(env) ?? []);
