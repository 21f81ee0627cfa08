import type { CallStatus } from "../../../schemas/types.ts";
import { listCalls } from "../repeats/wording.ts";
import type { Entry } from "../state/ledger/entry.ts";
import type { Plan } from "../state/plan.ts";
import { mergeAssumptions } from "../state/result.ts";
import type { Run } from "../state/run.ts";
import type { Task } from "../state/task.ts";
import { asText, bullets, paragraphs, shortList } from "../text.ts";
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

function headingOf({ state, context, underWay }: Plan): string {
  if (state !== "paused") return "The plan has ended.";
  if (context.mode === "wave" && underWay.size === 0)
    return "The wave has ended. Call continue_plan to go on or to stop.";
  return "The plan is paused, since a step failed or the user said something. Its waits go on, but no further step starts until you call continue_plan. That can also stop it.";
}

/** Or its owner would undo a call a second time, or rely on one that is gone. */
function compensationsNote({ ledger, compensation }: Run, { owner, steps, lost, context }: Plan): string | false {
  const isNews = ({ isCompensated, compensation }: Entry): boolean =>
    isCompensated && (compensation?.context.startedSeq ?? 0) > context.listedSeq;
  const undone = owner && compensation ? ledger.madeUnder(owner).filter(isNews) : [];
  const standing =
    lost.size > 0 ? steps.filter((step) => ledger.madeUnder(step).some((call) => call.canBeTakenBack)) : [];
  return paragraphs([
    undone.length > 0 && `These earlier calls no longer hold:\n${listCalls(undone.map(({ line }) => line))}`,
    standing.length > 0 &&
      `If you give up, the calls of ${shortList(standing.map(({ id }) => id))} are taken back for you. Do not undo them yourself.`,
  ]);
}

/** What a plan's owner is told when the plan ends or pauses. Failures and assumptions come first, as a long report is cut. */
export function planReport(state: Run, plan: Plan): { status: CallStatus; output: string } {
  const { steps, context } = plan;
  if (context.mode === "single" && steps[0]) return reportTask(state, steps[0]);
  const hasWaits = steps.some(({ kind }) => kind.onlyWaits);
  // A review that sent work back is invalidated at once, but the owner should still hear its verdict.
  const results = steps.flatMap(({ result, lastResult }) => {
    const news = result ?? (plan.state === "paused" && lastResult?.rework ? lastResult : undefined);
    return news && (context.mode !== "wave" || hasWaits || news.version > context.waveSeq) ? news : [];
  });
  const output = paragraphs([
    headingOf(plan),
    steps.some((task) => !task.result) && planStanding(plan),
    compensationsNote(state, plan),
    ...steps.map((task) => actedAllTheSame(state, task)),
    assumptionsNote(mergeAssumptions(results.map((result) => result.assumed))),
    ...results.map((result) => resultSection(result)),
  ]);
  return { status: steps.some((task) => task.state === "failed") ? "failed" : "ok", output };
}
