import { holdsSlot } from "../state/batches.ts";
import type { Run } from "../state/run.ts";
import type { Task } from "../state/task.ts";
import { type Wait, waitsOfTask } from "../state/wait.ts";

export function toggle<Item>(set: Set<Item>, item: Item, isIn: boolean): void {
  if (isIn) set.add(item);
  else if (set.size > 0) set.delete(item);
}

const needsProcess = ({ rests }: Wait): boolean => !rests;

/** Something is under way that will move it on, with no help from another task of the run, a person or a gateway. */
function isBusy(task: Task, waits: readonly Wait[]): boolean {
  if (!task.isActive) return false;
  if (waits.some(needsProcess)) return true;
  if (task.is("waiting")) return task.context.waitingFor === "workspace" && !task.awaitsConsent;
  // One that has asked a person may have calls that go on meanwhile, so only its rule can say that it waits.
  if (waits.some((wait) => wait.for !== "person")) return false;
  return !(task.is("betweenTurns") && task.isAnswering);
}

const isParked = (state: Run, task: Task, waits: readonly Wait[]): boolean =>
  (task.is("waiting") && waits.some(needsProcess)) || task.kind.worksElsewhere?.(state, task) === true;

/** Puts a task that has changed into the indexes of its run and its plan, and takes it out of the others. */
export function index(state: Run, task: Task): void {
  const waits = waitsOfTask(state, task);
  if (waits.length > 0) state.waits.set(task, waits);
  else state.waits.delete(task);
  toggle(state.busy, task, isBusy(task, waits));
  toggle(state.parked, task, state.busy.has(task) && isParked(state, task, waits));
  toggle(state.overBudget, task, task.context.waitingFor === "budget");
  toggle(state.awaitingVerdicts, task, task.context.waitingFor === "checks");
  toggle(state.awaitingCompensation, task, task.context.waitingFor === "compensation");
  toggle(state.withHeldCall, task, task.context.waitingFor === "person" && task.context.calls.some(({ held }) => held));
  toggle(state.repeating, task, task.keepsResult);
  if (!task.is("paying")) state.reserved.delete(task);
  const { plan, isActive } = task;
  // To its plan, a task whose result stands is still done.
  if (!plan || task.keepsResult) return;
  const isQueued = task.state === "queued";
  toggle(plan.unfinished, task, !task.hasEnded);
  toggle(plan.lost, task, task.isLost);
  toggle(plan.underWay, task, isActive || isQueued);
  toggle(plan.siblings.queued, task, isQueued);
  toggle(plan.siblings.working, task, isActive && holdsSlot(task));
}
