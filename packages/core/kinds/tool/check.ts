import type { Draft, Json } from "../../../../schemas/types.ts";
import { failureExcerpt, lastLines } from "../../prompts/cutting.ts";
import { paragraphs } from "../../prompts/notes.ts";
import { failedCheckText } from "../../prompts/results.ts";
import type { RunState } from "../../run/run-state.ts";
import type { Memory } from "../../task/chart.ts";
import { NEW_TASK, type TaskContext } from "../../task/context.ts";
import { approves, consult, denial } from "../../task/people.ts";
import { event, type Move } from "../../task/rule.ts";
import { fail } from "../../task/stopping.ts";
import type { Task } from "../../task/task.ts";
import { callId } from "../../task/tool-call.ts";
import { type CallResult, type EntryOf, lastEntry } from "../../task/transcript.ts";
import { reviewedTasks } from "../../task/under-review.ts";
import { extendUpdate } from "../../task/updates.ts";
import { handIn } from "../../task/workspace.ts";
import { asText, shortList } from "../../text.ts";
import { blamedTasks } from "../../verdicts/blame.ts";
import { siteOf } from "../../verdicts/file-log.ts";

const QUOTED_CHARS = 4000;
/** With the words before it, others are shown it whole. */
const ACCEPTED_CHARS = 800;

/** It outlasts an invalidation, since each rework is one. */
interface CheckContext extends TaskContext {
  /** How its call ended on the files as the run found them. */
  readonly onFoundFiles: (CallResult & { readonly seq: number }) | undefined;
  /** When it last sent work back, or 0. */
  readonly failedSeq: number;
}

export const CHECK_MEMORY: Memory<CheckContext> = {
  initial: { ...NEW_TASK, onFoundFiles: undefined, failedSeq: 0 },
  update: extendUpdate<CheckContext>({
    "tool.completed": ({ isOnFoundFiles }, { seq, data: { status, output } }) =>
      isOnFoundFiles ? { onFoundFiles: { status, output, seq } } : {},
    "task.completed": (_, { seq, data }) => ({ failedSeq: data.rework ? seq : 0 }),
  }),
};

const memoryOf = ({ context }: Task): CheckContext => context as CheckContext;

/** How its call ended on the files that it is to judge. */
export const ownResult = (task: Task): EntryOf<"result"> | undefined =>
  lastEntry(task.context.transcript, "result", ({ seq, status }) =>
    task.context.isOnFoundFiles ? seq !== memoryOf(task).onFoundFiles?.seq && status !== "in_doubt" : true,
  );

/** It has sent work back, and no file has changed since. */
function failedInVain(state: RunState, task: Task): boolean {
  const { failedSeq } = memoryOf(task);
  return failedSeq > 0 && state.files.changedSeq(siteOf(state, task)) < failedSeq;
}

function foundFilesNote(task: Task): string | undefined {
  const found = task.step.baseline ? memoryOf(task).onFoundFiles : undefined;
  if (!found) return undefined;
  if (found.status === "ok") return "It passed on the files as the run found them, so the failure comes from this run.";
  const output = failureExcerpt(asText(found.output), QUOTED_CHARS);
  if (found.status !== "failed") return `It could not be tried on the files as the run found them: ${output}`;
  return paragraphs([
    `It failed on the files as the run found them too, before any change:\n${output}`,
    "Mend what is new, and what the request is about. If the rest is not yours, change nothing and say so: a person then decides.",
  ]);
}

function sendBack(state: RunState, task: Task, { tool, output }: EntryOf<"result">, tasks: string[]): Move {
  const { again } = task.context;
  const feedback = paragraphs([
    again !== undefined &&
      `The check ${tool} had passed, and was run again because files changed afterwards:\n${again}`,
    `The check ${tool} failed:\n${failedCheckText(task, asText(output))}`,
    foundFilesNote(task),
  ]);
  return handIn(state, task, { output, rework: { tasks, feedback, byPerson: false } });
}

function askToAccept(state: RunState, task: Task, { tool, output }: EntryOf<"result">, before: Json): Move {
  const now = failureExcerpt(asText(output), QUOTED_CHARS);
  const reviewed = shortList(task.step.reviews ?? []);
  const text = (): string =>
    paragraphs([
      `The check "${task.id}" (${tool}) fails, and it failed before this run too. The work of ${reviewed} has not mended it.`,
      `On the files as the run found them:\n${failureExcerpt(asText(before), QUOTED_CHARS)}`,
      `Now:\n${now}`,
      "Approve to go on with the check failing, or deny to fail the run.",
    ]);
  return consult(state, task, { topic: "check", text }, (reply) => {
    if (!approves(reply))
      return fail(task, "rework_limit", `"${task.id}" still does not accept ${reviewed}. ${denial(reply)}\n${now}`);
    const accepted = `The check ${tool} fails, as it did before the run, and a person accepted that.`;
    const log = `${accepted} The end of its output:\n${lastLines(asText(output), ACCEPTED_CHARS)}`;
    return handIn(state, task, { output: log, assumptions: [accepted] });
  });
}

function tryOnFoundFiles(state: RunState, task: Task, args: Json): Draft[] {
  const call = { id: callId(state, 0), name: task.step.tool ?? "", arguments: JSON.stringify(args) };
  return [event("tool.requested", task, { call, onFoundFiles: true })];
}

/** A check that has failed sends work back, unless that cannot help. */
export function concludeFailedCheck(state: RunState, task: Task, result: EntryOf<"result">, args: Json): Move {
  const found = memoryOf(task).onFoundFiles;
  if (task.step.baseline && !found) return tryOnFoundFiles(state, task, args);
  const wasInVain = failedInVain(state, task);
  // Items that were singled out, and found nothing to change, may have been the wrong ones.
  const tasks = wasInVain ? reviewedTasks(task) : blamedTasks(state, task, asText(result.output));
  const isSpent = tasks.some((id) => (state.tasks.get(id)?.context.reworks ?? 0) >= state.team.limits.reworks);
  const isOld = task.step.baseline && found?.status === "failed";
  return isOld && (wasInVain || isSpent)
    ? askToAccept(state, task, result, found.output)
    : sendBack(state, task, result, tasks);
}
