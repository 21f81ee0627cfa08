import { isTooDeep, TOO_DEEP } from "../../../../schemas/json.ts";
import type { Role } from "../../../../schemas/types.ts";
import type { RunState } from "../../run/run-state.ts";
import { approves, consult, denial, wordsOf } from "../../task/people.ts";
import { type Move, note, type RuleEnv } from "../../task/rule.ts";
import { fail } from "../../task/stopping.ts";
import { handIn } from "../../task/workspace.ts";
import { excerpt } from "../../text.ts";
import type { Agent } from "./context.ts";
import { awaitedNews, checkOutput, hear, passOnNews, reject, unfinishedPlaybook } from "./delivery.ts";
import { isPrintedCall, unwrap } from "./reply-text.ts";
import { endingTool, owesApproach } from "./rights.ts";
import { leavesOutReport, ONLY_THE_RESULT, withStrayReport } from "./stray-report.ts";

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

function submitApproach(state: RunState, task: Agent, approach: string): Move {
  const text = (): string => `"${task.id}" means to go about its playbook like this:\n\n${approach}`;
  return consult(state, task, { topic: "approach", text }, (reply) => [
    approves(reply)
      ? note(task, "approved", `A person approved your approach. ${wordsOf(reply) ?? ""}`.trim())
      : note(task, "approach", `${denial(reply)}\nSay again how you will go about the steps.`),
  ]);
}

const sendBack = (task: Agent, problem: string): Move =>
  reject(task, problem, (text) => [note(task, "invalid_output", text)]);

/** Goes on with the text of a reply that made no call, unless that reply must go back. */
export function withText(state: RunState, task: Agent, proceed: (text: string) => Move): Move {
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

export const judgeReply = (state: RunState, task: Agent, role: Role, env: RuleEnv): Move =>
  withText(state, task, (text) => hear(state, task) ?? judgeResult(state, task, role, text, env));

function judgeResult(state: RunState, task: Agent, role: Role, text: string, { validate }: RuleEnv): Move {
  if (owesApproach(task, role)) return submitApproach(state, task, text);

  const unfinished = unfinishedPlaybook(task);
  if (unfinished) return [note(task, "playbook", unfinished)];
  const news = awaitedNews(state, task);
  if (news) return news === "unread" ? passOnNews(state, task) : news;
  if (task.step.reviews?.length) {
    return sendBack(task, `Text is no verdict. Call ${endingTool(task)} to end your task.`);
  }
  if (!role.output && leavesOutReport(task, text)) return [note(task, "report", ONLY_THE_RESULT)];
  const checked = checkOutput(role, role.output ? text : withStrayReport(task, text), validate);
  return "problem" in checked ? sendBack(task, checked.problem) : handIn(state, task, checked);
}
