import { createActor } from "xstate";
import type { EventType } from "../../../schemas/events.ts";
import { own } from "../../../schemas/json.ts";
import { damagedLog } from "../../../schemas/read-event.ts";
import type { Basis, Event, EventData, Media, PlannedStep, Role, Step, Team, Usage } from "../../../schemas/types.ts";
import { deliver } from "../deliver.ts";
import { openSideTurn } from "../kinds/answer/index.ts";
import { kindOf, STEP_KINDS } from "../kinds/index.ts";
import { openCallsFor } from "../ledger/briefed.ts";
import { Decisions } from "../ledger/decisions.ts";
import type { Entry } from "../ledger/entry.ts";
import { Ledger } from "../ledger/ledger.ts";
import { Plan } from "../plan/plan.ts";
import { itemOf } from "../plan/planned-steps.ts";
import type { AgentQuestion } from "../task/inbox.ts";
import type { StepKind } from "../task/kind.ts";
import { type Result, resultOf } from "../task/result.ts";
import { newSiblings, type Siblings, Task } from "../task/task.ts";
import type { TaskEvent } from "../task/updates.ts";
import { type Word, wordIn } from "../task/words.ts";
import { type Comparison, comparisonFor, endsAbsence } from "../verdicts/comparison.ts";
import { FileLog } from "../verdicts/file-log.ts";
import { type RunActor, type RunContext, type RunPhase, runMachine } from "./chart.ts";
import { type Notice, noteNotices } from "./chores.ts";
import { CommandIds } from "./command-ids.ts";
import { type Origin, originOf } from "./origin.ts";
import { addUsage, NO_USAGE, type Spending } from "./spending.ts";
import { TrialCalls } from "./trial.ts";

export type OpenQuestion = EventData<"person.asked"> & { readonly task: Task; readonly expiresAt: string | undefined };

/** After one of these, the crashes before it were not this run's doing, or are a person's to judge. */
const PROGRESS: ReadonlySet<EventType> = new Set([
  ...(["model.replied", "model.failed", "tool.completed", "tool.retrying", "task.equipped"] as const),
  ...(["task.completed", "playbook.step_done", "run.resumed", "run.forked"] as const),
]);

/** These do not set a fork going. */
const LEAVES_DORMANT: ReadonlySet<EventType> = new Set([
  ...(["run.team_changed", "task.continued", "tool.requested", "tool.held", "person.released"] as const),
  ...(["run.told", "run.undone", "run.redone", "run.recovered", "tool.in_doubt"] as const),
]);

const toggle = <Item>(set: Set<Item>, item: Item, isIn: boolean): unknown => (isIn ? set.add(item) : set.delete(item));

/**
 * The actors of one run. It hands each event to the actor that it is meant for, and keeps the indexes that let rules
 * work without scanning. Everything here follows from the events alone.
 */
export class RunState {
  readonly id: string;
  seq = 1;
  updatedAt: string;
  phase: RunPhase = "running";
  context: RunContext;
  spending: Spending = NO_USAGE;

  /** Side turns included. */
  readonly tasks: Map<string, Task> = new Map();
  readonly plans: Map<string, Plan> = new Map();
  root: Plan | undefined;
  /** What `limits.tasks` counts: every task but side turns. */
  taskCount = 0;
  readonly messages: Map<string, AgentQuestion> = new Map();
  readonly questions: Map<string, OpenQuestion> = new Map();
  /** Tasks that a review has sent back, until the log says what became of them. */
  readonly verdicts: Map<Task, Result> = new Map();
  readonly busy: Set<Task> = new Set();
  readonly overBudget: Set<Task> = new Set();
  readonly awaitingVerdicts: Set<Task> = new Set();
  /** The checks and reviews that are being made again. */
  readonly repeating: Set<Task> = new Set();
  /** Tool steps with `reviews`, and their items. */
  readonly checks: Set<Task> = new Set();
  readonly files: FileLog = new FileLog();
  /** Set until it has looked for what others changed while it was away. */
  comparison: Comparison | undefined;
  /** The busy tasks that wait for a model service. */
  readonly parked: Set<Task> = new Set();
  /** What the model calls in flight could spend, under `limits.reserve`. */
  readonly reserved: Map<Task, { readonly tokens: number; readonly cost: number }> = new Map();
  /** What people have said since the run began, in order. */
  readonly words: Word[] = [];
  /** Every undo and redo, in order. */
  readonly undos: Event<"run.undone" | "run.redone">[] = [];
  /** Every picture and PDF of the run, by id. */
  readonly media: Map<string, Media> = new Map();
  readonly ledger: Ledger = new Ledger();
  readonly decisions: Decisions = new Decisions();
  /** By the seq of a `task.started`, the calls that were open for its agent then. */
  readonly openAtStart: Map<number, readonly Entry[]> = new Map();
  /** How often in a row a service has died with a call of this run in flight, and no progress between. */
  crashes = 0;
  /** Whether its last process let go of it in good order. */
  isSuspended = false;
  /** Whether it has only just been taken over from a process that stopped in the middle of its work. */
  wasCutOff = false;
  readonly commands: CommandIds = new CommandIds();
  /** The first task to get the workspace takes the run's one snapshot. */
  hasHadWorkspace = false;
  /** It is a fork that nobody has set going. */
  isDormant = false;
  /** The runs whose first events a fork shares, oldest first. */
  origins: readonly Origin[] = [];

