import { CAPS } from "../../../../schemas/caps.ts";
import { type Json, nestsDeeperThan, parseJson } from "../../../../schemas/json.ts";
import type { Role } from "../../../../schemas/types.ts";
import { isBackWithOwner } from "../../plan/interrupting.ts";
import { answerNote } from "../../prompts/notes.ts";
import { planReport } from "../../prompts/plan-report.ts";
import { newWordsNote } from "../../prompts/words.ts";
import { type Move, note } from "../../state/rule.ts";
import type { Run } from "../../state/run.ts";
import type { Task } from "../../state/task.ts";
import { lastEntry } from "../../state/transcript.ts";
import { unheardBy } from "../../state/words.ts";
import { followUpIfTold } from "../../task/follow-ups.ts";
import { fail } from "../../task/stopping.ts";
import { bullets } from "../../text.ts";
import type { Validate } from "../../toolset/arguments.ts";
import { withJsonTextRead } from "../../toolset/json-text.ts";
import { roundedInteger, tooLong } from "../../toolset/long-integers.ts";
import type { Agent } from "./context.ts";
import { withoutJsonFence } from "./reply-text.ts";
import { currentStep, stepsLeft } from "./rights.ts";

const MAX_INVALID_RESULTS = 2;

/** Sends a bad result back through `tell`, or fails the task once it has had its chances. */
export const reject = (task: Agent, problem: string, tell: (text: string) => Move): Move =>
  task.context.invalidResults < MAX_INVALID_RESULTS
    ? tell(problem)
    : fail(task, "invalid_output", `No valid result in ${MAX_INVALID_RESULTS + 1} tries. The last one: ${problem}`);

export function checkOutput(role: Role, offered: Json, validate: Validate): { output: Json } | { problem: string } {
  const output = typeof offered === "string" ? withoutJsonFence(offered) : offered;
  if (typeof output === "string" && output.trim() === "") return { problem: "The result is empty. Give your result." };
  if (!role.output) return { output };
  const schema = role.output;
  const parsed = typeof output === "string" ? parseJson(output) : undefined;
  const readings = parsed === undefined || nestsDeeperThan(parsed, CAPS.nestingLevels) ? [output] : [parsed, output];
  const problems = readings.map((reading) => validate(schema, reading));
  const reread = problems.includes(undefined) ? undefined : withJsonTextRead(readings[0] ?? null, schema);
  const isMended =
    reread !== undefined && JSON.stringify(reread) !== JSON.stringify(readings[0]) && !validate(schema, reread);
  const valid = isMended ? reread : readings[problems.indexOf(undefined)];
  if (valid === undefined)
    return { problem: `The result breaks its schema: ${problems[0]}. Call finish with one that matches.` };
  const rounded = roundedInteger(output, valid);
  return rounded === undefined ? { output: valid } : { problem: `${tooLong(rounded)}. Give it as a string.` };
}

export const unfinishedPlaybook = (task: Agent): string | undefined =>
  stepsLeft(task) > 0
    ? `You cannot finish before the playbook's last step. Do ${currentStep(task) ? `step "${currentStep(task)?.id}"` : "the next step"}, then call step_done.`
    : undefined;

/** Its steps that a person has sent back between waves, since it last heard of its plan. They wait for the next wave. */
function sentBackUnheard(task: Agent): Task[] {
  const steps = task.plans.flatMap((plan) => (plan.state === "paused" ? plan.steps : []));
  if (steps.length === 0) return [];
  const { transcript } = task.context;
  const heardSeq = Math.max(
    lastEntry(transcript, "result", ({ tool }) => tool === "plan" || tool === "continue_plan")?.seq ?? 0,
    lastEntry(transcript, "note", ({ about }) => about === "plan")?.seq ?? 0,
  );
  return steps.filter(({ context }) => context.feedback !== undefined && context.enteredSeq > heardSeq);
}

/** Tells a task the next thing that has come in for it since its last turn. */
export function passOnNews(state: Run, task: Agent): Move {
  for (const id of task.context.messages) {
    const message = state.messages.get(id);
    if (message?.outcome) return [note(task, "answer", answerNote(message), id)];
  }
  const sentBack = sentBackUnheard(task).map(({ step, context }) => `${step.id}: ${context.feedback}`);
  if (sentBack.length > 0)
    return [
      note(task, "plan", `Steps of your plan were sent back. continue_plan runs them again.\n${bullets(sentBack)}`),
    ];
  const [id] = task.context.plans;
  const plan = state.plans.get(id ?? "");
  if (!plan) return undefined;
  if (!isBackWithOwner(plan)) return "children";
  return [
    note(
      task,
      "plan",
      `Work that you had handed out was taken up again.\n\n${planReport(state, plan).output}`,
      plan.id,
    ),
  ];
}

/** No result counts while an answer or a rework that bears on it is on its way, or has yet to be read. */
export function awaitedNews(state: Run, task: Agent): "answer" | "children" | "unread" | undefined {
  const { context } = task;
  if (context.messages.some((id) => !state.messages.get(id)?.outcome)) return "answer";
  if (context.plans.flatMap((id) => state.plans.get(id) ?? []).some((plan) => !isBackWithOwner(plan)))
    return "children";
  return context.messages.length + context.plans.length + sentBackUnheard(task).length > 0 ? "unread" : undefined;
}

/** Shows a task what people have said since it last heard from them. */
export function hear(state: Run, task: Agent): Move {
  const words = unheardBy(state, task);
  return words.length > 0
    ? [note(task, "told", newWordsNote(state, task, words)), ...followUpIfTold(state, task)]
    : undefined;
}
