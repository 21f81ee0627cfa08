import { createActor } from "xstate";
import type { PlannedStep } from "../../../schemas/step.ts";
import { deliver } from "../deliver.ts";
import { type AgentActor, type AgentState, agentMachine } from "../kinds/agent/chart.ts";
import type { Plan } from "../plan/plan.ts";
import { NO_USAGE, type Spending } from "../run/spending.ts";
import type { Message } from "../state/message.ts";
import { type AgentContext, NEW_AGENT } from "./context.ts";
import type { Result } from "./result.ts";
import type { AgentEvent } from "./updates.ts";

/** The children of one parent, or the run's own steps: what `limits.children` is counted over. */
export interface Siblings {
  readonly working: Set<Task>;
  readonly queued: Set<Task>;
}

export const newSiblings = (): Siblings => ({ working: new Set(), queued: new Set() });

/** An agent actor, and its place in the run. */
export class Task {
  readonly id: string;
  step: PlannedStep;
  /** A side turn belongs to no plan. */
  readonly plan: Plan | undefined;
  /** The task that delegated to it or, for a side turn, that it answers for. */
  readonly parent: Task | undefined;
  readonly depth: number;
  /** For a side turn, the question that it answers. */
  readonly answers: Message | undefined;

  needs: readonly Task[] = [];
  readonly dependents: Set<Task> = new Set();
  /** Those of invalidated conversations too. */
  readonly everyPlan: Plan[] = [];
  readonly crew: Siblings = newSiblings();
  /** Open questions that it asked, or was asked. */
  readonly messages: Set<Message> = new Set();
  /** The ids of its open questions to a person. */
  readonly questions: Set<string> = new Set();
  /** Kept after an invalidation. `result` is the one that counts. */
  lastResult: Result | undefined;
  spending: Spending = NO_USAGE;
  /** Its `setup` cannot run until a person has answered the open question about the sandbox. */
  awaitsConsent = false;

  state: AgentState = "pending";
  context: AgentContext;
  readonly #actor: AgentActor;

  private constructor(step: PlannedStep, context: AgentContext, plan?: Plan, parent?: Task, answers?: Message) {
    this.id = step.taskId;
    this.step = step;
    this.plan = plan;
    this.parent = parent;
    this.depth = parent ? parent.depth + 1 : 0;
    this.answers = answers;
    this.context = context;
    this.#actor = createActor(agentMachine, { input: context }).start();
  }

  static ofStep(step: PlannedStep, plan: Plan): Task {
    return new Task(step, NEW_AGENT, plan, plan.owner);
  }

  static ofSideTurn(id: string, addressee: Task, message: Message, context: AgentContext): Task {
    return new Task({ ...addressee.step, taskId: id }, context, undefined, addressee, message);
  }

  send(event: AgentEvent): void {
    const { value, context } = deliver(this.#actor, event);
    this.state = value;
    this.context = context.agent;
    this.awaitsConsent &&= value === "waiting";
  }

  /** Whether a reply to this question of its own would still reach it. */
  awaits(question: string): boolean {
    return this.context.questions.some(({ id }) => id === question);
  }

  get result(): Result | undefined {
    return this.state === "completed" ? this.lastResult : undefined;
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

  /** Something is under way that will move it on, with no help from another task of the run or from a person. */
  get isBusy(): boolean {
    if (this.state === "waiting") return this.context.waitingFor === "workspace" && !this.awaitsConsent;
    return this.isActive && (this.state !== "ready" || !this.isAnswering);
  }

  get isAnswering(): boolean {
    return this.messages.size > 0 && [...this.messages].some((message) => message.sideTurn?.parent === this);
  }
}
