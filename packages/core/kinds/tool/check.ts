import type { Draft, Json } from "../../../../schemas/types.ts";
import { failureExcerpt, lastLines } from "../../prompts/cutting.ts";
import { failedCheckText } from "../../prompts/results.ts";
import { NEW_TASK, type TaskContext } from "../../state/context.ts";
import { siteOf } from "../../state/file-log.ts";
import { event, type Move } from "../../state/rule.ts";
import type { Run } from "../../state/run.ts";
import type { Task } from "../../state/task.ts";
import type { Memory } from "../../state/task-chart.ts";
import { type CallResult, type EntryOf, lastEntry } from "../../state/transcript.ts";
import { reviewedTasks } from "../../state/under-review.ts";
import { extendUpdate } from "../../state/updates.ts";
import { approves, consult, denial } from "../../task/people.ts";
import { fail } from "../../task/stopping.ts";
import { callId } from "../../task/tool-call.ts";
import { handIn } from "../../task/workspace.ts";
import { asText, paragraphs, shortList } from "../../text.ts";
import { blamedTasks, laterWriters } from "../../verdicts/blame.ts";
import { type Difference, differenceOf } from "../../verdicts/new-failures.ts";
import { withoutNoise } from "../../verdicts/noise.ts";

const QUOTED_CHARS = 4000;
/** With the words before it, others are shown it whole. */
const ACCEPTED_CHARS = 800;

/** It outlasts an invalidation, since each rework is one. */
interface CheckContext extends TaskContext {
  /** How its call ended on the files as the run found them. */
  readonly onFoundFiles: (CallResult & { readonly seq: number; readonly args: string | undefined }) | undefined;
  /** When it last sent work back, or 0. */
  readonly failedSeq: number;
  /** The failure that a person has accepted. */
  readonly accepted: { readonly seq: number; readonly output: Json } | undefined;
}

const noteTry = ({ isOnFoundFiles, calls }: CheckContext, seq: number, result: CallResult): Partial<CheckContext> =>
  isOnFoundFiles ? { onFoundFiles: { ...result, seq, args: calls[0]?.arguments } } : {};

export const CHECK_MEMORY: Memory<CheckContext> = {
  initial: { ...NEW_TASK, onFoundFiles: undefined, failedSeq: 0, accepted: undefined },
  update: extendUpdate<CheckContext>({
    "tool.completed": (context, { seq, data: { status, output } }) => noteTry(context, seq, { status, output }),
    "tool.in_doubt": (context, { seq, data }) => noteTry(context, seq, { status: "in_doubt", output: data.reason }),
    "task.completed": (_, { seq, data }) => ({ failedSeq: data.rework ? seq : 0 }),
    "person.replied": (context, { seq, data }) => {
      const isAbout = context.questions.some(({ id, topic }) => id === data.question && topic === "check");
      return isAbout && approves(data.reply) ? { accepted: { seq, output: ownResult(context)?.output ?? null } } : {};
    },
  }),
};

const memoryOf = ({ context }: Task): CheckContext => context as CheckContext;

/** How its call ended on the files that it is to judge. */
export const ownResult = (context: TaskContext): EntryOf<"result"> | undefined =>
  lastEntry(context.transcript, "result", ({ seq }) => seq !== (context as CheckContext).onFoundFiles?.seq);

/** A try holds for the same call of the same team. One that was cut off is made again with the next failure. */
function triedOnFoundFiles(state: Run, task: Task, args: Json): CallResult | undefined {
  const tried = task.step.baseline ? memoryOf(task).onFoundFiles : undefined;
  if (!tried || tried.seq > task.context.startedSeq) return tried;
  const isSameCall = tried.args === JSON.stringify(args) && tried.seq > state.context.teamChangedSeq;
  return isSameCall && tried.status !== "in_doubt" ? tried : undefined;
}

/** It has sent work back, and neither a file nor the team has changed since. */
function failedInVain(state: Run, task: Task): boolean {
  const changedSeq = Math.max(state.files.changedSeq(siteOf(state, task)), state.context.teamChangedSeq);
  return memoryOf(task).failedSeq > changedSeq;
}

function failsAsAccepted(state: Run, task: Task, output: Json): boolean {
  const { accepted } = memoryOf(task);
  if (!accepted || accepted.seq < Math.max(state.forkedSeq, state.context.teamChangedSeq)) return false;
  return withoutNoise(asText(accepted.output)) === withoutNoise(asText(output));
}

