import { count } from "../../../packages/core/debugging/figures.ts";
import { RunState, type Task } from "../../../packages/core/index.ts";
import { howItFails, ownResult } from "../../../packages/core/kinds/tool/check.ts";
import { counts, isCheck, isJudge } from "../../../packages/core/state/judges.ts";
import { earlierAccount } from "../../../packages/core/task/account.ts";
import { asText } from "../../../packages/core/text.ts";
import { isStale } from "../../../packages/core/verdicts/stale.ts";
import { readLog } from "../../../packages/hosting/read-log.ts";
import type { Backend } from "../../../packages/sdk/backends/backend.ts";
import type { Json } from "../../../schemas/types.ts";
import { quoted } from "../format.ts";
import { table } from "../output.ts";
import { errorText } from "../remedies.ts";

const MAX_LINES = 20;
const REMARK_CHARS = 1500;

const atMost = (lines: readonly string[]): string[] =>
  lines.length > MAX_LINES ? [...lines.slice(0, MAX_LINES), `  and ${lines.length - MAX_LINES} more`] : [...lines];

async function changedFiles(backend: Backend, run: string): Promise<string[]> {
  const { files, notes } = await (await backend.changes()).changes(run);
  const rows = table(files.map(({ change, path }) => [`  ${change}`, path])).split("\n");
  return [
    ...(files.length > 0 ? [`${count(files.length, "file")} changed:`, ...atMost(rows)] : []),
    ...notes.map((text) => `warning: ${text}`),
  ];
}

/** A verdict counts only for the files that it was made on. */
function verdictOf(state: RunState, task: Task): string {
  const { result, context } = task;
  const hasFailed = isCheck(task) && (ownResult(context)?.status ?? "ok") !== "ok";
  if (!result || result.rework) {
    const hasObjected = hasFailed || !!task.lastResult?.rework;
    if (!hasObjected) return `- ${task.id} has not judged these files`;
    return `✗ ${task.id} ${isCheck(task) ? "failed when it last ran" : "last asked for rework"}`;
  }
  if (isStale(state, task)) return `- ${task.id} has not judged these files, only earlier ones`;
  if (hasFailed) return `✗ ${task.id} ${howItFails(task)}`;
  return `✓ ${task.id} ${isCheck(task) ? "passed" : "accepted the work"}`;
}

function remark(heading: string, output: Json): string[] {
  const text = asText(output).trim();
  const shown = text.length > REMARK_CHARS ? `${text.slice(0, REMARK_CHARS).replace(/\p{Surrogate}$/u, "")}…` : text;
  return text ? [`${heading}:\n${quoted(shown)}`] : [];
}

/** What a reviewer said as it accepted the work. */
function remarkOf({ id, role, result, step }: Task, output: unknown): string[] {
  if (role === undefined || step.verifies || !result || result.rework || result.output === output) return [];
  return remark(`${id} remarks`, result.output);
}

async function readOutcome(backend: Backend, run: string): Promise<string> {
  const state = RunState.from(await readLog(backend.runs, run));
  const files =
    state.files.byTask.size > 0
      ? await changedFiles(backend, run).catch((error) => [`The changed files cannot be listed: ${errorText(error)}`])
      : [];
  const judges = state.steps.filter((task) => isJudge(task) && !task.isPassedOver && (counts(task) || !task.parent));
  const hasNothingToJudge = files.length === 0 && judges.every(({ context }) => context.attempts === 0);
  if (hasNothingToJudge) return "";
  const verdicts = judges.map((task) => `  ${verdictOf(state, task)}`);
  const passedLast = verdicts.toSorted((a, b) => Number(a.includes("✓")) - Number(b.includes("✓")));
  const account = files.length > 0 ? earlierAccount(state) : undefined;
  return [
    ...(account ? remark(`Before it was sent back, ${account.task.id} said`, account.output) : []),
    ...files,
    ...(verdicts.length > 0 ? ["Checks:", ...atMost(passedLast)] : []),
    ...(verdicts.length === 0 && files.length > 0 ? ["No check or review has judged them."] : []),
    ...atMost(judges.flatMap((task) => remarkOf(task, state.context.output))),
  ].join("\n");
}

/** The files that a run has changed, which checks passed on them, and the reviewers' caveats. It never fails the run's report. */
export const outcomeText = (backend: Backend, run: string): Promise<string> =>
  readOutcome(backend, run).catch((error) => `The files and checks cannot be listed: ${errorText(error)}`);
