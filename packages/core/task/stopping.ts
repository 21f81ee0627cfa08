import type { Draft, FailureCode } from "../../../schemas/types.ts";
import { event } from "./rule.ts";
import type { Task } from "./task.ts";

/** A `once` call that is cut off may have had its effect, and the log must say so. */
export const doubts = (task: Task, reason: string): Draft[] =>
  task.context.calls.flatMap(({ id, running }) =>
    running?.effect === "once" ? event("tool.in_doubt", task, { call: id, tool: running.tool, reason }) : [],
  );

export const stop = (task: Task, last: Draft): Draft[] => [...doubts(task, "The task was stopped while it ran."), last];

export const fail = (task: Task, code: FailureCode, message: string): Draft[] =>
  task.kind.fail(task, { code, message });
