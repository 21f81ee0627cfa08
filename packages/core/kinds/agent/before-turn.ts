import type { Role } from "../../../../schemas/types.ts";
import { inputOf, isLead } from "../../plan/inputs.ts";
import { approachNote } from "../../prompts/notes.ts";
import { type Move, note, type RuleEnv } from "../../state/rule.ts";
import type { Run } from "../../state/run.ts";
import { lastEntry } from "../../state/transcript.ts";
import type { Reservation } from "../../task/budget.ts";
import { reserve, spentBudget } from "../../task/budget.ts";
import { consult } from "../../task/people.ts";
import { prepare } from "../../task/preparation.ts";
import { sentTo } from "../../task/queues.ts";
import { fail } from "../../task/stopping.ts";
import { endsTask } from "../../toolset/builtins.ts";
import { splitMcpName } from "../../toolset/look-up.ts";
import { sizeOf } from "./compaction.ts";
import type { Agent } from "./context.ts";
import { needsEquipment } from "./preparation.ts";
import { currentStep, owesApproach, stepsLeft } from "./rights.ts";

export function checkInput(state: Run, task: Agent, role: Role, { validate }: RuleEnv): Move {
  if (task.context.turns > 0 || task.step.verifies || isLead(state, task)) return undefined;
  if (!role.input && task.step.input === undefined) return undefined;
  const input = inputOf(state, task);
  const problem = "problem" in input ? input.problem : role.input && validate(role.input, input.value);
  return problem === undefined
    ? undefined
    : fail(task, "invalid_input", `The input of "${task.step.id}" is not valid: ${problem}.`);
}

/** An agent whose finish was held back for an answer is promised one more chance, even on its last turn. */
function wasHeldBack({ context: { transcript } }: Agent): boolean {
  const calls = lastEntry(transcript, "reply")?.reply.calls ?? [];
  const last = transcript?.last;
  return (
    last?.kind === "note" && last.about === "answer" && (calls.length === 0 || calls.some(({ name }) => endsTask(name)))
  );
}

export function checkTurns(task: Agent, role: Role): Move {
  const { turns } = task.context;
  const limit = role.turns + task.context.extraTurns;
  if (turns < limit || (turns === limit && wasHeldBack(task))) return undefined;
  const remedy = ` Raise "turns" for the role "${task.step.role}", or resume the run.`;
  return fail(task, "turn_limit", `It used its ${limit} turns without a result.${remedy}`);
}

export function leadThroughPlaybook(task: Agent, role: Role): Move {
  const { playbook, approach } = task.context;
  if (!playbook) return undefined;
  if (owesApproach(task, role))
    return approach === "unasked" ? [note(task, "approach", approachNote(playbook))] : undefined;
  return stepsLeft(task) > 0 && !currentStep(task) ? prepare(task) : undefined;
}

export function endPreparation(task: Agent, { prepLimit, turns }: Role): Move {
  const { context } = task;
  if (prepLimit === undefined || context.preparation !== "reading" || context.turns / turns < prepLimit)
    return undefined;
  return [note(task, "prep_limit", "You have read enough. Start the work now: reading is refused until you have.")];
}

/** What its next call sets aside, or undefined if the budget does not allow that call now. */
export function allowance(state: Run, task: Agent, role: Role): Reservation | undefined {
  if (spentBudget(state, task) !== undefined) return undefined;
  // What passes the context is compacted before it is sent.
  return reserve(state, task, role, () => Math.min(sizeOf(state, task, role), role.contextTokens));
}

export function fetchEquipment(state: Run, task: Agent, role: Role, env: RuleEnv): Move {
  if (!needsEquipment(state, task)) return undefined;
  if (!role.tools.some(splitMcpName)) return prepare(task);
  // Only the workers of its queue may have its MCP servers.
  const proceed = (): Move => prepare(task, sentTo(state, task, env));
  const question = state.teamOf(task).mcpOffer?.question;
  if (question === undefined || state.context.serversAllowed !== undefined) return proceed();
  // One question serves the run. A second would still be open when its agent went on.
  if ([...state.questions.values()].some(({ topic }) => topic === "servers")) return "person";
  return consult(state, task, { topic: "servers", text: () => question }, proceed);
}