  /** Rules reach the kinds through here, since the kinds import the rules. */
  readonly kinds: readonly StepKind[] = STEP_KINDS;
  /** What was asked for before this was asked for by the run that it was forked from. */
  forkedSeq = 0;
  /** When it last failed with `unmet_requirements`, or 0. */
  unmetSeq = 0;
  /** It means something only while the run has ended. */
  endedAt = "";
  readonly trialCalls: TrialCalls = new TrialCalls();
  readonly notices: Map<string, Notice> = new Map();
  /** Those whose author is known. */
  readonly replies: Event<"person.replied">[] = [];
  readonly kindOf: (step: Step) => StepKind = (step) => kindOf(step, this.team);

  readonly #actor: RunActor;
  readonly #siblings: Siblings = newSiblings();
  readonly #results: Map<number, Result> = new Map();

  constructor(started: Event) {
    if (started.type !== "run.started" || started.seq !== 1) throw damagedLog("it does not begin with run.started");
    this.id = started.run;
    this.updatedAt = started.at;
    this.#actor = createActor(runMachine, { input: started }).start();
    this.context = this.#actor.getSnapshot().context;
    for (const { media } of started.data.attachments ?? []) if (media) this.media.set(media.id, media);
    if (started.data.command) this.commands.add(started.data.command);
  }

  static from(events: Iterable<Event>): RunState {
    let state: RunState | undefined;
    for (const event of events) {
      if (state) state.apply(event);
      else state = new RunState(event);
    }
    if (!state) throw damagedLog("it has no events");
    return state;
  }

  get team(): Team {
    return this.context.team;
  }

  get hasEnded(): boolean {
    return this.phase !== "running" && this.phase !== "cancelling";
  }

  /** The tasks of its plans, which are all but the side turns. */
  get steps(): Task[] {
    return [...this.tasks.values()].filter(({ plan }) => plan);
  }

  /** The tasks whose actors an event was sent to. */
  tasksOf(event: Event): Task[] {
    const isAnswer = event.type === "message.answered" || event.type === "message.undeliverable";
    const sideTurn = isAnswer ? this.messages.get(event.data.message)?.sideTurn : undefined;
    return [this.tasks.get(event.task ?? ""), sideTurn].filter((task) => task !== undefined);
  }

  get asksAboutSandbox(): boolean {
    return [...this.questions.values()].some(({ topic }) => topic === "unconfined");
  }

  /** With the model that the task is using now. */
  roleOf({ role: name, context }: Task): Role | undefined {
    const role = name === undefined ? undefined : own(this.team.roles, name);
    const spare =
      context.model === undefined ? undefined : role?.fallback?.find(({ model }) => model === context.model);
    return role && spare ? { ...role, ...spare } : role;
  }

