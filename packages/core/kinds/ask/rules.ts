import { CAPS } from "../../../../schemas/caps.ts";
import { resultText } from "../../prompts/results.ts";
import { siteOf } from "../../state/file-log.ts";
import { mergeAssumptions } from "../../state/result.ts";
import { event, type Move } from "../../state/rule.ts";
import type { Run } from "../../state/run.ts";
import type { Task } from "../../state/task.ts";
import { lastEntry } from "../../state/transcript.ts";
import { reviewedTasks } from "../../state/under-review.ts";
import { approves, askPerson, consult, failAsDenied, wordsOf } from "../../task/people.ts";
import { isPrepared, prepare } from "../../task/preparation.ts";
import { asText, bullets, clip, paragraphs } from "../../text.ts";
import { type DiffWanted, diffFor, hasDiff } from "../../verdicts/diff.ts";
import { awaitsVerdicts } from "../../verdicts/repeating.ts";
import { changesToDiff } from "../../verdicts/stale.ts";
import { type AskContext, gatedSteps } from "./gate.ts";

function questionText(state: Run, { step, context }: Task): string {
  const results = state.resultsOf(context.basis);
  const assumed = mergeAssumptions(results.map((result) => result.restsOn));
  const diff = lastEntry(context.transcript, "briefing")?.diff;
  return paragraphs([
    step.ask,
    context.again !== undefined && `You have accepted this before, and files have changed since:\n${context.again}`,
    context.questions.some(({ reply }) => reply && approves(reply)) &&
      "The files changed while this question was open, so it is asked again.",
    step.item && `The item:\n${asText(step.item.value)}`,
    ...results.map((result) => `Result of "${result.task.step.id}":\n${resultText(result)}`),
    diff !== undefined && `The changes:\n${clip(diff, CAPS.shownResultChars).trimEnd()}`,
    diff !== undefined &&
      diff.length > CAPS.shownResultChars &&
      `\`artel changes ${state.id}\` prints them whole. So does the console's Changes view.`,
    assumed.length > 0 && `Unconfirmed assumptions:\n${bullets(assumed.map(({ task, text }) => `${task}: ${text}`))}`,
    context.feedback !== undefined && `The last answer was sent back:\n${context.feedback}`,
  ]);
}

/** A person who only gates judges all that led up to the step. */
export const shownChanges = (state: Run, task: Task): DiffWanted => diffFor(state, task, !task.step.reviews?.length);

/** The log does not name every file, so a review may have been taken up again for a change that is not in its diff. */
function isAsAccepted({ isRepeating, context: { transcript } }: Task): boolean {
  const now = isRepeating ? lastEntry(transcript, "briefing") : undefined;
  const accepted = now && lastEntry(transcript, "briefing", ({ again }) => again === undefined);
  return !!now && now.diff === accepted?.diff && (now.diff?.length ?? 0) < CAPS.storedResultChars;
}

export function putQuestion(state: Run, task: Task): Move {
  if (awaitsVerdicts(state, task, false)) return "checks";
  // If it has waited for checks, the files have changed.
  const isCurrent = isPrepared(state, task) && task.context.equippedSeq > (task.context as AskContext).waitedSeq;
  if (!isCurrent && hasDiff(shownChanges(state, task))) return prepare(task);
  if (isAsAccepted(task)) return [event("task.completed", task, { output: task.result?.output ?? null })];
  return takeReply(state, task);
}

/** Whether the diff that a question showed has changed while it was open. */
function hasMovedOn(state: Run, task: Task): boolean {
  const sight = { seq: task.context.enteredSeq, site: siteOf(state, task) };
  return task.context.equippedSeq > task.context.startedSeq && changesToDiff(state, task, sight).length > 0;
}

export function takeReply(state: Run, task: Task): Move {
  const isReview = !!task.step.reviews?.length;
  const isGate = gatedSteps(state, task).length > 0;
  const asking = {
    topic: "step",
    kind: isGate ? "approval" : "question",
    text: () => questionText(state, task),
    isOutdated: task.context.questions.some(({ seq }) => seq < task.context.equippedSeq),
  } as const;
  return consult(state, task, asking, (reply) => {
    // It has become a gate since it was asked.
    if (isGate && "text" in reply) return [askPerson(state, task, asking)];
    const words = wordsOf(reply);
    if (approves(reply) && isGate && hasMovedOn(state, task)) return prepare(task);
    if (approves(reply)) return [event("task.completed", task, { output: words ?? "Approved." })];
    if (words === undefined || !(isReview || "text" in reply)) return failAsDenied(task, reply);
    const rework = { tasks: reviewedTasks(task), feedback: words, byPerson: true };
    return [event("task.completed", task, { output: words, ...(isReview && { rework }) })];
  });
}
