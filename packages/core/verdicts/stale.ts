import { remembering } from "../remember.ts";
import { type Change, type Sight, siteOf } from "../state/file-log.ts";
import { counts, isCheck, isJudge, stepOf } from "../state/judges.ts";
import type { Run } from "../state/run.ts";
import type { Task } from "../state/task.ts";
import { lineOf, tasksUnderReview } from "../state/under-review.ts";

const isBy = ({ by }: Change, step: Task | undefined): boolean => typeof by !== "string" && stepOf(by) === step;

/** The changes since `sight` to the files that the task went by, or would go by now. */
function laterChanges(state: Run, task: Task, sight: Sight): Change[] {
  const site = siteOf(state, task.parent);
  const around = lineOf(task.parent);
  // The merge of the copy that it looked at brings nothing new.
  return state.files
    .changesSince(sight.seq)
    .filter((change) => change.site === sight.site || (change.site === site && !around.includes(change.by as Task)));
}

interface Reviewed {
  readonly tasks: ReadonlySet<Task>;
  readonly made: readonly Change[];
  readonly paths: ReadonlySet<string>;
  readonly knowsAll: boolean;
}

// A list of reviews of a list would otherwise go through every item for every item, at every decision.
const reviewedByStep = remembering<Task, Reviewed>();
const changesByReview = remembering<Task, Change[]>();

function reviewedBy(state: Run, task: Task): Reviewed {
  return reviewedByStep(stepOf(task), [state.files.changes.length, state.taskCount, state.team], () => {
    const ids = tasksUnderReview(state, task, task.step.verifies || !isJudge(task));
    const tasks = new Set(ids.flatMap((id) => state.tasks.get(id) ?? []));
    const made = [...tasks].flatMap((each) => state.files.byTask.get(each) ?? []);
    const paths = new Set(made.flatMap((change) => change.paths));
    return { tasks, made, paths, knowsAll: !made.some(({ isPartial }) => isPartial) };
  });
}

function isInDiff({ tasks, made, paths, knowsAll }: Reviewed, { by, paths: changed, isPartial }: Change): boolean {
  const isShownWhole = typeof by !== "string" && (tasks.has(by) || lineOf(by).some(isJudge));
  if (isShownWhole) return isPartial || changed.length > 0;
  return made.length > 0 && (isPartial || changed.some((path) => !knowsAll || paths.has(path)));
}

const isOfAnother = (task: Task, { by, isForeign }: Change): boolean =>
  typeof by === "string" ? !isForeign : !lineOf(by).map(stepOf).includes(stepOf(task));

/** What has changed a review's diff since `sight`, but for the reviewer and checks. */
export function changesToDiff(state: Run, task: Task, sight: Sight): Change[] {
  return changesByReview(task, [sight, state.files.changes.length, siteOf(state, task.parent)], () =>
    laterChanges(state, task, sight).filter(
      (change) => isOfAnother(task, change) && isInDiff(reviewedBy(state, task), change),
    ),
  );
}

function isStaleCheck(state: Run, task: Task, sight: Sight, except: Task | undefined): boolean {
  const site = siteOf(state, task.parent);
  const ownSeq = site === sight.site ? sight.seq : 0;
  return state.files.changedSeq(site, except) > Math.max(ownSeq, state.files.passedSeq(site, sight.call));
}

/** Whether it has accepted files that are no longer there. What the step `except` has changed does not count. */
export function isStale(state: Run, task: Task, except?: Task): boolean {
  const sight = state.files.sights.get(task);
  if (!sight || !task.result || task.result.rework || task.isPassedOver) return false;
  const hasChanged = isCheck(task)
    ? isStaleCheck(state, task, sight, except)
    : changesToDiff(state, task, sight).some((change) => !isBy(change, except));
  return hasChanged && counts(task);
}

export const staleVerdicts = (state: Run, except?: Task): Task[] =>
  state.files.changes.length === 0 ? [] : [...state.files.sights.keys()].filter((task) => isStale(state, task, except));

/** The changes that have outdated its verdict. */
export function outdatedBy(state: Run, task: Task): Change[] {
  const sight = state.files.sights.get(task);
  if (!sight) return [];
  if (!isCheck(task)) return changesToDiff(state, task, sight);
  const site = siteOf(state, task.parent);
  return state.files.changesSince(sight.seq).filter((change) => change.site === site);
}