  resultsOf(basis: Basis): Result[] {
    return Object.values(basis)
      .map((version) => this.#results.get(version))
      .filter((result) => result !== undefined);
  }

  apply(event: Event): void {
    if (event.run !== this.id) throw damagedLog(`event ${event.seq} belongs to run ${event.run}, not ${this.id}`);
    if (event.seq !== this.seq + 1) throw damagedLog(`in run ${this.id}, event ${event.seq} follows event ${this.seq}`);
    const task = this.tasks.get(event.task ?? "");
    const hadEnded = this.hasEnded;
    this.ledger.noteBefore(this, event, task);
    this.decisions.note(this, event, task);
    this.files.note(this, event, task);
    this.#route(event);
    this.ledger.noteAfter(this, event, task);
    if (event.type === "run.compared") this.comparison = undefined;
    else if (endsAbsence(event)) this.comparison = comparisonFor(this, event.seq);
    if (event.type === "task.started" && task && this.ledger.entries.size > 0)
      this.openAtStart.set(event.seq, openCallsFor(this, task));
    if (!this.context.trial) noteNotices(this.notices, this.team, event);
    else if (event.type === "tool.started") this.trialCalls.note(event, task);
    if (event.type === "person.replied" && event.by) this.replies.push(event);
    if (!hadEnded || event.type === "run.forked") this.endedAt = event.at;
    if (event.type === "run.failed" && event.data.error.code === "unmet_requirements") this.unmetSeq = event.seq;
    const word = wordIn(event);
    if (word) this.words.push(word);
    if (event.type === "workspace.acquired") this.hasHadWorkspace = true;
    if (PROGRESS.has(event.type)) this.crashes = 0;
    // A cancellation starts nothing, and no `resume` could end it.
    const isNewFork = event.type === "run.forked" && this.phase !== "cancelling";
    this.isDormant = isNewFork || (this.isDormant && LEAVES_DORMANT.has(event.type));
    this.isSuspended = event.type === "run.suspended" || (this.isSuspended && event.type === "run.notified");
    this.wasCutOff = event.type === "run.recovered" || (this.wasCutOff && event.type === "tool.in_doubt");
    if ("command" in event.data && event.data.command) this.commands.add(event.data.command);
    this.seq = event.seq;
    this.updatedAt = event.at;
  }

  #route(event: Event): unknown {
    switch (event.type) {
      case "run.forked":
        this.origins = [...this.origins, originOf(this)];
        this.forkedSeq = event.seq;
        return this.#sendToRun(event);
      case "run.team_changed":
        this.#sendToRun(event);
        for (const task of this.steps) if (!task.hasBegun) task.revise(task.step, this.kindOf(task.step));
        return undefined;
      case "run.started":
      case "run.cancelling":
      case "run.completed":
      case "run.failed":
      case "run.cancelled":
        return this.#sendToRun(event);
      case "run.resumed":
        // A run can end around its tasks, and the time since was no work of theirs.
        this.#recover({ ...event, type: "run.recovered", data: {}, lastAliveAt: this.updatedAt });
        return this.#sendToRun(event);
      case "run.suspended":
      case "run.compared":
      case "run.told":
      case "run.notified":
        return undefined;
      case "run.undone":
      case "run.redone":
        return this.undos.push(event);
      case "media.stored":
        return this.media.set(event.data.id, event.data);
      case "run.nudged":
        return event.data.retries && this.#sendToRun(event);
      case "model.requested": {
        const task = this.#send(event);
        return event.data.reserved && this.reserved.set(task, event.data.reserved);
      }
      case "run.recovered":
        if (event.data.crashed) this.crashes++;
        return this.#recover({ ...event, lastAliveAt: this.updatedAt });
      case "plan.started":
        return this.#startPlan(event);
      case "plan.revised":
        return this.#placeSteps(this.#sendToPlan(event), event.data.steps);
      case "plan.paused":
      case "plan.ended":
        return this.#sendToPlan(event);
      case "plan.continued":
      case "plan.stopped":
      case "plan.reopened":
        return this.#sendToPlan(event).owner && this.#send(event);
      case "task.completed":
      case "task.passed_over":
        return this.#complete(event);
      case "task.sent_back":
      case "task.failed":
      case "task.cancelled":
        return this.verdicts.delete(this.#send(event));
      case "model.replied":
        return this.#spend(this.#send(event), event.data.usage, 1);
      case "model.failed":
      case "agent.spent":
        return this.#spend(this.#send(event), event.data.usage, 0);
      case "model.discarded":
        return this.#spend(this.#find(this.tasks, event.task, event), event.data.usage, 0);
      case "workspace.set_up": {
        const task = this.#find(this.tasks, event.task, event);
        task.awaitsConsent = event.data.status === "held" && this.asksAboutSandbox;
        return this.#index(task);
      }
      case "message.asked":
        return this.#ask(event);
      case "message.delivered":
        return this.#openSideTurn(event);
      case "message.answered":
      case "message.undeliverable":
        return this.#closeMessage(event);
      case "person.asked": {
        const task = this.#send(event);
        task.questions.add(event.data.id);
        const { expiresMs } = event.data;
        const expiresAt =
          expiresMs === undefined ? undefined : new Date(Date.parse(event.at) + expiresMs).toISOString();
        return this.questions.set(event.data.id, { ...event.data, task, expiresAt });
      }
      case "person.replied":
      case "person.released":
        return this.#closeQuestion(event);
      default:
        return this.#send(event);
    }
  }

  #find<Item>(items: ReadonlyMap<string, Item>, id: string | undefined, { seq, type }: Event): Item {
    const item = items.get(id ?? "");
    if (!item) throw damagedLog(`event ${seq} (${type}) refers to ${JSON.stringify(id)}, which no earlier event made`);
    return item;
  }

  #sendToRun(event: Event): void {
    ({ value: this.phase, context: this.context } = deliver(this.#actor, event));
  }

  #sendToPlan(event: Event & { data: { plan: string } }): Plan {
    const plan = this.#find(this.plans, event.data.plan, event);
    plan.send(event);
    return plan;
  }

