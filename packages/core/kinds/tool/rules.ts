import type { Json } from "../../../../schemas/json.ts";
import { resolveAgainst } from "../../plan/inputs.ts";
import { failureExcerpt } from "../../prompts/cutting.ts";
import { failedCheckText } from "../../prompts/results.ts";
import type { RunState } from "../../run/run-state.ts";
import { callId } from "../../task/calls.ts";
import { approves, consult, denial } from "../../task/people.ts";
import { needsEquipment } from "../../task/preparation.ts";
import { event, type Move } from "../../task/rule.ts";
import { fail } from "../../task/stopping.ts";
import type { Task } from "../../task/task.ts";
import { type EntryOf, lastEntry } from "../../task/transcript.ts";
import { asText } from "../../text.ts";
import { reviewedTasks } from "../agent/calls/ending.ts";
import { handIn } from "../agent/delivery.ts";

const ERROR_CHARS = 4000;

/** Only a person can find out what became of the call. Running it again keeps its idempotency key. */
function settleDoubt(state: RunState, task: Task, result: EntryOf<"result">, args: Json): Move {
  const text = (): string =>
    `The outcome of step "${task.step.id}" is unknown: ${result.tool} may or may not have taken effect. ${asText(result.output)}\n` +
    `Its arguments: ${JSON.stringify(args, null, 2)}\n` +
    "Approve to run it again, deny to fail the step, or answer with its output if it did take effect.";
  return consult(state, task, { topic: "doubt", text }, (reply) => {
    if ("text" in reply) return handIn(state, task, { output: reply.text });
    if (!approves(reply)) return fail(task, "denied", denial(reply));
    const call = { id: result.call, name: result.tool, arguments: JSON.stringify(args) };
    return [event("tool.requested", task, { call, approved: true })];
  });
}

function conclude(state: RunState, task: Task, { tool, status, output }: EntryOf<"result">): Move {
  if (status === "ok") return handIn(state, task, { output });
  if (status === "failed" && task.step.reviews?.length) {
    const feedback = `The check ${tool} failed:\n${failedCheckText(task, asText(output))}`;
    return handIn(state, task, { output, rework: { tasks: reviewedTasks(task), feedback, byPerson: false } });
  }
  const code = status === "denied" ? "denied" : status === "refused" ? "invalid_input" : "tool_failed";
  return fail(task, code, `${tool}: ${failureExcerpt(asText(output), ERROR_CHARS)}`);
}

/** A step that is one tool call, with no model. */
export function advanceToolStep(state: RunState, task: Task, tool: string): Move {
  if (needsEquipment(state, task)) return [event("task.preparing", task, {})];
  const { transcript, basis, startedSeq } = task.context;
  const args = resolveAgainst(state, basis, task.step.args ?? {});
  if ("problem" in args)
    return fail(task, "invalid_input", `The arguments of "${task.step.id}" cannot be made: ${args.problem}.`);
  const result = lastEntry(transcript, "result");
  if (result && result.seq > startedSeq) {
    return result.status === "in_doubt" ? settleDoubt(state, task, result, args.value) : conclude(state, task, result);
  }
  return [
    event("tool.requested", task, {
      call: { id: callId(state, 0), name: tool, arguments: JSON.stringify(args.value) },
    }),
  ];
}
