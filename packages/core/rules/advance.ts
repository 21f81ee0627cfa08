import type { Draft } from "../../../schemas/events.ts";
import type { RunState } from "../state/run-state.ts";
import type { Task } from "../state/task.ts";
import { advanceAskStep } from "./ask-step.ts";
import { dispatch } from "./calls/dispatch.ts";
import { judgeReply } from "./judge.ts";
import { takeQuestion } from "./messages.ts";
import { event, type Move, type Surroundings } from "./rule.ts";
import { schedule } from "./schedule.ts";
import { advanceToolStep } from "./tool-step.ts";
import { beginTurn } from "./turn.ts";

function work(state: RunState, task: Task, surroundings: Surroundings): Move {
  const { step, context } = task;
  if (context.calls.length > 0) return dispatch(state, task, surroundings);
  if (step.tool !== undefined) return advanceToolStep(state, task, step.tool);
  if (step.ask !== undefined) return advanceAskStep(state, task, step.ask);
  const role = state.roleOf(task);
  return role && (context.reply ? judgeReply : beginTurn)(state, task, role, surroundings);
}

function nextMove(state: RunState, task: Task, surroundings: Surroundings): Move {
  switch (task.state) {
    case "pending":
    case "queued":
      return schedule(state, task);
    case "ready":
    case "acting":
    case "judging":
      return work(state, task, surroundings);
    case "waiting": {
      const move = work(state, task, surroundings);
      return typeof move === "string" ? move : [event("task.continued", task, {})];
    }
    default:
      // An effect is under way, or the task has ended.
      return undefined;
  }
}

/** Moves a task one step forward, by the rule of the state that it is in. */
export function advance(state: RunState, task: Task, surroundings: Surroundings): readonly Draft[] | undefined {
  const move = takeQuestion(task) ?? nextMove(state, task, surroundings);
  if (typeof move !== "string") return move;
  return task.context.waitingFor === move ? undefined : [event("task.waiting", task, { for: move })];
}
