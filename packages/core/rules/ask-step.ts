import { bullets, paragraphs } from "../prompts/notes.ts";
import { mergeAssumptions } from "../state/result.ts";
import type { RunState } from "../state/run-state.ts";
import type { Task } from "../state/task.ts";
import { asText } from "../text.ts";
import { reviewedTasks } from "./calls/ending.ts";
import { approves, consult, denial, wordsOf } from "./people.ts";
import { event, type Move } from "./rule.ts";
import { fail } from "./stopping.ts";

function questionText(state: RunState, { context }: Task, ask: string): string {
  const results = state.resultsOf(context.basis);
  const assumed = mergeAssumptions(results.map((result) => result.restsOn));
  return paragraphs([
    ask,
    ...results.map(({ task, output }) => `Result of "${task.step.id}":\n${asText(output)}`),
    assumed.length > 0 && `Unconfirmed assumptions:\n${bullets(assumed.map(({ task, text }) => `${task}: ${text}`))}`,
    context.feedback !== undefined && `The last answer was sent back:\n${context.feedback}`,
  ]);
}

/** A step that a person does. */
export function advanceAskStep(state: RunState, task: Task, ask: string): Move {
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
