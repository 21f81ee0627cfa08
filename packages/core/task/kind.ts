import type { Draft, Failure, Step, Team, Tool } from "../../../schemas/types.ts";
import type { Problem, StepChoices } from "../plan/check-steps.ts";
import type { RunState } from "../run/run-state.ts";
import type { Chart } from "./chart.ts";
import { event } from "./rule.ts";
import { stop } from "./stopping.ts";
import type { Task } from "./task.ts";
import type { Entry } from "./transcript.ts";

/** What differs from one kind of task to the next. The rules outside `kinds/` go through this. */
export interface Kind {
  readonly chart: Chart;
  /** The picture that stands for it in the console. */
  readonly icon: "agent" | "tool" | "person";
  /** Whether it counts towards `limits.children`. */
  readonly takesSlot: boolean;
  readonly takesQuestions: boolean;
  /** It is shown what people tell the run. */
  readonly listens: boolean;
  readonly takesWorkspace: boolean;
  /** Its result is a program's output, and no account of its work. */
  readonly givesLog: boolean;
  /** The word that stands beside its id: its role, say. */
  doer(step: Step): string;
  /** What its step asks for, in the step's own words. */
  gist(step: Step): string | undefined;
  title(task: Task): string;
  /** The tools that the team gives it. */
  tools(state: RunState, task: Task): readonly Tool[];
  /** Gives the words in which a briefing or a playbook step, its newest entry, is put to it. */
  told?(state: RunState, task: Task, entry: Entry): (() => string) | undefined;
  /** Whether its result no longer serves, though all that it was made from is current. */
  isOutdated?(state: RunState, task: Task): boolean;
  /** Whether its step acts, with no agent to judge whether it should. */
  hasEffect?(step: Step, team: Team): boolean;
  fail(task: Task, error: Failure): Draft[];
}

/** A kind that a plan's step can be. */
export interface StepKind extends Kind {
  /** The key that makes a step one of this kind. */
  readonly key: keyof Step;
  /** The other keys that only such a step may have. */
  readonly ownKeys?: readonly (keyof Step)[];
  /** The step in a line, for whoever approves or looks back on a plan. */
  describe(step: Step): string;
  check?(step: Step, allowed: StepChoices): Problem | undefined;
  /** Whether doing the step has an effect that cannot be undone. */
  actsOnce?(step: Step, team: Team): boolean;
}

/** What a kind starts from. */
export const USUAL: Omit<Kind, "chart" | "doer"> = {
  icon: "tool",
  takesSlot: true,
  takesQuestions: false,
  listens: false,
  takesWorkspace: true,
  givesLog: false,
  gist: () => undefined,
  title: ({ id }) => id,
  tools: () => [],
  fail: (task, error) => stop(task, event("task.failed", task, { error })),
};
