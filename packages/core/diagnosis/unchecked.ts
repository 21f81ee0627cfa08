import { own } from "../../../schemas/json.ts";
import type { Event, Finding } from "../../../schemas/types.ts";
import { kept } from "../kept.ts";
import type { RunState } from "../run/run-state.ts";
import type { Task } from "../state/task.ts";
import { lineOf } from "../state/under-review.ts";
import { referencesOf } from "../team/references.ts";
import { shortList } from "../text.ts";
import { isBuiltin } from "../toolset/builtins.ts";
import type { Detector } from "./detector.ts";
import type { EndedCall } from "./ended-call.ts";

type Change = Event<"workspace.changed">;

interface Success {
  readonly seq: number;
  readonly task: Task;
  readonly tool: string;
  readonly identity: string;
}

/** `bash` is a check only with a check's own command. */
const identityOf = ({ name, asked }: EndedCall): string => (isBuiltin(name) ? asked : name);

/** A command that follows a writer, changes nothing and hands nothing on is there to pass or fail. */
const onlyTries = (state: RunState, task: Task, call: EndedCall, writers: ReadonlySet<Task>): boolean =>
  own(state.teamOf(task).tools, call.name)?.kind === "command" &&
  call.effect !== "once" &&
  !writers.has(task) &&
  task.needs.some((need) => writers.has(need)) &&
  ![...task.dependents].some(({ step }) => referencesOf(step).some(({ from }) => from === task.step.id));

const isOnlyMarkdown = ({ data: { paths, count } }: Change): boolean =>
  paths.length === count && paths.every((path) => /\.md$/i.test(path));

const findingOf = (task: string, changes: readonly Change[], check: Success): Finding => ({
  kind: "unchecked",
  task,
  seqs: [check.seq, ...changes.map(({ seq }) => seq)],
  text: `${task} changed files after ${check.tool} last passed: ${shortList(changes.flatMap(({ data }) => data.paths))}`,
  remedy: `Run ${check.tool} on the files as they are now. In the team, put a check after the last step that writes.`,
});

export const unchecked: Detector = (state) => {
  const checks = new Set<string>();
  /** Of any tool, since it counts when an agent runs a check by itself. */
  const successes: Success[] = [];
  const changes: { readonly event: Change; readonly mergedSince: number | undefined; readonly task: Task }[] = [];
  const writers = new Set<Task>();
  return {
    see(event, task, call) {
      if (call) {
        const identity = identityOf(call);
        if (task.tool !== undefined && (task.step.reviews?.length || onlyTries(state, task, call, writers)))
          checks.add(identity);
        if (call.status === "ok" && call.effect) successes.push({ seq: call.seq, task, tool: call.name, identity });
      } else if (event.type === "playbook.step_done") {
        const tool = task.context.calls.find(({ id }) => id === event.data.call)?.running?.tool;
        if (tool === undefined) return;
        checks.add(tool);
        successes.push({ seq: event.seq, task, tool, identity: tool });
      } else if (event.type === "workspace.changed" && event.data.count > 0) {
        writers.add(task);
        changes.push({ event, task, mergedSince: task.state === "landing" ? task.context.startedSeq : undefined });
      }
    },
    findings() {
      // Any other run may yet come to its check.
      const passed = state.phase === "completed" ? successes.filter(({ identity }) => checks.has(identity)) : [];
      const last = passed.at(-1);
      if (!last) return [];
      const passedWithin = new Map(passed.flatMap(({ task, seq }) => lineOf(task).map((each) => [each, seq] as const)));
      const checked = changes.map(({ event }) => event).filter(({ seq }) => seq < last.seq);
      const checksMarkdown = checked.length > 0 && checked.every(isOnlyMarkdown);
      const byTask = new Map<string, Change[]>();
      for (const { event, task, mergedSince } of changes) {
        // A merge comes after the checks that were run in its worktree.
        const wasChecked = mergedSince !== undefined && (passedWithin.get(task) ?? 0) > mergedSince;
        // Tests of code have nothing to say about the notes that are written after them.
        const isBeside = isOnlyMarkdown(event) && !checksMarkdown;
        if (event.seq > last.seq && !wasChecked && !isBeside) kept(byTask, task.id, (): Change[] => []).push(event);
      }
      return [...byTask].map(([task, late]) => findingOf(task, late, last));
    },
  };
};
