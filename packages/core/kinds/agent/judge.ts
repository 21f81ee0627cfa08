import { isTooDeep, TOO_DEEP } from "../../../../schemas/json.ts";
import { type Move, note } from "../../state/rule.ts";
import type { Run } from "../../state/run.ts";
import { approves, consult, denial, wordsOf } from "../../task/people.ts";
import { fail } from "../../task/stopping.ts";
import { excerpt } from "../../text.ts";
import type { Agent } from "./context.ts";
import { reject } from "./delivery.ts";
import { isPrintedCall, unwrap } from "./reply-text.ts";

const CONTINUE = "Your reply was cut off at the length limit. Continue exactly where it stopped, repeating nothing.";
const PRINTED_CALL = "You wrote a tool call as text, so nothing ran. Make it as a real tool call, or give your result.";
const THINK_LESS =
  "Your reply reached the length limit while you were still thinking, and your task fails if that goes on. Think briefly, then take one small step.";

export const failForRefusal = (task: Agent, said: string): Move =>
  fail(
    task,
    "model_error",
    `The model refused (${excerpt(said, 300) || "no reason given"}). Reword the task, or use another model.`,
  );

export function submitApproach(state: Run, task: Agent, approach: string): Move {
  const text = (): string => `"${task.id}" means to go about its playbook like this:\n\n${approach}`;
  return consult(state, task, { topic: "approach", text }, (reply) => [
    approves(reply)
      ? note(task, "approved", `A person approved your approach. ${wordsOf(reply) ?? ""}`.trim())
      : note(task, "approach", `${denial(reply)}\nSay again how you will go about the steps.`),
  ]);
}

export const sendBack = (task: Agent, problem: string): Move =>
  reject(task, problem, (text) => [note(task, "invalid_output", text)]);

/** Goes on with the text of a reply that made no call, unless that reply must go back. */
export function withText(state: Run, task: Agent, proceed: (text: string) => Move): Move {
  const { reply, carried } = task.context;
  if (!reply) return undefined;
  if (reply.finish === "refusal") return failForRefusal(task, reply.text);
  const text = unwrap(carried + reply.text);
  if (reply.finish === "length")
    return [text.trim() === "" ? note(task, "no_progress", THINK_LESS) : note(task, "cut_off", CONTINUE)];
  const offered = task.kind.offers(state, task).map(({ name }) => name);
  if (isPrintedCall(text, offered)) return sendBack(task, PRINTED_CALL);
  if (text.trim() === "") return sendBack(task, "Your reply was empty. Call a tool, or give your result.");
  if (isTooDeep(text)) return sendBack(task, `Your reply ${TOO_DEEP}. Give a flatter result.`);
  return proceed(text);
}
