import type { Draft } from "../../../schemas/types.ts";
import type { AgentQuestion } from "../state/agent-question.ts";
import { canBeAsked } from "../state/agent-question.ts";
import { event } from "../state/rule.ts";
import type { Run } from "../state/run.ts";
import type { Task } from "../state/task.ts";
import { choices, quote } from "../text.ts";

function whyUndeliverable(state: Run, { id, asker, to, addressee, generation }: AgentQuestion): string | undefined {
  if (!asker.context.messages.includes(id)) return "the asker was stopped.";
  if (addressee && addressee.context.generation !== generation)
    return `the work of "${to}" was invalidated before it answered.`;
  if (addressee && canBeAsked(addressee, asker)) return undefined;
  const askable = [...state.tasks.values()].filter((task) => canBeAsked(task, asker)).map((task) => task.id);
  return `${quote(to)} is no other agent that has started in this run. ${choices(to, askable)}`;
}

/** Ends a question of this task's, or to it, that can no longer be answered. */
export function dropMessage(state: Run, task: Task): Draft[] | undefined {
  for (const message of task.messages) {
    const reason = whyUndeliverable(state, message);
    if (reason) return [event("message.undeliverable", message.asker, { message: message.id, reason })];
  }
  return undefined;
}

/** Opens a side turn for a question to this task, unless it is in the middle of a turn. */
export function takeQuestion(task: Task): Draft[] | undefined {
  if (task.messages.size === 0 || task.is("midTurn")) return undefined;
  const message = [...task.messages].find(({ addressee, sideTurn }) => addressee === task && !sideTurn);
  return message && [{ type: "message.delivered", task: `${task.id}~${message.id}`, data: { message: message.id } }];
}
