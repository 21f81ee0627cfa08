import type { Tool } from "../../../../schemas/types.ts";
import { type Calling, event, type Move } from "../../state/rule.ts";
import type { Run } from "../../state/run.ts";
import { lastEntry } from "../../state/transcript.ts";
import { isBehind, unheardBy } from "../../state/words.ts";
import { approves, standingQuestion } from "../../task/people.ts";
import { callId } from "../../task/tool-call.ts";
import { asText } from "../../text.ts";
import { parseArguments } from "../../toolset/arguments.ts";
import { endsTask } from "../../toolset/builtins.ts";
import type { Agent } from "./context.ts";
import { unwrap } from "./reply-text.ts";

// A message withdraws an open approval, since it may change what is wanted. An agent that then does not make the call
// again has either dropped it or forgotten it. Nothing tells those apart, so the call goes back to the approver.

/** Whether refusing this call, for a message that has overtaken it, takes it away from a person. */
export function isWithdrawal({ state, task, call }: Calling<Agent>, { approval }: Tool): boolean {
  if (!approval && !call.putBack) return false;
  // Whoever amends a run decides for it. An outside agent's conversation takes no call that it did not make.
  if (task.kind.keepsOwnContext || unheardBy(state, task).length > 0) return false;
  const asked = standingQuestion(state, task, "call", call.id);
  if (asked) return !asked.reply || approves(asked.reply);
  if (call.putBack) return true;
  // It was next in line.
  return task.context.withdrawn.some(({ seq }) => seq > task.context.repliedSeq);
}

/** The call that must be decided before the agent's reply counts. A further message comes first. */
export const undecided = (state: Run, task: Agent): Agent["context"]["withdrawn"][number] | undefined =>
  task.context.withdrawn.length > 0 && task.actsFor === task && !isBehind(state, task)
    ? task.context.withdrawn[0]
    : undefined;

export function putBack(state: Run, task: Agent, reply: string): Move {
  const withdrawn = undecided(state, task);
  if (!withdrawn) return undefined;
  const call = { id: callId(state, 0), name: withdrawn.name, arguments: withdrawn.arguments };
  return [event("tool.requested", task, { call, putBack: { since: withdrawn.seq, reply } })];
}

/** Its try to end its task has just been refused. */
export function putBackAfterEnding(state: Run, task: Agent): Move {
  const { transcript } = task.context;
  const last = transcript?.last;
  if (last?.kind !== "result" || !endsTask(last.tool)) return undefined;
  const { text = "", calls = [] } = lastEntry(transcript, "reply")?.reply ?? {};
  const ending = calls.find(({ id }) => id === last.call);
  const result = ending && parseArguments(ending.arguments)?.result;
  return putBack(state, task, result ? asText(result) : unwrap(text));
}
