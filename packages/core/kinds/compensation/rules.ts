import type { LedgerLine } from "../../../../schemas/types.ts";
import { failureExcerpt } from "../../prompts/cutting.ts";
import { isInherited } from "../../repeats/repeats.ts";
import { listCalls } from "../../repeats/wording.ts";
import type { Entry } from "../../state/ledger/entry.ts";
import { event, type Move, type RuleEnv } from "../../state/rule.ts";
import type { Run } from "../../state/run.ts";
import type { Task } from "../../state/task.ts";
import { lastEntry } from "../../state/transcript.ts";
import { approves, consult } from "../../task/people.ts";
import { prepare } from "../../task/preparation.ts";
import { sentTo } from "../../task/queues.ts";
import { fail } from "../../task/stopping.ts";
import { callId } from "../../task/tool-call.ts";
import { handIn } from "../../task/workspace.ts";
import { asText, clip, paragraphs } from "../../text.ts";
import { ownTool } from "../tool/rules.ts";

const ERROR_CHARS = 4000;

export interface Compensation extends Task {
  readonly takesBack: Entry;
}

/** A lead holds the tool that it names, and may have used it to put things right. */
const callsSince = ({ ledger }: Run, { takesBack, tool = "" }: Compensation): LedgerLine[] =>
  ledger
    .madeWith(tool)
    .flatMap(({ seq, outcome, line }) => (seq > takesBack.seq && outcome !== "not_done" ? line : []));

function whyToAsk(state: Run, task: Compensation): string[] {
  const { takesBack, context, tool } = task;
  const since = callsSince(state, task);
  const reasons = [
    context.error && `The last try of ${tool} did not succeed: ${context.error.message}`,
    takesBack.outcome === "unknown" && "Nobody knows whether that call took effect.",
    since.length > 0 && `These later calls may have taken it back already:\n${listCalls(since, "person")}`,
    isInherited(state, takesBack) &&
      "This run is a fork or a copy, and may share that call with its original, which will not hear that it is taken back.",
    takesBack.mayBeUndone && "The original has set about taking it back already, so this may do that a second time.",
  ];
  return reasons.filter((reason) => typeof reason === "string");
}

function request(state: Run, task: Compensation, env: RuleEnv, isApproved: boolean): Move {
  if (!task.context.equipment && ownTool(state, task).length === 0) return prepare(task, sentTo(state, task, env));
  const { args, output: result } = task.takesBack;
  const call = { id: callId(state, 0), name: task.tool ?? "", arguments: JSON.stringify({ args, result }) };
  return [event("tool.requested", task, { call, ...(isApproved && { approved: true }) })];
}

export function begin(state: Run, task: Compensation, env: RuleEnv): Move {
  // Its files could not be handed in, which is no reason to make the call again.
  const result = lastEntry(task.context.transcript, "result");
  if (result?.status === "ok") return [event("task.completed", task, { output: result.output })];
  const reasons = whyToAsk(state, task);
  if (reasons.length === 0) return request(state, task, env, false);
  const { tool = "", takesBack } = task;
  const tries = (): Entry[] => state.ledger.madeUnder(task).filter(({ isOpen }) => isOpen);
  const text = (): string =>
    paragraphs([
      `May ${tool} take back this call?\n${listCalls([takesBack.line], "person")}`,
      takesBack.output !== null && `It returned:\n${clip(asText(takesBack.output), ERROR_CHARS)}`,
      ...reasons,
      `Approve to call ${tool}, or deny to leave things as they are.`,
    ]);
  const repeats = tries().length > 0 ? { earlier: tries } : undefined;
  return consult(state, task, { topic: "compensation", tool, text, repeats }, (reply) =>
    approves(reply) ? request(state, task, env, true) : [event("task.cancelled", task, {})],
  );
}

export function conclude(state: Run, task: Task): Move {
  const result = lastEntry(task.context.transcript, "result");
  if (!result) return undefined;
  const { status, output } = result;
  if (status === "ok") return handIn(state, task, { output });
  if (status === "denied") return [event("task.cancelled", task, {})];
  const doubt = status === "in_doubt" ? "It may or may not have taken effect. " : "";
  return fail(task, "tool_failed", doubt + failureExcerpt(asText(output), ERROR_CHARS));
}
