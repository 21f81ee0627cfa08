import type { Finding } from "../../../schemas/types.ts";
import { kept } from "../kept.ts";
import type { RunState } from "../run/run-state.ts";
import type { Task } from "../state/task.ts";
import { lineOf } from "../state/under-review.ts";
import type { Detector } from "./detector.ts";
import { hasEffect } from "./ended-call.ts";
import { type Version, Versions } from "./versions.ts";

/** The earlier version that `now` goes back to, from a different one. */
function broughtBack(before: readonly Version[], now: Version): Version | undefined {
  const last = before.at(-1);
  const alikeIn = (field: "files" | "whole"): Version | undefined =>
    last?.[field] === now[field] ? undefined : before.findLast((version) => version[field] === now[field]);
  return alikeIn("files") ?? alikeIn("whole");
}

/** A verdict on several tasks may be meant for one of the others. */
const isSingledOut = (state: RunState, task: Task): boolean => state.verdicts.get(task)?.rework?.tasks.length === 1;

const pingPong = ({ id }: Task, seqs: number[]): Finding => ({
  kind: "ping_pong",
  task: id,
  seqs,
  text: `${id} was sent back, and returned to a version that it had handed in before and then replaced.`,
  remedy: "Look for two demands that contradict each other, and say in the brief or to the reviewers which one holds.",
});

const ignoredFeedback = ({ id }: Task, seqs: number[]): Finding => ({
  kind: "ignored_feedback",
  task: id,
  seqs,
  text: `${id} was sent back, handed in the same work unchanged, and was turned down again.`,
  remedy:
    "Have the feedback say what to change, and see that the role has the tools for that. Or give it a stronger model.",
});

/** Rework that goes round in a circle, or nowhere. */
export const rework: Detector = (state) => {
  const work = new Map<Task, Versions>();
  const of = (task: Task): Versions => kept(work, task, () => new Versions());
  /** The latest verdict on each task alone. */
  const turnedDown = new Map<Task, number>();
  const found: Finding[] = [];
  const ignoring = new Map<Task, number[]>();

  function noteVerdict(task: Task, seq: number): void {
    const [before, now] = of(task).all.slice(-2);
    const earlier = turnedDown.get(task) ?? 0;
    if (before && now && before.whole === now.whole && before.seq < earlier && earlier < now.seq)
      kept(ignoring, task, (): number[] => []).push(before.seq, earlier, now.seq, seq);
    turnedDown.set(task, seq);
  }

  return {
    see(event, task, call) {
      const isChange = event.type === "workspace.changed";
      // An outside agent's own tools may do anything.
      const isDeed = event.type === "agent.acted" || event.type === "tool.in_doubt";
      if (isChange || isDeed || (call && hasEffect(call)))
        for (const each of lineOf(isDeed ? task : task.parent)) of(each).noteUnknown(event.seq);
      if (task.role === undefined) return;
      if (isChange && task.state === "landing") of(task).noteMerge(event, task.context.startedSeq);
      else if (isChange) of(task).noteChange(event.seq);
      else if (call && event.type === "tool.completed") of(task).noteCall(event, call);
      // With other inputs it is other work.
      else if (event.type === "task.invalidated") work.delete(task);
      else if (event.type === "task.sent_back" || event.type === "task.failed") {
        if (isSingledOut(state, task)) noteVerdict(task, event.seq);
      } else if (event.type === "task.completed" && !task.isRepeating) {
        const before = [...of(task).all];
        const earlier = broughtBack(before, of(task).add(event));
        const between = before.at(-1);
        if (earlier && between) found.push(pingPong(task, [earlier.seq, between.seq, event.seq]));
      }
    },
    findings: () => [...found, ...[...ignoring].map(([task, seqs]) => ignoredFeedback(task, seqs))],
  };
};
