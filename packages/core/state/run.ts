import { own } from "../../../schemas/json.ts";
import type { Basis, Event, EventData, Media, Role, Step, Team } from "../../../schemas/types.ts";
import type { AgentQuestion } from "./agent-question.ts";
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
  /** The tasks whose result stands while they work: they make a verdict again, or hear a message. */
  readonly repeating: Set<Task> = new Set();
  /** Tool steps with `reviews`, and their items. */
  readonly checks: Set<Task> = new Set();
  readonly files: FileLog = new FileLog();
  /** Set until it has looked for what others changed while it was away. */
  comparison: Comparison | undefined;
  /** What each task waits for, of those that do. */
  readonly waits: Map<Task, readonly Wait[]> = new Map();
  /** The busy tasks that only wait, and hold nothing meanwhile. */
  readonly parked: Set<Task> = new Set();
  /** What the model calls in flight could spend, under `limits.reserve`. */
  readonly reserved: Map<Task, { readonly tokens: number; readonly cost: number }> = new Map();
  /** What people have said since the run began, in order. */
  readonly words: Word[] = [];
  readonly talk: Talk = new Talk();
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
  readonly commands: CommandIds = new CommandIds();
  /** The first task to get the workspace takes the run's one snapshot. */
  hasHadWorkspace = false;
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
  /** Those whose author is known. */
  readonly replies: Event<"person.replied">[] = [];

  /** What `limits.children` is counted over, for the run's own steps. */
  readonly siblings: Siblings = newSiblings();
  /** Every result that there has been, by version. */
  readonly results: Map<number, Result> = new Map();

  abstract kindOf(step: Step): StepKind;

  get phase(): RunPhase {
    return this.modes.phase;
  }

  get isDormant(): boolean {
    return this.modes.activity === "dormant";
  }

  /** Whether its tasks may move. */
  get isUnderWay(): boolean {
    return this.phase === "running" && !this.isDormant;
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
      .map((version) => this.results.get(version))
      .filter((result) => result !== undefined);
  }
}
