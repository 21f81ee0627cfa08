import type { Doing } from "../../../packages/core/debugging/activity.ts";
import { RunState, type Task } from "../../../packages/core/index.ts";
import type { Event } from "../../../schemas/types.ts";
import { shownActivity } from "./activity.ts";

/** A stretch of time in which a task did one thing. */
export interface Span {
  readonly doing: Doing;
  readonly label: string;
  readonly seq: number;
  readonly fromMs: number;
  toMs: number | undefined;
}

export interface Period {
  readonly fromMs: number;
  readonly toMs: number;
}

export interface TaskHistory {
  /** Its own, what a person told it, and the questions that it was asked with their outcomes. */
  readonly events: Event[];
  readonly spans: Span[];
}

const NOTHING_YET: TaskHistory = { events: [], spans: [] };
/** Shorter pauses are part of the work. */
export const MIN_IDLE_MS = 2000;

/** A run's log so far: the core's state at its end, and what that state forgets on the way there. */
export class History {
  readonly events: Event[];
  readonly state: RunState;
  /** When nothing worked: the run waited for a person, had ended, or had no process. */
  readonly idles: Period[] = [];
  /** The events that are marked on the replay slider. */
  readonly milestones: Event[] = [];
  readonly #tasks: Map<string, TaskHistory> = new Map();
  readonly #prompts: Map<number, () => string> = new Map();

  constructor(started: Event) {
    this.state = new RunState(started);
    this.events = [started];
  }

  of(task: string): TaskHistory {
    return this.#tasks.get(task) ?? NOTHING_YET;
  }

  /** What an agent was told at a `task.started` or a `playbook.step_started`. */
  promptAt(seq: number): string {
    return this.#prompts.get(seq)?.() ?? "";
  }

  add(event: Event): void {
    const { state } = this;
    const gap = { fromMs: Date.parse(state.updatedAt), toMs: Date.parse(event.at) };
    const hadNoProcess = event.type === "run.recovered" || event.type === "run.forked" || state.isDormant;
    const wasIdle = state.busy.size === 0 || hadNoProcess;
    if (hadNoProcess) this.#stopWork(gap.fromMs);
    state.apply(event);
    this.events.push(event);
    if (wasIdle && gap.toMs - gap.fromMs > MIN_IDLE_MS) this.idles.push(gap);
    if (event.type === "task.sent_back" || event.type === "task.failed" || event.type === "person.asked") {
      this.milestones.push(event);
    }
    for (const task of event.type.startsWith("run.") ? this.state.tasks.values() : this.state.tasksOf(event))
      this.#trace(task, event);
    this.#file(event);
  }

  #entry(task: string): TaskHistory {
    const known = this.#tasks.get(task) ?? { events: [], spans: [] };
    this.#tasks.set(task, known);
    return known;
  }

  /** Nothing is known to have worked after the last event of a process. */
  #stopWork(atMs: number): void {
    for (const task of this.state.busy) {
      const last = this.of(task.id).spans.at(-1);
      if (last?.doing === "model" || last?.doing === "tool") last.toMs ??= atMs;
    }
  }

  #trace(task: Task, { seq, at }: Event): void {
    const { spans } = this.#entry(task.id);
    const { doing, label } = shownActivity(this.state, task);
    const last = spans.at(-1);
    const atMs = Date.parse(at);
    if (last && last.toMs === undefined) {
      if (last.doing === doing && last.label === label) return;
      if (last.fromMs === atMs) spans.pop();
      else last.toMs = atMs;
    }
    if (doing) spans.push({ doing, label, seq, fromMs: atMs, toMs: undefined });
  }

  #file(event: Event): void {
    const task = this.state.tasks.get((event.type === "run.told" ? event.data.to : event.task) ?? "");
    if (!task) return;
    this.#entry(task.id).events.push(event);
    if (event.type === "message.delivered" || event.type === "message.answered") {
      const { addressee, sideTurn } = this.state.messages.get(event.data.message) ?? {};
      for (const other of [addressee, sideTurn]) if (other && other !== task) this.#entry(other.id).events.push(event);
    }
    const entry = task.context.transcript?.last;
    const told = entry?.seq === event.seq && task.kind.told?.(this.state, task, entry);
    if (told) this.#prompts.set(event.seq, told);
  }
}
