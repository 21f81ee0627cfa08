import { CAPS } from "../../../../schemas/caps.ts";
import { bullets, paragraphs } from "../../prompts/notes.ts";
import { resultText } from "../../prompts/results.ts";
import type { RunState } from "../../run/run-state.ts";
import { approves, consult, denial, wordsOf } from "../../task/people.ts";
import { needsEquipment } from "../../task/preparation.ts";
import { mergeAssumptions } from "../../task/result.ts";
import { event, type Move } from "../../task/rule.ts";
import { fail } from "../../task/stopping.ts";
import type { Task } from "../../task/task.ts";
import { lastEntry } from "../../task/transcript.ts";
import { clip } from "../../text.ts";
import { reviewedTasks } from "../agent/calls/ending.ts";

function questionText(state: RunState, { context }: Task, ask: string): string {
  const results = state.resultsOf(context.basis);
  const assumed = mergeAssumptions(results.map((result) => result.restsOn));
  const diff = lastEntry(context.transcript, "briefing")?.diff;
  return paragraphs([
    ask,
    ...results.map((result) => `Result of "${result.task.step.id}":\n${resultText(result)}`),
    diff !== undefined && `The changes:\n${clip(diff, CAPS.shownResultChars).trimEnd()}`,
    diff !== undefined && diff.length > CAPS.shownResultChars && `\`artel changes ${state.id}\` prints them whole.`,
    assumed.length > 0 && `Unconfirmed assumptions:\n${bullets(assumed.map(({ task, text }) => `${task}: ${text}`))}`,
    context.feedback !== undefined && `The last answer was sent back:\n${context.feedback}`,
  ]);
}

/** A step that a person does. */
export function advanceAskStep(state: RunState, task: Task, ask: string): Move {
  if (needsEquipment(state, task) && task.context.questions.length === 0) return [event("task.preparing", task, {})];
  const isReview = !!task.step.reviews?.length;
  const asking = { topic: "step", kind: "question", text: () => questionText(state, task, ask) } as const;
  return consult(state, task, asking, (reply) => {
    const words = wordsOf(reply);
    if (approves(reply)) return [event("task.completed", task, { output: words ?? "Approved." })];
    if (words === undefined || !(isReview || "text" in reply)) return fail(task, "denied", denial(reply));
    const rework = { tasks: reviewedTasks(task), feedback: words, byPerson: true };
    return [event("task.completed", task, { output: words, ...(isReview && { rework }) })];
  });
}
