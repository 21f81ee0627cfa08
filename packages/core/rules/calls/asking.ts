import { CAPS } from "../../../../schemas/caps.ts";
import { lastEntry } from "../../machines/transcript.ts";
import { page } from "../../prompts/messages.ts";
import { answerNote, assumptionsNote, paragraphs } from "../../prompts/notes.ts";
import { furtherUpstream, type Result } from "../../state/result.ts";
import type { RunState } from "../../state/run-state.ts";
import type { Task } from "../../state/task.ts";
import { asText, choices, quote } from "../../text.ts";
import { canBeAsked } from "../messages.ts";
import { approves, consult, wordsOf } from "../people.ts";
import { event, type Move } from "../rule.ts";
import { answer, type Calling, type Handler, refuse } from "./handler.ts";

/** Leaves room for the line that says how to read on, so that a page is not itself cut. */
const PAGE_CHARS = CAPS.shownResultChars - 500;

/** What a name means to `task`: a step beside it, a task id, or else the latest step or role of that name. */
function findTask(state: RunState, task: Task, name: string, fits: (other: Task) => boolean): Task | undefined {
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

/** A role that does not list `read_result` opens only what it has been pointed to. */
function mayRead(state: RunState, reader: Task): (other: Task) => boolean {
  if (state.roleOf(reader)?.tools.includes("read_result")) return (other) => other.result !== undefined;
  const needed = state.resultsOf(reader.context.basis);
  const upstream = new Set<Result>([...needed, ...furtherUpstream(needed)]);
  return (other) => other.result !== undefined && (upstream.has(other.result) || other.parent === reader);
}

export const readResult: Handler<"read_result"> = (calling, { task: name, offset = 0 }) => {
  const { state, task } = calling;
  const reader = task.answers?.addressee ?? task;
  const ofCall = lastEntry(task.context.transcript, "result", ({ call }) => call === name);
  if (ofCall) return answer(calling, "ok", page(asText(ofCall.output), offset, name, PAGE_CHARS));
  const fits = mayRead(state, reader);
  const result = findTask(state, reader, name, fits)?.result;
  if (!result) {
    const readable = [...state.tasks.values()].filter(fits).map(({ id }) => id);
    return refuse(calling, `There is no current result of ${quote(name)} for you to read. ${choices(name, readable)}`);
  }
  const text = paragraphs([asText(result.output), assumptionsNote(result.restsOn)]);
  return answer(calling, "ok", page(text, offset, name, PAGE_CHARS));
};
