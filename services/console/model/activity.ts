import { type RunState, type Task, taskStatus } from "../../../packages/core/index.ts";

export type Doing = "model" | "tool" | "waiting" | "person";

export interface Activity {
  /** Undefined while the task has not started, and once it has ended. */
  readonly doing?: Doing;
  readonly label: string;
}

const MAX_NAMES = 3;

function list(names: readonly string[]): string {
  const distinct = [...new Set(names)];
  const more = distinct.length - MAX_NAMES;
  return distinct.slice(0, MAX_NAMES).join(", ") + (more > 0 ? ` and ${more} more` : "");
}

function wait(task: Task): Activity {
  const waitingFor = (what: string): Activity => ({ doing: "waiting", label: `Waiting for ${what}` });
  switch (task.context.waitingFor) {
    case "person":
      return { doing: "person", label: "Waiting for a person" };
    case "answer": {
      const addressees = [...task.messages].filter(({ asker }) => asker === task).map(({ to }) => to);
      return waitingFor(addressees.length > 0 ? `an answer from ${list(addressees)}` : "an answer");
    }
    case "children":
      return waitingFor("its tasks");
    case "budget":
      return waitingFor("more budget");
    default:
      return waitingFor("the workspace");
  }
}

function beforeStart(task: Task): Activity {
  const needs = task.needs.filter((need) => !need.result).map(({ id }) => id);
  return { label: needs.length > 0 ? `After ${list(needs)}` : "Not started" };
}

/** What a task is doing, in a few words. */
export function activityOf(state: RunState, task: Task): Activity {
  const { calls, error, skippedBecause, failures } = task.context;
  if (state.hasEnded && !task.hasEnded) return { label: taskStatus(state, task) === "failed" ? "Stopped" : "Not run" };
  switch (task.state) {
    case "pending":
      return beforeStart(task);
    case "queued":
      return { doing: "waiting", label: "Queued for a free place" };
    case "thinking":
    case "judging":
    case "ready":
      return {
        doing: task.step.role === undefined ? "tool" : "model",
        label: task.step.role ? "Thinking" : "Starting",
      };
    case "backingOff":
      return { doing: "waiting", label: `Waiting to retry (${failures})` };
    case "preparing":
      return { doing: "tool", label: "Getting ready" };
    case "acting":
      return { doing: "tool", label: `Running ${list(calls.filter((call) => !call.result).map(({ name }) => name))}` };
    case "landing":
      return { doing: "tool", label: "Handing in" };
    case "waiting":
      return wait(task);
    case "completed":
      return { label: task.result?.rework ? "Asked for rework" : "Completed" };
    case "failed":
      return { label: `Failed: ${error?.code.replaceAll("_", " ") ?? "no answer"}` };
    case "skipped":
      return { label: skippedBecause === undefined ? "Skipped" : `Skipped: no result from ${skippedBecause}` };
    case "cancelled":
      return { label: "Cancelled" };
  }
}

/** What stands for a task beside its id: its role, its tool, or the person who does it. */
export const doerOf = ({ step }: Task): string => step.role ?? step.tool ?? "person";
