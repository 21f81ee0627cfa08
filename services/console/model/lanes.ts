import type { Doing } from "../../../packages/core/debugging/activity.ts";
import type { Task } from "../../../packages/core/index.ts";
import type { Event, EventType } from "../../../schemas/types.ts";
import { aboveOf, isFolded, rowIdOf } from "./folding.ts";
import type { History, Span } from "./history.ts";
import { isSetback, type Setback } from "./setbacks.ts";
import type { TimeScale } from "./time-scale.ts";

/** Of the whole width. Narrower spans could not be seen, and a long run has thousands. */
const MIN_BAR = 0.004;
const ENDS_OF_WORK: readonly EventType[] = ["task.completed", "task.passed_over", "task.failed", "task.cancelled"];

export interface Bar {
  readonly seq: number;
  readonly doing: Doing;
  readonly label: string;
  readonly durationMs: number;
  readonly from: number;
  readonly to: number;
  /** It belongs to an attempt that was later sent back or invalidated. */
  readonly isRedone: boolean;
}

/** One event that let a task go on: the last result that it needed, or the last child that it waited for. */
export interface Handover {
  readonly seq: number;
  readonly from: string;
  readonly at: number;
}

export interface Lane {
  readonly task: Task;
  readonly bars: readonly Bar[];
  readonly setbacks: readonly Setback[];
  readonly handovers: readonly Handover[];
}

/** Each task, followed by those that it delegated to, its answers to questions and its compensations. A folded list stands alone. */
export function inTreeOrder({ state }: History, within?: string): Task[] {
  const children = new Map<Task | undefined, Task[]>();
  for (const task of state.tasks.values()) {
    const siblings = children.get(aboveOf(task)) ?? [];
    siblings.push(task);
    children.set(aboveOf(task), siblings);
  }
  const below = (parent?: Task): Task[] =>
    children.get(parent)?.flatMap((task) => (isFolded(task) ? [task] : [task, ...below(task)])) ?? [];
  return below(state.tasks.get(within ?? ""));
}

/** How far in its name stands. */
export function indentOf(task: Task, within: string | undefined): number {
  if (task.takesBack) return indentOf(task.takesBack.task, within) + 1;
  const { depth, teamStep } = task;
  return teamStep && teamStep.id !== within ? depth + indentOf(teamStep, within) + 1 : depth;
}

/** When any item of a list was at work. Spans that overlap, or nearly, become one. */
function spansOfItems(history: History, task: Task, scale: TimeScale, endMs: number): Span[] {
  const items = [...(task.everyPlan[0]?.tasks.keys() ?? [])];
  const spans = items.flatMap((id) => history.of(id).spans).filter(({ doing }) => doing !== "waiting");
  const merged: (Span & { toMs: number })[] = [];
  for (const { seq, doing, fromMs, toMs = endMs } of spans.sort((a, b) => a.fromMs - b.fromMs)) {
    const last = merged.at(-1);
    if (last && scale.place(fromMs) - scale.place(last.toMs) < MIN_BAR) last.toMs = Math.max(last.toMs, toMs);
    else merged.push({ seq, doing, label: "Its items", fromMs, toMs });
  }
  return merged;
}

function barsOf(history: History, task: Task, scale: TimeScale, endMs: number, redoneBefore: number): Bar[] {
  const bars: Bar[] = [];
  const spans = isFolded(task) ? spansOfItems(history, task, scale, endMs) : history.of(task.id).spans;
  for (const { seq, doing, label, fromMs, toMs = endMs } of spans) {
    const bar = { seq, doing, label, durationMs: toMs - fromMs, isRedone: seq < redoneBefore };
    const from = scale.place(fromMs);
    const to = scale.place(toMs);
    const last = bars.at(-1);
    if (last && last.to === from && last.to - last.from < MIN_BAR && last.isRedone === bar.isRedone) {
      const longer = bar.durationMs > last.durationMs ? bar : last;
      bars[bars.length - 1] = { ...longer, durationMs: last.durationMs + bar.durationMs, from: last.from, to };
    } else {
      bars.push({ ...bar, from, to });
    }
  }
  return bars;
}

function sourceOf(history: History, task: Task, event: Event): string | undefined {
  const { state, events } = history;
  switch (event.type) {
    case "task.started": {
      const latest = Object.values(event.data.basis).reduce((a, b) => Math.max(a, b), 0);
      // An attempt that only takes up feedback has waited for no result.
      const earlier = history
        .of(task.id)
        .events.findLast(({ type, seq }) => type === "task.started" && seq < event.seq);
      return earlier && earlier.seq > latest ? undefined : (events[latest - 1]?.task ?? task.parent?.id);
    }
    case "task.sent_back":
      return event.data.by;
    case "message.delivered":
      return state.messages.get(event.data.message)?.asker.id;
    case "message.answered":
      return event.task === task.id ? state.messages.get(event.data.message)?.sideTurn?.id : undefined;
    case "plan.ended": {
      // From the events, since a child may have been sent back since. One that was skipped held nobody up.
      const isEnd = ({ type, seq }: Event): boolean => seq < event.seq && ENDS_OF_WORK.includes(type);
      const children = [...(state.plans.get(event.data.plan)?.tasks.values() ?? [])];
      const ends = children.flatMap(({ id }) => history.of(id).events.findLast(isEnd) ?? []);
      return ends.toSorted((a, b) => b.seq - a.seq)[0]?.task;
    }
    default:
      return undefined;
  }
}

export function laneOf(history: History, task: Task, scale: TimeScale, endMs: number, within?: string): Lane {
  const { events } = history.of(task.id);
  const setbacks = events.filter(isSetback);
  const handovers = events.flatMap((event) => {
    const from = rowIdOf(history.state, sourceOf(history, task, event), within);
    return from === undefined || from === task.id
      ? []
      : [{ seq: event.seq, from, at: scale.place(Date.parse(event.at)) }];
  });
  return { task, setbacks, handovers, bars: barsOf(history, task, scale, endMs, setbacks.at(-1)?.seq ?? 0) };
}
