import type { Draft, Failure, Json, PlannedStep, Step, Team, Tool } from "../../../schemas/types.ts";
import type { StepForm } from "../team/check-steps.ts";
import type { Resolved } from "../team/references.ts";
import type { Effect } from "./effect.ts";
import type { Run } from "./run.ts";
import type { Task } from "./task.ts";
import type { Chart } from "./task-chart.ts";
import type { Entry } from "./transcript.ts";

/** What a team is asked to do as another's step. */
export interface Assignment {
  readonly task: string | undefined;
  readonly item: Json | undefined;
  readonly input: Resolved | undefined;
}

/** What differs from one kind of task to the next. The rules outside `kinds/` go through this. */
export interface Kind {
  readonly chart: Chart;
  /** The picture that stands for it in the console. */
  readonly icon: "agent" | "tool" | "person" | "wait" | "team";
  /** Whether it counts towards `limits.children`. */
  readonly takesSlot: boolean;
  readonly takesQuestions: boolean;
  /** It is shown what people tell the run. */
  readonly listens: boolean;
  /** It listens, or its parts do. */
  readonly canBeTold: boolean;
  /** To do it again costs a person's time, and loses no work. */
  readonly isDoneByPerson: boolean;
  /** It does nothing itself, but has its work done by the tasks of one plan, which lasts as long as it does. */
  readonly keepsPlan: boolean;
  /** Each of those tasks does a part of its own step. */
  readonly hasParts: boolean;
  /** The run may have been away from its folder for as long as it took. */
  readonly onlyWaits?: boolean;
  readonly takesWorkspace: boolean;
  /** Its result is a program's output, and no account of its work. */
  readonly givesLog: boolean;
  /** While it has yet to start: whether one more of its parts can begin. */
  canStartAhead?(state: Run, task: Task): boolean;
  /** While it has yet to start: the task that has made void what its parts have begun already. */
  whoEndsHeadStart?(state: Run, task: Task): Task | undefined;
  /** The whole step of one of its parts, of which the log has only what differs from its own. */
  stepOfPart?(own: PlannedStep, part: PlannedStep): PlannedStep;
  /** The name of the team that does its work, or that of its parts. */
  team?(step: Step): string | undefined;
  /** What that team is asked to do. */
  assignment?(state: Run, task: Task): Assignment;
  /** Whether what that team was given has changed since one of its tasks began. */
  outdates?(state: Run, task: Task, member: Task): boolean;
  /** Whether a task of the plan that it keeps is sent back when it is. */
  passesFeedbackTo?(state: Run, task: Task, member: Task): boolean;
  /** The name of the data that its step waits for. */
  dataName?(step: Step): string | undefined;
  /** The tool that takes its call back. */
  compensation?(step: Step): string | undefined;
  /** The role that it plays itself. */
  role?(step: Step): string | undefined;
  /** The tool whose call is all its work. */
  tool?(step: Step): string | undefined;
  /** Whether a program's verdict on the files is the step's work, or that of its parts. */
  checks?(step: Step): boolean;
  /** What must be running for it, beside what its state awaits. */
  keepsRunning?(state: Run, task: Task): Effect[];
  /** Whether a service does its work just now, so that its run needs no slot for it. */
  worksElsewhere?(state: Run, task: Task): boolean;
  /** The word that stands beside its id: its role, say. */
  doer(step: Step): string;
  /** What its step asks for, in the step's own words. */
  gist(step: Step): string | undefined;
  title(task: Task): string;
  /** The tools that the team gives it. */
  tools(state: Run, task: Task): readonly Tool[];
  /** Gives the words in which a briefing or a playbook step, its newest entry, is put to it. */
  told?(state: Run, task: Task, entry: Entry): (() => string) | undefined;
  /** Whether its result no longer serves, though all that it was made from is current. */
  isOutdated?(state: Run, task: Task): boolean;
  /** Whether its step acts, with no agent to judge whether it should. */
  hasEffect?(step: Step, team: Team): boolean;
  fail(task: Task, error: Failure): Draft[];
}

/** A kind that a plan's step can be. */
export interface StepKind extends Kind, StepForm {
  /** The step in a line, for whoever approves or looks back on a plan. */
  describe(step: Step): string;
  /** Whether doing the step has an effect that cannot be undone. */
  actsOnce?(step: Step, team: Team): boolean;
}
