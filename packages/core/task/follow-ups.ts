import type { Draft } from "../../../schemas/types.ts";
import { isWriting } from "../state/file-log.ts";
import { event } from "../state/rule.ts";
import type { Run } from "../state/run.ts";
import type { Task } from "../state/task.ts";
import { withChildren } from "../state/under-review.ts";
import { unheardBy } from "../state/words.ts";
import { reopenAround } from "./reopening.ts";

// Whether a person's message was a question or a follow-up shows in what its agent then does.

/** Its result no longer stands, and the messages that it has been shown are added to the brief. */
function reopen(task: Task, isBehind = false): Draft[] {
  const reopened = task.keepsResult ? reopenAround(task, `A person had "${task.id}" go on`) : [];
  return [...reopened, event("task.followed_up", task, isBehind ? { isBehind } : {})];
}

/** What it has not been shown must not count as heard. */
const reopenAsItIs = (state: Run, task: Task): Draft[] => reopen(task, unheardBy(state, task).length > 0);

export const takeAsFollowUp = (state: Run, task: Task): Draft[] | undefined =>
  state.talk.shownTo(state, task).length > 0 ? reopenAsItIs(state, task) : undefined;

export function followUpIfChanged(state: Run, task: Task): Draft[] | undefined {
  const [first] = state.talk.shownTo(state, task);
  if (!first) return undefined;
  const changes = withChildren(task).flatMap((each) => state.files.byTask.get(each) ?? []);
  return changes.some(({ seq }) => seq > (first.heardSeq ?? 0)) ? reopenAsItIs(state, task) : undefined;
}

/** Work that is cut off never reports what it changed. */
export function followUpIfCutOff(state: Run, task: Task): Draft[] | undefined {
  if (state.talk.shownTo(state, task).length === 0) return undefined;
  return withChildren(task).some((each) => isWriting(state, each))
    ? reopenAsItIs(state, task)
    : followUpIfChanged(state, task);
}

/** What it is told while it only answers would otherwise count as heard, though its result stood. */
export function followUpIfTold(state: Run, task: Task): Draft[] {
  const [first] = task.context.isOnlyTalking ? state.talk.openFor(state, task) : [];
  const isTold = first && unheardBy(state, task).some(({ seq, isUndo }) => !isUndo && seq > first.seq);
  return isTold ? reopen(task) : [];
}
