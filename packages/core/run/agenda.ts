import type { Event, EventType } from "../../../schemas/types.ts";
import type { Entry } from "../state/ledger/entry.ts";
import type { Plan } from "../state/plan.ts";
import type { Task } from "../state/task.ts";
import { lineOf, withChildren } from "../state/under-review.ts";
import { earliestMs } from "../state/wait.ts";
import type { RunState } from "./run-state.ts";

/** After these, the tasks around the one concerned may have something to do. */
const TURNING_POINTS: ReadonlySet<EventType> = new Set([
  "task.completed",
  "task.answered",
  "task.followed_up",
  "task.failed",
  "task.sent_back",
  "task.invalidated",
  "task.skipped",
  "task.passed_over",
  "task.cancelled",
  "task.reopened",
  "task.dequeued",
]);

/** Where the rules still have to look. It keeps the cost of an event to the actors that the event can affect. */
export class Agenda {
  readonly toCheck: Set<Task> = new Set();
  readonly toAdvance: Set<Task> = new Set();
  readonly plans: Set<Plan> = new Set();
  readonly #state: RunState;
  #reservations: number;

  constructor(state: RunState) {
    this.#state = state;
    this.#reservations = state.reserved.size;
  }

  addEverything(): void {
    for (const task of this.#state.tasks.values()) this.#add(task);
    for (const plan of this.#state.plans.values()) this.plans.add(plan);
  }

  addDue(nowMs: number): void {
    for (const [task, waits] of this.#state.waits) if (earliestMs(waits) <= nowMs) this.toAdvance.add(task);
  }

  /** Call it once the event has been applied. */
  addAffectedBy(event: Event): void {
    const state = this.#state;
    // Replies are rare, and the one about the sandbox concerns every task.
    const isReply = event.type === "person.replied" || event.type === "person.released";
    // A task's event can bring a person's word too, as when a message becomes a follow-up.
    const bringsWord = state.words.at(-1)?.seq === event.seq;
    if (event.type.startsWith("run.") || isReply || bringsWord) {
      this.#reservations = state.reserved.size;
      this.addEverything();
      return;
    }
    // Any end of a call frees what it had set aside.
    if (state.reserved.size < this.#reservations) for (const waiting of state.overBudget) this.#add(waiting);
    this.#reservations = state.reserved.size;
    const task = state.tasks.get(event.task ?? "");
    if (task?.takesBack && task.hasEnded) this.#addAfterCompensation(task.takesBack);
    if (task) this.#addAround(task, TURNING_POINTS.has(event.type));
    if (TURNING_POINTS.has(event.type) && task) {
      for (const waiting of state.awaitingVerdicts) this.#add(waiting);
      // What has ended may be far above a task that is being repeated.
      for (const repeating of state.repeating) this.#add(repeating);
      // It may have been the last that could hear an amendment, which stops the calls that wait for approval.
      if (task.kind.canBeTold && state.words.length > 0)
        for (const question of state.questions.values()) this.#add(question.task);
    }
    if (event.type === "workspace.captured" || (event.type === "workspace.acquired" && "snapshot" in event.data))
      for (const busy of state.busy) if (busy.context.hasWorkspace) this.toAdvance.add(busy);
    if (event.type === "task.started") for (const plan of task?.everyPlan ?? []) this.#addPlan(plan);
    // It may have taken the key that a held call shared with the fork's original.
    if (event.type === "tool.started" && state.context.fork) for (const held of state.withHeldCall) this.#add(held);
    // New tasks may leave no room for a plan that a person is being asked about.
    if (event.type === "plan.started" || event.type === "plan.revised")
      for (const { topic, task: planner } of state.questions.values()) if (topic === "plan") this.#add(planner);
    if (event.type === "plan.revised" && event.data.early)
      for (const { taskId } of event.data.steps) this.#add(state.tasks.get(taskId));
    else if ("plan" in event.data) this.#addPlan(state.plans.get(event.data.plan));
    if (event.type === "message.asked" || event.type === "message.answered" || event.type === "message.undeliverable") {
      this.#add(state.messages.get(event.data.message)?.addressee);
    }
  }

  #add(task: Task | undefined): void {
    if (!task) return;
    this.toCheck.add(task);
    this.toAdvance.add(task);
  }

  /** A child team's work rests on its step's needs, even while that step has no result to lose. */
  #addDependent(task: Task): void {
    if (task.everyPlan[0]?.isOfTeam) for (const member of withChildren(task)) this.#add(member);
    else this.#add(task);
  }

  #addAfterCompensation({ task, tool, key }: Entry): void {
    this.#add(task);
    for (const twin of this.#state.ledger.underKey(tool, key)) this.#add(twin.task);
    for (const waiting of this.#state.awaitingCompensation) this.#add(waiting);
  }

  #addPlan(plan: Plan | undefined): void {
    if (!plan) return;
    this.plans.add(plan);
    for (const task of plan.tasks.values()) {
      this.#add(task);
      if (plan.state === "paused") for (const dependent of task.dependents) this.#add(dependent);
      if (plan.isStale) for (const inner of task.everyPlan) this.#addPlan(inner);
    }
  }

  #addAround(task: Task, isTurningPoint: boolean): void {
    this.#add(task);
    this.#add(task.actsFor);
    if (task.plan) {
      this.plans.add(task.plan);
      const [next] = task.plan.siblings.queued;
      this.#add(next);
    }
    // The plan of an agent above it may now only wait.
    for (let above = task.parent; above?.plan; above = above.parent) if (above.parent) this.plans.add(above.plan);
    // A change to the files makes a follow-up of a message to any agent above.
    if (this.#state.talk.open.size > 0) for (const above of lineOf(task)) this.#add(above);
    if (!isTurningPoint) return;
    if (task.plan?.isOfTeam) for (const next of task.plan.unfinished) if (next.state === "pending") this.#add(next);
    if (task.plan?.isKept && task.parent?.state === "completed") this.#add(task.parent);
    for (const dependent of task.dependents) this.#addDependent(dependent);
    // An eager step takes the item's result at once.
    for (const dependent of task.partOf?.dependents ?? []) if (dependent.kind.hasParts) this.#add(dependent);
    for (const plan of task.everyPlan) this.#addPlan(plan);
  }
}
