import type { Role } from "../../../../../schemas/types.ts";
import { resultAgent } from "../../../plan/inputs.ts";
import type { Caching } from "../../../state/model-request.ts";
import type { Run } from "../../../state/run.ts";
import { FIRST_WORDING } from "../../../state/wording.ts";
import type { Agent } from "../context.ts";

export function cachingOf(state: Run, task: Agent, { tools, delegates, tier }: Role): Caching | undefined {
  if (state.context.wording === FIRST_WORDING) return undefined;
  const hasNothingToDo = tools.length + delegates.length === 0 && !task.context.playbook;
  return {
    // No process stays with a chat between its messages, so nobody could refresh the entry.
    isLong: state.talk.hasBegun && resultAgent(state) === task.actsFor,
    // A batch may take longer than an entry lives.
    isLastTurn: tier === "batch" || (hasNothingToDo && task.step.item !== undefined && task.context.turns === 0),
  };
}