  #send(event: TaskEvent, task: Task = this.#find(this.tasks, event.task, event)): Task {
    task.send(event);
    this.#index(task);
    return task;
  }

  #index(task: Task): void {
    toggle(this.busy, task, task.isBusy);
    if (!task.is("thinking")) this.reserved.delete(task);
    toggle(this.parked, task, task.context.waitingFor === "model");
    toggle(this.overBudget, task, task.context.waitingFor === "budget");
    toggle(this.awaitingVerdicts, task, task.context.waitingFor === "checks");
    toggle(this.repeating, task, task.isRepeating);
    const { plan, state, isActive } = task;
    // To its plan, a task whose verdict is being made again is still done.
    if (!plan || task.isRepeating) return;
    toggle(plan.unfinished, task, !task.hasEnded);
    toggle(plan.lost, task, task.isLost);
    toggle(plan.underWay, task, isActive || state === "queued");
    toggle(plan.siblings.queued, task, state === "queued");
    toggle(plan.siblings.working, task, isActive && task.kind.takesSlot);
  }

  #recover(recovery: TaskEvent): void {
    for (const task of this.tasks.values()) if (task.isActive) this.#send(recovery, task);
  }

  #startPlan(event: Event<"plan.started">): void {
    const owner = event.task === undefined ? undefined : this.#send(event);
    const plan = new Plan(event, owner, owner?.children ?? this.#siblings);
    this.plans.set(plan.id, plan);
    if (owner) owner.everyPlan.push(plan);
    else this.root = plan;
    this.#placeSteps(plan, event.data.steps);
  }

  #placeSteps(plan: Plan, steps: readonly PlannedStep[]): void {
    for (const written of steps) {
      const step = written.item && plan.owner ? itemOf(plan.owner.step, written) : written;
      const kind = this.kindOf(step);
      const task = plan.tasks.get(step.taskId) ?? new Task(kind, step, { plan, parent: plan.owner });
      if (!plan.tasks.has(task.id)) this.taskCount++;
      task.revise(step, kind);
      toggle(this.checks, task, step.tool !== undefined && !!step.reviews?.length);
      plan.tasks.set(task.id, task);
      this.tasks.set(task.id, task);
      this.#index(task);
    }
    for (const task of plan.steps) {
      task.needs = task.step.needs.flatMap(
        (id) => (task.isDelegated ? this.tasks.get(id) : task.home?.taskOf(id)) ?? [],
      );
      for (const need of task.needs) need.dependents.add(task);
    }
  }

  #complete(event: Event<"task.completed" | "task.passed_over">): void {
    const wasRepeating = this.#find(this.tasks, event.task, event).isRepeating;
    const task = this.#send(event);
    // A repeat that passes keeps the result, so nothing that rests on it is done again.
    if (wasRepeating && !("rework" in event.data && event.data.rework)) return;
    const result = resultOf(task, event, this.resultsOf(task.context.basis));
    task.lastResult = result;
    this.#results.set(result.version, result);
    for (const id of result.rework?.tasks ?? []) this.verdicts.set(this.#find(this.tasks, id, event), result);
  }

  #spend(task: Task, usage: Usage | undefined, replies: number): void {
    if (!usage) return;
    const payer = task.actsFor;
    payer.spending = addUsage(payer.spending, usage, replies);
    this.spending = addUsage(this.spending, usage, replies);
  }

  #closeQuestion(event: Event<"person.replied" | "person.released">): void {
    const { id, topic, task } = this.#find(this.questions, event.data.question, event);
    if (event.type === "person.replied") {
      if (topic === "unconfined") this.#sendToRun(event);
      this.#send(event);
    }
    this.questions.delete(id);
    task.questions.delete(id);
    if (topic !== "unconfined") return;
    for (const each of this.tasks.values()) {
      each.awaitsConsent = false;
      this.#index(each);
    }
  }

  #ask(event: Event<"message.asked">): void {
    const { message: id, to, question } = event.data;
    const addressee = this.tasks.get(to);
    const message = {
      id,
      asker: this.#send(event),
      to,
      addressee,
      generation: addressee?.context.generation,
      question,
    };
    this.messages.set(id, message);
    message.asker.messages.add(message);
    addressee?.messages.add(message);
  }

  #openSideTurn(event: Event<"message.delivered">): void {
    const message = this.#find(this.messages, event.data.message, event);
    const addressee = this.#find(this.tasks, message.to, event);
    message.sideTurn = openSideTurn(addressee, message, event);
    this.tasks.set(message.sideTurn.id, message.sideTurn);
    this.#send(event, message.sideTurn);
    this.#index(addressee);
  }

  #closeMessage(event: Event<"message.answered" | "message.undeliverable">): void {
    const message = this.#find(this.messages, event.data.message, event);
    message.outcome = event.data;
    message.asker.messages.delete(message);
    message.addressee?.messages.delete(message);
    if (message.sideTurn) this.#send(event, message.sideTurn);
    if (message.addressee) this.#index(message.addressee);
  }
}
