import { type RunState, type Task, taskStatus } from "../../../packages/core/index.ts";
import { itemCounts } from "../../../packages/core/projections/items.ts";
import { shortList } from "../../../packages/core/text.ts";
import { formatClock } from "../format.ts";

export type Doing = "model" | "tool" | "waiting" | "person";

export interface Activity {
  /** Undefined while the task has not started, and once it has ended. */
  readonly doing?: Doing;
  readonly label: string;
}

function wait(task: Task): Activity {
  const waitingFor = (what: string): Activity => ({ doing: "waiting", label: `Waiting for ${what}` });
  switch (task.context.waitingFor) {
    case "person":
      return { doing: "person", label: "Waiting for a person" };
    case "answer": {
      const addressees = [...task.messages].filter(({ asker }) => asker === task).map(({ to }) => to);
      return waitingFor(addressees.length > 0 ? `an answer from ${shortList(addressees)}` : "an answer");
    }
    case "children":
      return waitingFor(task.step.each ? "its items" : "its tasks");
    case "model": {
      const { model = "", retryAt = "" } = task.context.outage ?? {};
      return waitingFor(`${model}, which is away. Next try from ${formatClock(retryAt)}`);
    }
    case "checks":
      return waitingFor("the changed files to be checked again");
    case "budget":
      return waitingFor("more budget");
    default:
      return waitingFor("the workspace");
  }
}

function beforeStart(task: Task): Activity {
  const needs = task.needs.filter((need) => !need.result).map(({ id }) => id);
  return { label: needs.length > 0 ? `After ${shortList(needs)}` : "Not started" };
}

/** What a task is doing, in a few words. */
export function activityOf(state: RunState, task: Task): Activity {
  const { error, skippedBecause } = task.context;
  if (state.hasEnded && !task.hasEnded) return { label: taskStatus(state, task) === "failed" ? "Stopped" : "Not run" };
  if (task.isPassedOver) return { label: `Passed over, since ${task.result?.passedOver}` };
  if (task.is("waiting")) return wait(task);
  switch (task.state) {
    case "pending":
      return beforeStart(task);
    case "queued":
      return { doing: "waiting", label: "Queued for a free place" };
    case "completed":
      return { label: task.result?.rework ? "Asked for rework" : "Completed" };
    case "failed":
      return { label: `Failed: ${error?.code.replaceAll("_", " ") ?? "no answer"}` };
    case "skipped":
      return { label: skippedBecause === undefined ? "Skipped" : `Skipped: no result from ${skippedBecause}` };
    case "cancelled":
      return { label: "Cancelled" };
    default:
      return task.now.shows?.(task) ?? { doing: "tool", label: "Starting" };
  }
}

/** For a task's row. Counting items takes time, so it is no part of `activityOf`, which runs for each event. */
export function rowLabel(state: RunState, task: Task): string {
  const hasList = task.step.each && task.everyPlan[0]?.isListed && !task.isUnstarted && !task.isPassedOver;
  return hasList ? itemCounts(state, task) : activityOf(state, task).label;
}
