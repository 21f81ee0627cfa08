import type { Event } from "../../../schemas/types.ts";
import type { RunState, Task } from "../../core/index.ts";
import { isBuiltin, touchesWorkspace } from "../../core/toolset/builtins.ts";
import type { Step } from "../../workspaces/changes/index.ts";

const isIsolated = (state: RunState, task: Task | undefined): boolean =>
  task !== undefined && (state.roleOf(task)?.workspace === "isolated" || isIsolated(state, task.parent));

/** Says which calls and merges of the log may have changed files, and have no record. */
export function unrecorded(state: RunState, events: readonly Event[], steps: readonly Step[]): string[] {
  const known = new Set(steps.map(({ seq }) => seq));
  const asked = new Map<string | undefined, Event>();
  const names = new Set<string>();
  // A check's baseline runs in a copy, and so changes none of the run's files.
  const inCopies = new Set<string>();
  for (const event of events) {
    const { type, data, task = "" } = event;
    if (type === "task.landing") asked.set(task, event);
    if (type === "tool.requested" && data.onFoundFiles) inCopies.add(data.call.id);
    if (type === "tool.started" && !inCopies.has(data.call)) asked.set(data.call, event);
    const isCall = type === "tool.in_doubt" || (type === "tool.completed" && data.status === "ok");
    const start = isCall ? asked.get(data.call) : type === "task.completed" ? asked.get(task) : undefined;
    if (!start || known.has(start.seq)) continue;
    const actor = state.tasks.get(task);
    if (start.type !== "tool.started") {
      if (actor && state.roleOf(actor)?.workspace === "isolated") names.add(`the merge of "${task}"`);
      continue;
    }
    const { tool, effect } = start.data;
    if (effect !== "none" && (!isBuiltin(tool) || touchesWorkspace(tool)) && !isIsolated(state, actor)) names.add(tool);
  }
  return names.size > 0
    ? [`There is no record of what these did to the files, if anything: ${[...names].join(", ")}.`]
    : [];
}
