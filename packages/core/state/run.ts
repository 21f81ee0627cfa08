import { own } from "../../../schemas/json.ts";
import type { Basis, Context, Event, EventData, Media, Outlay, Role, Step, Team } from "../../../schemas/types.ts";
import { childTeam } from "../team/child-teams.ts";
import type { AgentQuestion } from "./agent-question.ts";
import { Batches } from "./batches.ts";
import { CommandIds } from "./command-ids.ts";
import { FileLog } from "./file-log.ts";
import type { StepKind } from "./kind.ts";
import { Decisions } from "./ledger/decisions.ts";
import type { Entry } from "./ledger/entry.ts";
import { Ledger } from "./ledger/ledger.ts";
import type { Notice } from "./notices.ts";
import type { Origin } from "./origin.ts";
import type { Plan } from "./plan.ts";
import type { Result } from "./result.ts";
import type { RunContext, RunModes, RunPhase } from "./run-chart.ts";
import { NO_USAGE, type Spending } from "./spending.ts";
import { Talk } from "./talk.ts";
import { newSiblings, type Siblings, type Task } from "./task.ts";
import { TrialCalls } from "./trial.ts";
import type { Wait } from "./wait.ts";
import type { Word } from "./words.ts";

export type OpenQuestion = EventData<"person.asked"> & { readonly task: Task; readonly expiresAt: string | undefined };

/** While a run is away from its folder, a person or another run may change the files, and its log would not know. */
export interface Comparison {
  /** Of the event that brought the run back. */
  readonly seq: number;
  /** The check that passed last, and still stands. */
  readonly check: Task;
  readonly snapshot: string;
}

/** A run as the rules read it: its actors, and the indexes that let them work without scanning. All follows from its events. */
export abstract class Run {
  abstract readonly id: string;
  abstract readonly seq: number;
  abstract readonly updatedAt: string;
  /** The state of each region of its chart. */
  abstract readonly modes: RunModes;
  abstract readonly context: RunContext;
  /** Rules reach the kinds through here, since the kinds import the rules. */
  abstract readonly kinds: readonly StepKind[];
  spending: Spending = NO_USAGE;
  /** What had been spent when it was forked. */
  inherited: Spending | undefined;
  outlay: Outlay | undefined;

  /** Side turns and compensations included. */
  readonly tasks: Map<string, Task> = new Map();
  readonly plans: Map<string, Plan> = new Map();
  root: Plan | undefined;
  /** The steps whose child teams have begun, in that order. */
  readonly teamSteps: Task[] = [];
  /** The latest. There is one at a time. */
  compensation: Task | undefined;
  hasEverCompleted = false;
  /** The data from outside, by its name. */
  readonly sent: Map<string, EventData<"run.sent">> = new Map();
  /** The names of the data that it waited for before a change of team. */
  readonly formerNames: Set<string> = new Set();
  /** What `limits.tasks` counts: the tasks of its plans. */
  taskCount = 0;
  /** A message to a run that has completed begins the count anew, or a long chat would run out of tasks. */
  tasksBeforeMessage = 0;
  readonly messages: Map<string, AgentQuestion> = new Map();
  readonly questions: Map<string, OpenQuestion> = new Map();
  /** Tasks that a review has sent back, until the log says what became of them. */
  readonly verdicts: Map<Task, Result> = new Map();
  readonly busy: Set<Task> = new Set();
  readonly overBudget: Set<Task> = new Set();
  readonly awaitingVerdicts: Set<Task> = new Set();
  readonly awaitingCompensation: Set<Task> = new Set();
  /** Those that wait for a person, with a call that its tool has held back. */
  readonly withHeldCall: Set<Task> = new Set();
  /** The tasks whose result stands while they work: they make a verdict again, or hear a message. */
  readonly repeating: Set<Task> = new Set();
  /** Tool steps with `reviews`, and their items. */
  readonly checks: Set<Task> = new Set();
  readonly files: FileLog = new FileLog();
  /** Set until it has looked for what others changed while it was away. */
  comparison: Comparison | undefined;
  /** What each task waits for, of those that do. */
  readonly waits: Map<Task, readonly Wait[]> = new Map();
  /** A role with `reuse` has called its model, so its replies may be kept outside its log. */
  hasReusingRole = false;
  readonly batches: Batches = new Batches();
  /** The busy tasks that only wait, and hold nothing meanwhile. */
  readonly parked: Set<Task> = new Set();
  /** What the model calls in flight could spend, under `limits.reserve`. */
  readonly reserved: Map<Task, { readonly tokens: number; readonly cost: number }> = new Map();
  /** What people have said since the run began, in order. */
  readonly words: Word[] = [];
  readonly talk: Talk = new Talk();
  /** Every undo and redo, in order. */
  readonly undos: Event<"run.undone" | "run.redone">[] = [];
  /** The seq of each recorded change to files. */
  readonly writeSeqs: number[] = [];
  /** Every picture and PDF of the run, by id. */
  readonly media: Map<string, Media> = new Map();
  readonly ledger: Ledger = new Ledger();
  readonly decisions: Decisions = new Decisions();
  /** By the seq of a `task.started`, the calls that were open for its agent then. */
  readonly openAtStart: Map<number, readonly Entry[]> = new Map();
  /** How often in a row a service has died with a call of this run in flight, and no progress between. */
  crashes = 0;
  readonly commands: CommandIds = new CommandIds();
  /** The first task to get the workspace takes the run's one snapshot, or finds that none can be had. */
  hasSnapshot = false;
  /** The runs whose first events a fork shares, oldest first. */
  origins: readonly Origin[] = [];

