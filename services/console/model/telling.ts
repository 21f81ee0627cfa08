import type { RunState, Task } from "../../../packages/core/index.ts";
import { resultAgent } from "../../../packages/core/plan/inputs.ts";
import { willGoOn } from "../../../packages/core/run/commands/tell.ts";

/** What the box says of itself, so that nobody sets work going unawares. */
export interface Telling {
  readonly label: string;
  readonly hint: string;
  readonly action: string;
}

const ONCE_RESUMED = "It takes effect once you resume the run.";

function toRun(state: RunState): Omit<Telling, "label"> {
  if (state.phase === "completed") {
    const agent = resultAgent(state);
    const hint = agent
      ? `The run has completed, so this is a follow-up. It sets the run going again, from ${agent.id}.`
      : "The run has completed, and no agent gave its result. Choose an agent's task to reopen it.";
    return { hint, action: "Follow up" };
  }
  const when = state.hasEnded || state.isDormant ? ONCE_RESUMED : "Every agent gets it at its next turn.";
  return { hint: `This amends the brief. ${when}`, action: "Tell" };
}

function toTask(state: RunState, task: Task): Omit<Telling, "label"> {
  if (!willGoOn(state, task)) {
    const run = state.hasEnded ? " and sets the run going again" : "";
    return {
      hint: `It has finished, so this reopens it${run}. What was built on its result is made again.`,
      action: "Reopen",
    };
  }
  const who = task.kind.hasParts ? "Each of its items gets this" : "Only this task gets this";
  const hint = state.hasEnded || state.isDormant ? `${who}. ${ONCE_RESUMED}` : `${who}, at its next turn.`;
  return { hint, action: "Tell" };
}

export function tellingOf(state: RunState, task: Task | undefined): Telling {
  const label = task ? "Tell this task" : "Tell the run";
  if (state.isEnding) return { label, hint: "The run is ending, and hears nothing until it has.", action: "Tell" };
  if (state.phase === "cancelled") {
    return { label, hint: "The run was cancelled. Send a task back to set it going again.", action: "Tell" };
  }
  return { label, ...(task ? toTask(state, task) : toRun(state)) };
}