const occasionOf = ({ context: { again } }: Task): string | false =>
  again !== undefined && `The check was run again, because files changed after its last run:\n${again}`;

function foundFilesNote(found: CallResult, now: Json): string {
  if (found.status === "ok")
    return "It passed on the files as the run found them, so the failure comes from what has changed since.";
  const output = failureExcerpt(asText(found.output), QUOTED_CHARS);
  if (found.status !== "failed") return `It could not be tried on the files as the run found them: ${output}`;
  const { adds, text } = differenceOf(asText(found.output), asText(now));
  return paragraphs([
    `It failed on the files as the run found them too, before any change${adds === "nothing" ? "." : `:\n${output}`}`,
    text,
    "Mend what is new, and what the request is about. If the rest is not yours, change nothing, and give your result again with a line that says so: a person then decides.",
  ]);
}

const HOW_IT_FAILS: Record<Difference["adds"], string> = {
  failures: "fails, with failures that are new since the run began",
  lines: "fails, as it did before the run but with other output",
  nothing: "fails, as it did before the run",
};

/** How a check that has failed compares with its try on the files as the run found them. */
export function howItFails(task: Task): string {
  const { onFoundFiles } = memoryOf(task);
  return HOW_IT_FAILS[
    differenceOf(asText(onFoundFiles?.output ?? ""), asText(ownResult(task.context)?.output ?? "")).adds
  ];
}

function accept(state: Run, task: Task, { tool, output }: EntryOf<"result">): Move {
  const accepted = `The check ${tool} ${howItFails(task)}, and a person accepted that.`;
  const log = `${accepted} The end of its output:\n${lastLines(asText(output), ACCEPTED_CHARS)}`;
  return handIn(state, task, { output: log, assumptions: [accepted] });
}

function askToAccept(state: Run, task: Task, result: EntryOf<"result">, before: Json): Move {
  const now = failureExcerpt(asText(result.output), QUOTED_CHARS);
  const reviewed = shortList(task.step.reviews ?? []);
  const text = (): string => {
    const difference = differenceOf(asText(before), asText(result.output));
    const hasNews = difference.adds !== "nothing";
    return paragraphs([
      `The check "${task.id}" (${result.tool}) fails, and it failed before this run too. The work of ${reviewed} has not mended it.`,
      occasionOf(task),
      hasNews && `On the files as the run found them:\n${failureExcerpt(asText(before), QUOTED_CHARS)}`,
      `Now:\n${now}`,
      // Last, where a terminal still shows it after two long outputs.
      difference.text,
      `Approve to go on with the check failing${hasNews ? ", what is new included" : ""}, or deny to fail the run.`,
    ]);
  };
  return consult(state, task, { topic: "check", text }, (reply) =>
    approves(reply)
      ? accept(state, task, result)
      : fail(task, "rework_limit", `"${task.id}" still does not accept ${reviewed}. ${denial(reply)}\n${now}`),
  );
}

function tryOnFoundFiles(state: Run, task: Task, args: Json): Draft[] {
  const call = { id: callId(state, 0), name: task.step.tool ?? "", arguments: JSON.stringify(args) };
  return [event("tool.requested", task, { call, onFoundFiles: true })];
}

/** A check that has failed sends work back, unless that cannot help. */
export function concludeFailedCheck(state: Run, task: Task, result: EntryOf<"result">, args: Json): Move {
  const { tool, output } = result;
  const found = triedOnFoundFiles(state, task, args);
  if (task.step.baseline && !found) return tryOnFoundFiles(state, task, args);
  if (failsAsAccepted(state, task, output)) return accept(state, task, result);
  const wasInVain = failedInVain(state, task);
  // Items that were singled out, and found nothing to change, may have been the wrong ones.
  const blamed = wasInVain ? reviewedTasks(task) : blamedTasks(state, task, asText(output));
  const isSpent = blamed.some((id) => (state.tasks.get(id)?.context.reworks ?? 0) >= state.teamOf(task).limits.reworks);
  if (found?.status === "failed" && (wasInVain || isSpent)) return askToAccept(state, task, result, found.output);
  const feedback = paragraphs([
    occasionOf(task),
    `The check ${tool} failed:\n${failedCheckText(task, asText(output))}`,
    found && foundFilesNote(found, output),
  ]);
  const tasks = [...new Set([...blamed, ...laterWriters(state, task)])];
  return handIn(state, task, { output, rework: { tasks, feedback, byPerson: false } });
}
