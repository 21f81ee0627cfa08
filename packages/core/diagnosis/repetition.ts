import type { Event, EventType, Finding } from "../../../schemas/types.ts";
import { kept } from "../kept.ts";
import { isolationOf } from "../state/place.ts";
import type { Task } from "../state/task.ts";
import type { Detector } from "./detector.ts";
import { type EndedCall, hasEffect, showCall } from "./ended-call.ts";

const MIN_TIMES = 3;

/** After one of these, an agent has a reason to look again. */
const NEWS: ReadonlySet<EventType> = new Set([
  "workspace.changed",
  "context.compacted",
  "person.replied",
  "playbook.step_done",
  "plan.continued",
  "agent.acted",
]);

const isNews = (event: Event): boolean =>
  event.type === "task.noted" ? event.data.about !== "no_progress" : NEWS.has(event.type);

/** Calls between which the agent learned nothing and changed nothing. */
interface Stretch {
  /** By what was asked, one for each turn. */
  readonly calls: Map<string, EndedCall[]>;
  wasPolling: boolean;
}

interface Attempt {
  readonly task: Task;
  /** By what was asked, the latest result. */
  readonly results: Map<string, string>;
  /** By what was asked, the long stretches that another result would show to have been a wait. */
  readonly mayBePolling: Map<string, Stretch[]>;
  readonly long: Stretch[];
  stretch: Stretch;
}

const newStretch = (): Stretch => ({ calls: new Map(), wasPolling: false });

function mostRepeated({ calls }: Stretch): EndedCall[] {
  let most: EndedCall[] = [];
  for (const same of calls.values()) if (same.length > most.length) most = same;
  return most;
}

function endStretch(attempt: Attempt): void {
  const { stretch, mayBePolling } = attempt;
  attempt.stretch = newStretch();
  if (mostRepeated(stretch).length < MIN_TIMES) return;
  attempt.long.push(stretch);
  for (const asked of stretch.calls.keys()) kept(mayBePolling, asked, (): Stretch[] => []).push(stretch);
}

function noteCall(attempt: Attempt, call: EndedCall): void {
  if (attempt.results.get(call.asked) !== call.got) {
    endStretch(attempt);
    // The whole stretch is excused, since the pauses between polls are calls too.
    for (const stretch of attempt.mayBePolling.get(call.asked) ?? []) stretch.wasPolling = true;
    attempt.mayBePolling.delete(call.asked);
    attempt.results.set(call.asked, call.got);
  }
  const same = kept(attempt.stretch.calls, call.asked, (): EndedCall[] => []);
  if (same.at(-1)?.turn !== call.turn) same.push(call);
}

function findingOf(task: Task, stretch: Stretch): Finding[] {
  const calls = mostRepeated(stretch);
  const [first] = calls;
  if (!first || stretch.wasPolling) return [];
  return [
    {
      kind: "repetition",
      task: task.id,
      seqs: calls.map(({ seq }) => seq),
      text: `${task.id} made the same call ${calls.length} times, with the same result and nothing new between: ${showCall(first)}`,
      remedy:
        first.status === "ok"
          ? "Say in the role's instructions what to do with this result, and when to stop. If it has to wait, give it a tool that waits."
          : "Mend what makes the call fail, or have the tool's error say what to do instead.",
    },
  ];
}

export const repetition: Detector = (state) => {
  /** By the seq that started each. */
  const attempts = new Map<number, Attempt>();
  const begin = (task: Task): Attempt => ({
    task,
    results: new Map(),
    mayBePolling: new Map(),
    long: [],
    stretch: newStretch(),
  });
  return {
    see(event, task, call) {
      if (task.role === undefined || !(call || isNews(event))) return;
      const attempt = kept(attempts, task.context.startedSeq, () => begin(task));
      // What a command does in a worktree is recorded only with the merge.
      const mayHaveWritten = call?.status === "ok" && hasEffect(call) && isolationOf(state, task).length > 0;
      if (call && !mayHaveWritten) return noteCall(attempt, call);
      endStretch(attempt);
      // Another result is now its own doing, and nothing that it waited for.
      if (event.type === "workspace.changed") attempt.mayBePolling.clear();
    },
    findings: () =>
      [...attempts].flatMap(([startedSeq, attempt]) => {
        const { task } = attempt;
        // Until an attempt is over, a loop cannot be told from a wait.
        if (!state.hasEnded && task.isActive && task.context.startedSeq === startedSeq) return [];
        endStretch(attempt);
        return attempt.long.flatMap((stretch) => findingOf(task, stretch));
      }),
  };
};
