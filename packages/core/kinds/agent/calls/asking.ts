import { answerNote } from "../../../prompts/notes.ts";
import { canBeAsked } from "../../../state/agent-question.ts";
import type { Calling } from "../../../state/rule.ts";
import { event, type Move } from "../../../state/rule.ts";
import type { Run } from "../../../state/run.ts";
import type { Task } from "../../../state/task.ts";
import { answer } from "../../../task/calling.ts";
import { approves, consult, denial, wordsOf } from "../../../task/people.ts";
import { asText, paragraphs } from "../../../text.ts";
import type { PERMISSION } from "../../../toolset/builtins.ts";
import type { Handler } from "./handler.ts";

/** What a name means to `task`: a step beside it, a task id, or else the latest step or role of that name. */
export function findTask(state: Run, task: Task, name: string, fits: (other: Task) => boolean): Task | undefined {
  const near = [
    task.plan?.taskOf(name),
    ...task.plans.map((plan) => plan.taskOf(name)).reverse(),
    state.tasks.get(name),
  ];
  const found = near.find((other) => other && fits(other));
  if (found) return found;
  const all = [...state.tasks.values()].filter(fits);
  const parent = task.parent?.step.role === name && fits(task.parent) ? task.parent : undefined;
  return parent ?? all.findLast(({ step }) => step.id === name) ?? all.findLast(({ step }) => step.role === name);
}

export const askAgent: Handler<"ask_agent"> = ({ state, task, call }, { to, question, wait = false }) => {
  const addressee = findTask(state, task, to, (other) => canBeAsked(other, task));
  return [
    event("message.asked", task, {
      message: `m${state.seq + 1}`,
      call: call.id,
      to: addressee?.id ?? to,
      question,
      wait,
    }),
  ];
};

export function awaitAnswer(calling: Calling, { id, wait }: { id: string; wait: boolean }): Move {
  const message = calling.state.messages.get(id);
  if (message?.outcome && "reason" in message.outcome) return answer(calling, "failed", answerNote(message));
  if (!wait) return answer(calling, "ok", "Asked. Go on: the answer will come in a later turn.");
  return message?.outcome ? answer(calling, "ok", answerNote(message)) : "answer";
}

export const askUser: Handler<"ask_user"> = (calling, { question, options = [] }) => {
  const asking = { topic: "question", kind: "question", call: calling.call.id, text: () => question, options } as const;
  return consult(calling.state, calling.task, asking, (reply) => {
    const verdict = "text" in reply ? undefined : approves(reply) ? "The user said yes." : "The user said no.";
    return answer(calling, "ok", paragraphs([verdict, wordsOf(reply)]));
  });
};

export const askPermission: Handler<typeof PERMISSION> = (calling, { title, input }) => {
  const what = `${title}${input === undefined ? "" : `\n${asText(input)}`}`;
  const text = (): string => `May the agent of "${calling.task.id}" do this?\n${what}`;
  return consult(calling.state, calling.task, { topic: "call", call: calling.call.id, text }, (reply) =>
    approves(reply)
      ? answer(calling, "ok", `A person has approved this, so make the same call again:\n${what}`)
      : answer(calling, "denied", `You asked to do this:\n${what}\n${denial(reply)}`),
  );
};
