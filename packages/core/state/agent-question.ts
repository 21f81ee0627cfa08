import type { Task } from "./task.ts";

/** A question from one agent to another. */
export interface AgentQuestion {
  readonly id: string;
  readonly asker: Task;
  readonly to: string;
  readonly addressee: Task | undefined;
  /** Of the addressee when it was asked. An answer from a conversation that has been invalidated would be stale. */
  readonly generation: number | undefined;
  readonly question: string;
  sideTurn?: Task;
  outcome?: { readonly answer: string } | { readonly reason: string };
}

/** Another team is reached only through the step that calls on it. */
export const canBeAsked = (task: Task, asker: Task): boolean =>
  task !== asker &&
  task.teamStep === asker.teamStep &&
  task.kind.takesQuestions &&
  task.context.transcript !== undefined;
