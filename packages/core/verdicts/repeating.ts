import type { Draft } from "../../../schemas/types.ts";
import { siteOf } from "../state/file-log.ts";
import { isCheck, isJudge, rankOf, stepOf } from "../state/judges.ts";
import { event } from "../state/rule.ts";
import type { Run } from "../state/run.ts";
import type { Task } from "../state/task.ts";
import { lineOf } from "../state/under-review.ts";
import { outdatedBy, staleVerdicts } from "./stale.ts";
import { whoChangedWhat } from "./wording.ts";

/**
 * Whether a task must wait for verdicts to be made again. People do not wait for one another, and nothing waits for a
 * review from within one, which could be its own.
 */
export function awaitsVerdicts(state: Run, task: Task, includingPeople: boolean): boolean {
  if (state.comparison) return true;
  // What a tool step does to the files is the very effect that it was cleared for.
  const stale = staleVerdicts(state, task.role === undefined ? stepOf(task) : undefined);
  if (stale.length === 0) return false;
  const isInReview = lineOf(task).some((each) => each.keepsResult && isJudge(each) && each.role !== undefined);
  const highest = isInReview ? 0 : includingPeople ? 2 : 1;
  const site = siteOf(state, task);
  return stale.some((each) => rankOf(each) <= highest && siteOf(state, each.parent) === site);
}

/** Its last repeat came to no verdict, and the run has not been resumed since. */
const isStuck = (state: Run, { context }: Task): boolean =>
  context.error !== undefined && context.enteredSeq > state.context.resumedSeq;

/** Reviewers who keep changing one another's diff would go on for ever. */
function keepsWriting(state: Run, task: Task): boolean {
  const starts = task.context.repeatSeqs.filter((seq) => seq > state.context.resumedSeq);
  const own = isCheck(task) ? [] : (state.files.byTask.get(task) ?? []);
  const withChanges = new Set(own.flatMap(({ seq }) => starts.findLast((start) => start < seq) ?? []));
  return withChanges.size > state.teamOf(task).limits.reworks;
}

function whyStopped(state: Run, task: Task): Draft | undefined {
  const { error } = task.context;
  if (error && isStuck(state, task)) {
    const message = `"${task.id}" had to be done again, since files had changed, and failed: ${error.message}`;
    return event("run.failed", undefined, { error: { code: error.code, message } });
  }
  if (!keepsWriting(state, task)) return undefined;
  const message = `"${task.id}" and another reviewer keep changing what the other has accepted (limits.reworks). Take the tools that write from one of them, then resume the run with the changed team.`;
  return event("run.failed", undefined, { error: { code: "rework_limit", message } });
}

/** Files that another task is in the middle of changing are not worth a verdict. */
function isBeingChanged(state: Run, task: Task): boolean {
  const site = siteOf(state, task.parent);
  return [...state.busy].some(
    (other) => other.context.hasWorkspace && !isJudge(other) && siteOf(state, other) === site,
  );
}

function mayStart(state: Run, task: Task, alike: readonly Task[]): boolean {
  if (task.state !== "completed" || task.isAnswering) return false;
  const { call } = state.files.sights.get(task) ?? {};
  // One pass serves every check that makes the same call.
  const isCovered = call !== undefined && alike.some((other) => state.files.sights.get(other)?.call === call);
  return !isCovered && !whyStopped(state, task) && !isBeingChanged(state, task);
}

function startAgain(state: Run, task: Task): Draft {
  const { attempts, basis } = task.context;
  const again = whoChangedWhat(outdatedBy(state, task));
  return event("task.started", task, { attempt: attempts + 1, ...(task.role && { role: task.role }), basis, again });
}

/** Has the next stale verdict made again, once a step or the run's end waits for that. */
export function repeatVerdicts(state: Run): Draft[] | undefined {
  const { root } = state;
  const isAtEnd = root?.unfinished.size === 0 && !root.steps.some((step) => step.state === "failed");
  if (!isAtEnd && state.awaitingVerdicts.size === 0) return undefined;
  const sites = new Set([...state.awaitingVerdicts].map((task) => siteOf(state, task)));
  const stale = staleVerdicts(state).filter((task) => isAtEnd || sites.has(siteOf(state, task.parent)));
  const rank = stale.reduce((lowest, task) => Math.min(lowest, rankOf(task)), Number.POSITIVE_INFINITY);
  const due = stale.filter((task) => rankOf(task) === rank);
  // One that only hears a message may itself be waiting for these verdicts.
  const underWay = [...state.repeating].filter((task) => task.isRepeating && rankOf(task) === rank);
  const isFull = underWay.filter(({ kind }) => kind.takesSlot).length >= state.team.limits.children;
  const next = isFull ? undefined : due.find((task) => mayStart(state, task, underWay));
  if (next) return [startAgain(state, next)];
  // Calls in flight are paid for, so they are let finish. The waiting tasks stay as they are, for `resume`.
  if (state.busy.size > 0) return undefined;
  const [failure] = due.flatMap((task) => (task.state === "completed" && whyStopped(state, task)) || []);
  return failure && [failure];
}

/** Whether the run may not complete yet, though its steps are done. */
export const owesVerdicts = (state: Run): boolean => !!state.comparison || staleVerdicts(state).length > 0;
