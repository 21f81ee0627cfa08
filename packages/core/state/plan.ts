import { createActor } from "xstate";
import type { Event } from "../../../schemas/types.ts";
import { deliver } from "./deliver.ts";
import { type PlanActor, type PlanContext, type PlanState, planMachine } from "./plan-chart.ts";
import type { Siblings, Task } from "./task.ts";

/** A plan actor, and its tasks. */
export class Plan {
  readonly id: string;
  readonly startedAt: string;
  /** Undefined for the run's own plan. */
  readonly owner: Task | undefined;
  readonly siblings: Siblings;
  /** By task id, with the steps that a revision dropped. */
  readonly tasks: Map<string, Task> = new Map();
  readonly unfinished: Set<Task> = new Set();
  /** Queued or active. */
  readonly underWay: Set<Task> = new Set();
  readonly lost: Set<Task> = new Set();
  /** A list's items in the order in which they got their results, for the steps that take them as they come. */
  readonly deliveries: Task[] = [];
  /** One of those results no longer stands, or the list has been made anew. */
  hasTakenBack = false;
  /** How many of its early items have each content. */
  readonly repeats: Map<string, number> = new Map();

  state: PlanState = "running";
  context: PlanContext;
  readonly #actor: PlanActor;
  readonly #generation: number | undefined;

  constructor(started: Event<"plan.started">, owner: Task | undefined, siblings: Siblings) {
    this.id = started.data.plan;
    this.startedAt = started.at;
    this.owner = owner;
    this.siblings = siblings;
    this.#generation = owner?.context.generation;
    this.#actor = createActor(planMachine, { input: started }).start();
    this.context = this.#actor.getSnapshot().context;
  }

  send(event: Event): void {
    const { value, context } = deliver(this.#actor, event, this.state);
    this.state = value;
    this.context = context;
  }

  taskOf(stepId: string): Task | undefined {
    const step = this.context.steps.get(stepId);
    return step && this.tasks.get(step.taskId);
  }

  /** The tasks of its present steps, in the order written. */
  get steps(): Task[] {
    return [...this.context.steps.keys()].flatMap((id) => this.taskOf(id) ?? []);
  }

  includes(task: Task): boolean {
    return this.taskOf(task.step.id) === task;
  }

  lostNeedOf(task: Task): Task | undefined {
    // An item's needs are its owner's too, and it stops with its owner.
    if (task.partOf) return undefined;
    if (!task.isDelegated) return this.lost.size === 0 ? undefined : task.needs.find((need) => need.isLost);
    // Its owner waits for it, and so cannot start the next wave of another plan.
    return task.needs.find((need) => need.isLost || (!need.result && need.plan?.state === "paused"));
  }

  /** Its tasks each do a part of its owner's step. */
  get isOfParts(): boolean {
    return this.owner?.kind.hasParts ?? false;
  }

  /** It lasts as long as its owner, through rework too. */
  get isKept(): boolean {
    return this.owner?.kind.keepsPlan ?? false;
  }

  /** Its steps are those of a child team. */
  get isOfTeam(): boolean {
    return this.context.mode === "team";
  }

  /** Whether its steps were written in its owner's present attempt. */
  get isListed(): boolean {
    return this.context.listedSeq > (this.owner?.context.startedSeq ?? 0);
  }

  /** Its items are at work though its list is not whole, and more may join them. */
  get isEarly(): boolean {
    return this.context.earlySeq !== undefined && !this.isAbandoned;
  }

  /** It was made in a conversation that has been invalidated since, or under one. */
  get isStale(): boolean {
    // Items outlast their list, which is how an unchanged one keeps its result.
    const isOutlived = !this.isKept && this.owner?.context.generation !== this.#generation;
    return isOutlived || (this.owner?.plan?.isStale ?? false);
  }

  /** Nobody will hear of its results any more. */
  get isAbandoned(): boolean {
    const { owner } = this;
    if (!owner) return false;
    if (this.isStale || this.state === "ended") return true;
    // Between waves it outlasts its owner's failure, so that the owner can continue it after `resume`.
    return this.state === "paused"
      ? owner.hasEnded && owner.state !== "failed"
      : !owner.context.plans.includes(this.id);
  }
}
