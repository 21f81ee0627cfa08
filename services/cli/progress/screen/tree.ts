import { activityOf, itemsText } from "../../../../packages/core/debugging/activity.ts";
import { describeCall } from "../../../../packages/core/debugging/describe-event.ts";
import { count, elapsed } from "../../../../packages/core/debugging/figures.ts";
import { childRunId, type RunState, type Task, taskStatus } from "../../../../packages/core/index.ts";
import { itemsOf, MAX_ITEMS_SHOWN } from "../../../../packages/core/projections/items.ts";
import type { TaskStatus } from "../../../../schemas/types.ts";
import { type Block, dim, green, plain, red, row, type Style, yellow } from "./blocks.ts";

const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
export const FRAME_MS = 100;
const MAX_NAME_CHARS = 36;

const LOOKS: Record<TaskStatus, { readonly mark: string; readonly paint: Style }> = {
  pending: { mark: "·", paint: dim },
  running: { mark: "", paint: plain },
  waiting: { mark: "…", paint: yellow },
  completed: { mark: "✓", paint: green },
  failed: { mark: "✗", paint: red },
  skipped: { mark: "-", paint: dim },
  cancelled: { mark: "-", paint: dim },
};

export interface TreeView {
  readonly nowMs: number;
  readonly maxRows: number;
}

/** With the counters that only a live view has. */
function activity(state: RunState, task: Task, status: TaskStatus, { nowMs }: TreeView): string {
  const { waitingFor, calls, retryAtMs, error } = task.context;
  if (status === "failed") return error?.code ?? status;
  if (state.isEnding && !state.mayMove(task)) return activityOf(state, task).label;
  const { label, waitsFor, retryAt } = activityOf(state, task);
  if (retryAt) {
    const leftMs = Date.parse(retryAt) - nowMs;
    return `waits for ${waitsFor}, next try ${leftMs > 0 ? `in ${elapsed(leftMs + 999)}` : "within 30s"}`;
  }
  if (waitsFor) return `waits for ${waitingFor === "children" ? "its team" : waitsFor}`;
  if (status !== "running") return label;
  if (task.is("thinking")) return "thinking";
  if (task.is("retrying")) return `tries again in ${elapsed(retryAtMs - nowMs + 999)}`;
  const call = calls.find(({ running, result }) => running && !result);
  return call ? describeCall(call) : "working";
}

function details(state: RunState, task: Task, status: TaskStatus, view: TreeView): string {
  const items = itemsText(state, task);
  if (items) return items;
  const { attempts, workedMs, workingSinceMs } = task.context;
  const time = status === "running" && elapsed(workedMs + view.nowMs - workingSinceMs);
  return [time, activity(state, task, status, view), childRunId(state, task), attempts > 1 && `attempt ${attempts}`]
    .filter(Boolean)
    .join(" · ");
}

const indentOf = ({ parent }: Task): string => (parent ? `${indentOf(parent)}  ` : "");

function nameOf(task: Task): string {
  const { id, kind, step } = task;
  const doer = kind.doer(step);
  return `${indentOf(task)}${id}${id.startsWith(doer) ? "" : ` (${doer})`}`;
}

const withDescendants = (task: Task): Task[] => [
  task,
  ...(itemsOf(task).length > MAX_ITEMS_SHOWN ? [] : task.plans).flatMap((plan) => plan.steps.flatMap(withDescendants)),
];

/** Where not all fit, those at work come first, parents before children, then the failed, then the latest to end. */
function mostTelling(tasks: readonly Task[], room: number): Task[] {
  const rank = (task: Task): number => (task.isActive ? 3 : task.state === "failed" ? 2 : task.hasEnded ? 1 : 0);
  const best = tasks.toSorted(
    (a, b) => rank(b) - rank(a) || a.depth - b.depth || b.context.startedSeq - a.context.startedSeq,
  );
  const kept = new Set(best.slice(0, Math.max(room, 0)));
  return tasks.filter((task) => kept.has(task));
}

/** A row for each task, children under their parent. */
export function treeRows(state: RunState, view: TreeView): Block[] {
  const all = state.root?.steps.flatMap(withDescendants) ?? [];
  if (state.compensation?.isActive) all.push(state.compensation);
  const shown = all.length <= view.maxRows ? all : mostTelling(all, view.maxRows - 1);
  const width = Math.min(
    MAX_NAME_CHARS,
    shown.reduce((widest, task) => Math.max(widest, nameOf(task).length), 0),
  );
  const spinner = SPINNER.charAt(Math.floor(view.nowMs / FRAME_MS) % SPINNER.length);
  const rows = shown.map((task): Block => {
    const status = taskStatus(state, task);
    const { mark, paint } = LOOKS[status];
    return row(`${mark || spinner} ${nameOf(task).padEnd(width)}  ${details(state, task, status, view)}`, paint);
  });
  const progress = `${all.filter((task) => task.hasEnded).length} of ${count(all.length, "task")} ended`;
  return shown.length < all.length ? [...rows, row(progress, dim)] : rows;
}