  /** What was asked for before this was asked for by the run that it was forked from. */
  forkedSeq = 0;
  /** When it last failed with `unmet_requirements`, or 0. */
  unmetSeq = 0;
  /** It means something only while the run has ended. */
  endedAt = "";
  readonly trialCalls: TrialCalls = new TrialCalls();
  readonly notices: Map<string, Notice> = new Map();
  readonly replies: Event<"person.replied">[] = [];

  /** What `limits.children` is counted over, for the run's own steps. */
  readonly siblings: Siblings = newSiblings();
  /** Every result that there has been, by version. */
  readonly results: Map<number, Result> = new Map();

  /** By default for a step of the run's own team. */
  abstract kindOf(step: Step, team?: Team): StepKind;

  get phase(): RunPhase {
    return this.modes.phase;
  }

  get isDormant(): boolean {
    return this.modes.activity === "dormant";
  }

  get isUnderWay(): boolean {
    return !this.hasEnded && !this.isDormant;
  }

  /** It is to fail or be cancelled, once its calls have been taken back. */
  get isEnding(): boolean {
    return this.phase === "failing" || this.phase === "cancelling";
  }

  mayMove(task: Task): boolean {
    return this.isUnderWay && (!this.isEnding || task === this.compensation);
  }

  /** Those that can be replied to. The one about the sandbox may hold up any task. */
  get openQuestions(): OpenQuestion[] {
    const isOpen = ({ task, topic }: OpenQuestion): boolean =>
      !this.isEnding || task === this.compensation || topic === "unconfined";
    return this.hasEnded ? [] : [...this.questions.values()].filter(isOpen);
  }

  /** The team that a task works in. */
  teamOf(task: Task | undefined, top: Team = this.team): Team {
    return task?.teamStep ? this.teamUnder(task.teamStep, top) : top;
  }

  /** The child team of a step that has one, or else the team that the step is in. */
  teamUnder(task: Task, top: Team = this.team): Team {
    const team = this.teamOf(task, top);
    const name = task.kind.hasParts ? undefined : task.kind.team?.(task.step);
    return (name !== undefined && childTeam(team, name)) || team;
  }

  get team(): Team {
    return this.context.team;
  }

  get tasksLeft(): number {
    return Math.max(this.team.limits.tasks - this.taskCount + this.tasksBeforeMessage, 0);
  }

  get labels(): Context {
    return this.context.labels;
  }

  get hasEnded(): boolean {
    return this.phase !== "running" && !this.isEnding;
  }

  /** The tasks of its plans, which are all but the side turns and compensations. */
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
  roleOf(task: Task): Role | undefined {
    const { role: name, context } = task;
    const role = name === undefined ? undefined : own(this.teamOf(task).roles, name);
    const spare =
      context.model === undefined ? undefined : role?.fallback?.find(({ model }) => model === context.model);
    return role && spare ? { ...role, ...spare } : role;
  }

  resultsOf(basis: Basis): Result[] {
    return Object.values(basis)
      .map((version) => this.results.get(version))
      .filter((result) => result !== undefined);
  }
}
