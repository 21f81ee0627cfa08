import type { Draft } from "../../../schemas/events.ts";
import { dispatch } from "../kinds/agent/calls/dispatch.ts";
import { judgeReply } from "../kinds/agent/judge.ts";
import { beginTurn } from "../kinds/agent/turn.ts";
import { advanceAskStep } from "../kinds/ask/rules.ts";
import { advanceToolStep } from "../kinds/tool/rules.ts";
import { schedule } from "../plan/schedule.ts";
import type { RunState } from "../run/run-state.ts";
import { takeQuestion } from "./inbox.ts";
import { event, type Move, type RuleEnv } from "./rule.ts";
import type { Task } from "./task.ts";

function work(state: RunState, task: Task, env: RuleEnv): Move {
  const { step, context } = task;
  if (context.calls.length > 0) return dispatch(state, task, env);
  if (step.tool !== undefined) return advanceToolStep(state, task, step.tool);
  if (step.ask !== undefined) return advanceAskStep(state, task, step.ask);
  const role = state.roleOf(task);
  return role && (context.reply ? judgeReply : beginTurn)(state, task, role, env);
}

function nextMove(state: RunState, task: Task, env: RuleEnv): Move {
  switch (task.state) {
    case "pending":
    case "queued":
      return schedule(state, task);
    case "ready":
    case "acting":
    case "judging":
      return work(state, task, env);
    case "waiting": {
      const move = work(state, task, env);
      return typeof move === "string" ? move : [event("task.continued", task, {})];
    }
    default:
      // An effect is under way, or the task has ended.
      return undefined;
  }
}

/** Moves a task one step forward, by the rule of the state that it is in. */
export function advance(state: RunState, task: Task, env: RuleEnv): readonly Draft[] | undefined {
  const move = takeQuestion(task) ?? nextMove(state, task, env);
  if (typeof move !== "string") return move;
  return task.context.waitingFor === move ? undefined : [event("task.waiting", task, { for: move })];
}
