import { createActor, type StateValue } from "xstate";
import type { PlannedStep } from "../../../schemas/types.ts";
import type { AgentQuestion } from "./agent-question.ts";
import type { TaskContext } from "./context.ts";
import { deliver } from "./deliver.ts";
import type { Kind } from "./kind.ts";
import type { Entry } from "./ledger/entry.ts";
import type { Plan } from "./plan.ts";
import type { Result } from "./result.ts";
import { NO_USAGE, type Spending } from "./spending.ts";
import type { Behaviour, Machine, Tag, TaskActor } from "./task-chart.ts";
import type { TaskEvent } from "./updates.ts";

/** The children of one parent, or the run's own steps: what `limits.children` is counted over. */
export interface Siblings {
  readonly working: Set<Task>;
  readonly queued: Set<Task>;
}

export const newSiblings = (): Siblings => ({ working: new Set(), queued: new Set() });

interface Within {
  readonly plan?: Plan;
  readonly parent?: Task | undefined;
  readonly takesBack?: Entry;
}

type StateNode = Machine["root"];

const NO_BEHAVIOUR: Behaviour = {};

/** The innermost state that a value names. A task's chart has no parallel regions, so there is one. */
function innermost(node: StateNode, value: StateValue | undefined): StateNode {
  if (typeof value === "string") return node.states[value] ?? node;
  for (const key in value) return innermost(node.states[key] ?? node, value[key]);
  return node;
}

/** A task's actor, and its place in the run. */
export class Task {
  readonly id: string;
  step: PlannedStep;
  kind: Kind;
  /** A side turn belongs to no plan, and nor does a compensation. */
  readonly plan: Plan | undefined;
  /** The task that delegated to it or, for a side turn, that it answers for. */
  readonly parent: Task | undefined;
  /** The task whose step it does a part of, as an item does of a list. */
  readonly partOf: Task | undefined;
  /** The step whose child team it works in. Undefined in the run's own team. */
  readonly teamStep: Task | undefined;
  /** The call that it is to take back, if it is a compensation. */
  readonly takesBack: Entry | undefined;
  /** How far down from its team's own steps the work has been handed. */
  readonly depth: number;
  /** Whose conversation and results it works with, and who pays: itself or, for a side turn, its parent. */
  readonly actsFor: Task;

  needs: readonly Task[] = [];
  readonly dependents: Set<Task> = new Set();
  /** Those of invalidated conversations too. */
  readonly everyPlan: Plan[] = [];
  readonly children: Siblings = newSiblings();
  /** Open questions that it asked, or was asked. */
  readonly messages: Set<AgentQuestion> = new Set();
  /** The ids of its open questions to a person. */
  readonly questions: Set<string> = new Set();
  /** Kept after an invalidation. `result` is the one that counts. */
  lastResult: Result | undefined;
  /** For a step with a child team, all that the team has spent. */
  spending: Spending = NO_USAGE;
  /** Its `setup` cannot run until a person has answered the open question about the sandbox. */
  awaitsConsent = false;

  /** Such as `pending`, `thinking` or `completed`. A wait within a state does not change it. */
  state = "pending";
  context: TaskContext;
  #actor: TaskActor;
  #node: StateNode;

  constructor(kind: Kind, step: PlannedStep, within: Within, context?: TaskContext) {
    const { plan, parent, takesBack } = within;
    this.id = step.taskId;
    this.kind = kind;
    this.step = step;
    this.plan = plan;
    this.parent = parent;
    this.actsFor = (!plan && parent) || this;
    this.partOf = plan?.isOfParts ? parent : undefined;
    this.takesBack = takesBack;
    this.teamStep = plan?.isOfTeam ? parent : (parent ?? takesBack?.task)?.teamStep;
    this.depth = parent && !plan?.isOfTeam ? parent.depth + (this.partOf ? 0 : 1) : 0;
    this.#actor = createActor(kind.chart(), { input: context }).start();
    this.context = this.#actor.getSnapshot().context.task;
    this.#node = innermost(kind.chart().root, this.#actor.getSnapshot().value);
  }

  /** A step that has never started may be revised into another kind. It then stands where it stood. */
  revise(step: PlannedStep, kind: Kind): void {
    this.step = step;
    if (kind === this.kind) return;
    this.kind = kind;
    const { context } = createActor(kind.chart(), { input: this.context }).getSnapshot();
    const snapshot = kind.chart().resolveState({ value: this.state, context });
    this.#actor = createActor(kind.chart(), { input: this.context, snapshot }).start();
    this.context = context.task;
    this.#node = innermost(kind.chart().root, snapshot.value);
  }

  send(event: TaskEvent): void {
    const { value, context } = deliver(this.#actor, event, this.state);
    this.#node = innermost(this.kind.chart().root, value);
    const { path } = this.#node;
    this.state = (path[0] === "working" ? path[1] : path[0]) ?? "";
    this.context = context.task;
    this.awaitsConsent &&= this.is("waiting");
  }

  /** What its chart says of the state that it is in. */
  get now(): Behaviour {
    return this.#node.meta ?? NO_BEHAVIOUR;
  }

  is(tag: Tag): boolean {
    return this.#node.tags.includes(tag);
  }

  /** Whether a reply to this question of its own would still reach it. */
  awaits(question: string): boolean {
    return this.context.questions.some(({ id }) => id === question);
  }

  get result(): Result | undefined {
    return this.state === "completed" || this.keepsResult ? this.lastResult : undefined;
  }

  /** It is at work, and its result stands meanwhile. */
  get keepsResult(): boolean {
    return this.isRepeating || this.context.isOnlyTalking;
  }

  /** Its verdict is being made again, since files have changed. */
  get isRepeating(): boolean {
    return this.context.again !== undefined;
  }

  /** The role that it plays itself. */
  get role(): string | undefined {
    return this.kind.role?.(this.step);
  }

  /** The tool whose call is all its work. */
  get tool(): string | undefined {
    return this.kind.tool?.(this.step);
  }

  /** Itself or, for a compensation, the step whose call it takes back. */
  get onBehalfOf(): Task {
    return this.takesBack?.task ?? this;
  }

  /** The tool that takes its call back. */
  get compensation(): string | undefined {
    return this.kind.compensation?.(this.step);
  }

  /** The tasks that do its step's work for it, once they have been made. */
  get parts(): Task[] {
    return (this.kind.hasParts && this.everyPlan[0]?.steps) || [];
  }

  get isDelegated(): boolean {
    return this.plan?.context.mode === "single";
  }

  get isPassedOver(): boolean {
    return this.result?.passedOver !== undefined;
  }

  /** It has started at some time, or has been passed over, or its items have begun ahead of it. */
  get hasBegun(): boolean {
    return this.context.startedSeq > 0 || this.everyPlan.length > 0;
  }

  /** The plan in which the names in its step mean something. */
  get home(): Plan | undefined {
    return (this.partOf ?? this).plan;
  }

  /** The plans of its current conversation. */
  get plans(): Plan[] {
    return this.everyPlan.filter((plan) => !plan.isStale);
  }

  get isUnstarted(): boolean {
    return this.state === "pending" || this.state === "queued";
  }

  /** It ended without a result. */
  get isLost(): boolean {
    return this.state === "failed" || this.state === "skipped" || this.state === "cancelled";
  }

  get hasEnded(): boolean {
    return this.state === "completed" || this.isLost;
  }

  get isActive(): boolean {
    return !this.isUnstarted && !this.hasEnded;
  }

  get isAnswering(): boolean {
    return this.messages.size > 0 && [...this.messages].some((message) => message.sideTurn?.parent === this);
  }
}
