import type { Event, EventType } from "../../../schemas/types.ts";
import { RunState } from "../run/run-state.ts";
import type { Task } from "../state/task.ts";
import { takesTurns } from "./activity.ts";
import { describeEvent } from "./describe-event.ts";
import { brief } from "./wording.ts";

/** A wait for the workspace that is shorter, and that no task of the run explains, is the time it takes to get it. */
const NOTABLE_WAIT_MS = 2000;

const SETBACKS: readonly EventType[] = [
  "task.sent_back",
  "task.invalidated",
  "task.failed",
  "task.skipped",
  "task.cancelled",
];
const TROUBLES: readonly EventType[] = [
  "model.failed",
  "model.awaited",
  "tool.completed",
  "tool.in_doubt",
  "task.noted",
];

/** An event that is worth telling, in plain words. */
export interface Link {
  readonly seq: number;
  readonly at: string;
  readonly type: EventType;
  readonly task?: string;
  readonly text: string;
  /** The seqs of the earlier links that led to it. */
  readonly because: readonly number[];
}

const between = (earlier: Event, later: Event): string =>
  `${(Math.max(0, Date.parse(later.at) - Date.parse(earlier.at)) / 1000).toFixed(1)}s`;

/** Without its subject, if that is a task. Undefined for ordinary work. */
function sentenceOf(event: Event, state: RunState): string | undefined {
  const description = describeEvent(event, state);
  if (!description?.explains) return undefined;
  const { what, isPassive, detail } = description;
  // A reviewer's feedback is in the link before, which tells of its verdict.
  const isRepeat = event.type === "task.sent_back" && event.data.by !== undefined;
  return `${isPassive ? "was " : ""}${what}${detail && !isRepeat ? `: ${brief(detail)}` : "."}`;
}

/** Replays a log, and keeps for each turn of events what led to it. */
export class Causes {
  readonly state: RunState;
  readonly links: Map<number, Link> = new Map();
  /** The links that concern each task, and under undefined those about the run. */
  readonly #stories: Map<string | undefined, Link[]> = new Map();
  readonly #lastEvents: Map<string, Event> = new Map();
  /** By the task that it sent back. */
  readonly #verdicts: Map<string, number> = new Map();
  readonly #waitsForWorkspace: Map<string, Event> = new Map();
  #lastHolder: Task | undefined;

  constructor(events: readonly Event[]) {
    this.state = RunState.from(events.slice(0, 1));
    for (const event of events.slice(1)) {
      this.state.apply(event);
      const task = this.state.tasks.get(event.task ?? "");
      if (task) this.#noteOfTask(task, event);
      else this.#noteOfRun(event);
    }
  }

  storyOf(task: string | undefined): readonly Link[] {
    return this.#stories.get(task) ?? [];
  }

  #add({ seq, at, type, task }: Event, text: string, because: number[], others: Iterable<Task> = []): void {
    const link = { seq, at, type, ...(task !== undefined && { task }), text, because };
    this.links.set(seq, link);
    for (const id of [task, ...[...others].map((other) => other.id)]) {
      const story = this.#stories.get(id) ?? [];
      this.#stories.set(id, story);
      story.push(link);
    }
  }

  #latest(task: string | undefined, types: readonly EventType[], after = 0): number[] {
    // A task's story also has what its compensations did.
    const link = this.storyOf(task).findLast((each) => types.includes(each.type) && (each.task ?? task) === task);
    return link && link.seq > after ? [link.seq] : [];
  }

  #noteOfRun(event: Event): void {
    const text = sentenceOf(event, this.state);
    if (text === undefined) return;
    const isStillOpen = (task: Task): boolean => {
      if (event.type === "run.sent") return !task.hasEnded && task.kind.dataName?.(task.step) === event.data.name;
      // It had nothing in flight.
      if (event.type === "run.recovered" && task.kind.onlyWaits) return false;
      return event.type === "run.failed" || event.type === "run.failing" ? !task.hasEnded : task.isActive;
    };
    this.#add(event, text, [], [...this.state.tasks.values()].filter(isStillOpen));
  }

  #noteOfTask(task: Task, event: Event): void {
    if (event.type === "task.waiting" && event.data.for === "workspace") this.#waitsForWorkspace.set(task.id, event);
    if (event.type === "task.completed")
      for (const id of event.data.rework?.tasks ?? []) this.#verdicts.set(id, event.seq);
    const text = event.type === "workspace.acquired" ? this.#acquire(task, event) : sentenceOf(event, this.state);
    const concerned = task.takesBack ? [task.takesBack.task] : [];
    if (text !== undefined) this.#add(event, `${task.id} ${text}`, this.#causesOf(task, event), concerned);
    this.#lastEvents.set(task.id, event);
  }

  #acquire(task: Task, event: Event): string | undefined {
    const wait = this.#waitsForWorkspace.get(task.id);
    const holder = this.#lastHolder;
    if (!wait || !takesTurns(this.state, task)) return undefined;
    this.#lastHolder = task;
    const waited = `waited ${between(wait, event)} for its turn on the workspace`;
    const letGoSeq = holder && holder !== task ? (this.#lastEvents.get(holder.id)?.seq ?? 0) : 0;
    if (letGoSeq > wait.seq) return `${waited}, which ${holder?.id} had last.`;
    return Date.parse(event.at) - Date.parse(wait.at) < NOTABLE_WAIT_MS
      ? undefined
      : `${waited}, which no task of this run had.`;
  }

  #causesOf(task: Task, { type, data }: Event): number[] {
    const [startedSeq = 0] = this.#latest(task.id, ["task.started"]);
    const verdict = [this.#verdicts.get(task.id) ?? []].flat();
    switch (type) {
      case "task.passed_over":
      case "task.started": {
        const lastNeed = Object.values(data.basis).reduce((latest, seq) => Math.max(latest, seq), 0);
        const again = this.#latest(task.id, [...SETBACKS, "task.reopened"], startedSeq);
        return lastNeed > (again[0] ?? 0) ? [...again, lastNeed] : again;
      }
      case "task.sent_back":
        return data.by ? verdict : [];
      case "task.invalidated":
        return this.#latest(data.because, SETBACKS);
      case "task.failed": {
        if (data.feedback !== undefined) return verdict;
        const children = task.plans.flatMap((plan) => [...plan.lost]);
        const lost = children.flatMap(({ id }) => this.#latest(id, ["task.failed"], startedSeq));
        return [...this.#latest(task.id, TROUBLES, startedSeq), ...lost];
      }
      case "task.skipped":
      case "task.cancelled":
        if (type === "task.skipped" && data.because) return this.#latest(data.because, SETBACKS);
        if (this.state.phase === "cancelling") return this.#latest(undefined, ["run.cancelling"]);
        return task.parent ? this.#latest(task.parent.id, [...SETBACKS, "plan.stopped", "plan.revised"]) : [];
      case "compensation.started":
        if (this.state.isEnding) return this.#latest(undefined, ["run.failing", "run.cancelling"]);
        return this.#latest(task.takesBack?.task.id, SETBACKS);
      case "task.reopened":
        return this.#latest(undefined, ["run.resumed"], this.#lastEvents.get(task.id)?.seq);
      default:
        return [];
    }
  }
}
