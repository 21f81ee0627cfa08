import type { Json, Tool } from "../../../../schemas/types.ts";
import { resolveAgainst } from "../../plan/inputs.ts";
import { failureExcerpt } from "../../prompts/cutting.ts";
import { forkText, listCalls } from "../../repeats/wording.ts";
import { isCheck } from "../../state/judges.ts";
import { binds } from "../../state/ledger/binding.ts";
import type { Entry } from "../../state/ledger/entry.ts";
import { event, type Move, type RuleEnv } from "../../state/rule.ts";
import type { Run } from "../../state/run.ts";
import type { Task } from "../../state/task.ts";
import { type EntryOf, lastEntry } from "../../state/transcript.ts";
import { employerOf } from "../../state/under-review.ts";
import { argumentsOf, lacking, refuse } from "../../task/calling.ts";
import { approves, consult, failAsDenied } from "../../task/people.ts";
import { prepare } from "../../task/preparation.ts";
import { sentTo } from "../../task/queues.ts";
import { fail } from "../../task/stopping.ts";
import { callId, execute } from "../../task/tool-call.ts";
import { handIn } from "../../task/workspace.ts";
import { asText, paragraphs } from "../../text.ts";
import { findTool, lookUpTool } from "../../toolset/look-up.ts";
import { concludeFailedCheck, ownResult } from "./check.ts";

const ERROR_CHARS = 4000;

export const ownTool = (state: Run, task: Task): Tool[] =>
  lookUpTool(task.step.tool ?? "", state.teamOf(task), task.context.equipment ?? employerOf(task)?.context.equipment);

function withArguments(state: Run, task: Task, proceed: (args: Json) => Move): Move {
  const args = resolveAgainst(state, task, task.context.basis, task.step.args ?? {});
  return "problem" in args
    ? fail(task, "invalid_input", `The arguments of "${task.step.id}" cannot be made: ${args.problem}.`)
    : proceed(args.value);
}

export function requestCall(state: Run, task: Task, env: RuleEnv): Move {
  if (!task.context.equipment && ownTool(state, task).length === 0) return prepare(task, sentTo(state, task, env));
  return withArguments(state, task, (args) => {
    const call = { id: callId(state, 0), name: task.step.tool ?? "", arguments: JSON.stringify(args) };
    return [event("tool.requested", task, { call })];
  });
}

export function makeCall(state: Run, task: Task, env: RuleEnv): Move {
  const [call] = task.context.calls;
  if (!call || call.running) return undefined;
  const calling = { state, task, call, env };
  const tools = ownTool(state, task);
  const tool = findTool(tools, call.name);
  if (!tool) return refuse(calling, lacking(calling, tools));
  // The steps of a team file are no model's, and nobody is there to mend them.
  const checked = argumentsOf(calling, tool, task.depth > 0);
  if ("problem" in checked) return refuse(calling, checked.problem);
  return execute(calling, tool, checked.args);
}

/** Only a person can find out what became of the call. Running it again keeps its idempotency key. */
export function settleDoubt(state: Run, task: Task): Move {
  // Whatever became of a try on the found files, the check's own outcome is known.
  if (task.context.isOnFoundFiles) return conclude(state, task);
  const result = lastEntry(task.context.transcript, "result");
  return result && withArguments(state, task, (args) => askWhatHappened(state, task, result, args));
}

function askWhatHappened(state: Run, task: Task, result: EntryOf<"result">, args: Json): Move {
  const { tool } = result;
  const inDoubt = state.ledger.madeUnder(task).at(-1);
  const open = (): Entry[] => [...state.ledger.looseEnds.open(tool, task)].filter((each) => binds(each, task));
  const text = (): string => {
    const others = open().flatMap((entry) => (entry === inDoubt ? [] : entry.line));
    return paragraphs([
      `The outcome of step "${task.step.id}" is unknown: ${tool} may or may not have taken effect. ${asText(result.output)}\nIts arguments: ${JSON.stringify(args, null, 2)}`,
      forkText(state, tool),
      others.length > 0 && `These calls are open too, and approving closes them:\n${listCalls(others, "person")}`,
      "Approve to run it again, deny to fail the step, or answer with its output if it did take effect.",
    ]);
  };
  return consult(state, task, { topic: "doubt", tool, text, repeats: { earlier: open } }, (reply) => {
    if ("text" in reply) return handIn(state, task, { output: reply.text });
    if (!approves(reply)) return failAsDenied(task, reply);
    const call = { id: result.call, name: result.tool, arguments: JSON.stringify(args) };
    return [event("tool.requested", task, { call, approved: true })];
  });
}

export function conclude(state: Run, task: Task): Move {
  const result = ownResult(task.context);
  if (!result) return undefined;
  const { tool, status, output } = result;
  if (status === "ok") return handIn(state, task, { output });
  if (status === "failed" && isCheck(task))
    return withArguments(state, task, (args) => concludeFailedCheck(state, task, result, args));
  const ofDenial = result.expired ? "expired" : "denied";
  const code = status === "denied" ? ofDenial : status === "refused" ? "invalid_input" : "tool_failed";
  return fail(task, code, `${tool}: ${failureExcerpt(asText(output), ERROR_CHARS)}`);
}
