import type { CallStatus } from "../../../schemas/types.ts";
import { listCalls } from "../repeats/wording.ts";
import type { Plan } from "../state/plan.ts";
import { mergeAssumptions } from "../state/result.ts";
import type { Run } from "../state/run.ts";
import type { Task } from "../state/task.ts";
import { asText, bullets, paragraphs } from "../text.ts";
import { assumptionsNote } from "./notes.ts";
import { resultSection } from "./results.ts";

export function standing({
  state,
  isPassedOver,
  context: { error, skippedBecause, feedback, attempts },
}: Task): string {
  if (isPassedOver) return "passed over";
  if (error) return `failed with ${error.code}: ${error.message}`;
  if (state === "skipped") return skippedBecause ? `skipped, for want of "${skippedBecause}"` : "skipped";
  if (state !== "pending") return state;
  return feedback !== undefined ? "sent back, to run again" : attempts > 0 ? "to run again" : "not started";
}

export const planStanding = (plan: Plan): string =>
  bullets(plan.steps.map((task) => `${task.step.id}: ${standing(task)}`));

/** Or its owner would hand the same work out again. A child's result need not mention a call that went wrong. */
function actedAllTheSame({ ledger }: Run, task: Task): string | false {
  const told = task.plan?.lost.size ? ["done", "unknown"] : ["unknown"];
  const calls = ledger
    .madeUnder(task)
    .flatMap(({ line, isGuarded }) => (isGuarded && told.includes(line.outcome) ? line : []));
  return (
    calls.length > 0 &&
    `"${task.id}" had already made these calls. Do not have what they did done again:\n${listCalls(calls)}`
  );
}

function reportTask(state: Run, task: Task): { status: CallStatus; output: string } {
  const { result } = task;
  if (!result)
    return {
      status: "failed",
      output: paragraphs([`Task "${task.id}" ${standing(task)}`, actedAllTheSame(state, task)]),
    };
  return {
    status: "ok",
    output: paragraphs([
      `Task "${task.id}" is done.`,
      actedAllTheSame(state, task),
      assumptionsNote(result.assumed),
      asText(result.output),
    ]),
  };
}

/** What a plan's owner is told when the plan ends or pauses. Failures and assumptions come first, as a long report is cut. */
export function planReport(state: Run, plan: Plan): { status: CallStatus; output: string } {
  const { steps, context } = plan;
  if (context.mode === "single" && steps[0]) return reportTask(state, steps[0]);
  // A review that sent work back is invalidated at once, but the owner should still hear its verdict.
  const results = steps.flatMap(({ result, lastResult }) => {
    const news = result ?? (plan.state === "paused" && lastResult?.rework ? lastResult : undefined);
    return news && (context.mode !== "wave" || news.version > context.waveSeq) ? news : [];
  });
  const output = paragraphs([
    plan.state === "paused" ? "The wave has ended. Call continue_plan to go on or to stop." : "The plan has ended.",
    steps.some((task) => !task.result) && planStanding(plan),
    ...steps.map((task) => actedAllTheSame(state, task)),
    assumptionsNote(mergeAssumptions(results.map((result) => result.assumed))),
    ...results.map((result) => resultSection(result)),
  ]);
  return { status: steps.some((task) => task.state === "failed") ? "failed" : "ok", output };
}
