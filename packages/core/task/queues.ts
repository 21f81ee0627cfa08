import type { Role, Tool } from "../../../schemas/types.ts";
import type { RuleEnv } from "../state/rule.ts";
import type { Run } from "../state/run.ts";
import type { Task } from "../state/task.ts";
import { employerOf } from "../state/under-review.ts";

const SERVICE_PATIENCE_MS = 60 * 60_000;
/** These need the library, which a queue's workers may not write. */
const OF_KNOWLEDGE = ["recall", "remember", "save_script"];

export const isOfKnowledge = ({ kind, name }: Tool): boolean => kind === "builtin" && OF_KNOWLEDGE.includes(name);

/** The role whose tools a task uses: its own or, for a tool step, that of the agent who planned it. */
export const roleBehind = (state: Run, task: Task | undefined): Role | undefined =>
  task && (state.roleOf(task) ?? roleBehind(state, employerOf(task)));

/** How long a task waits for a service that is away. */
export const patienceOf = (role: Role | undefined, { isService }: Pick<RuleEnv, "isService">): number =>
  role?.patienceMs ?? (isService ? SERVICE_PATIENCE_MS : 0);

/** The part of a request's event that sends the call of `tool`, or else of the task's model, to a queue. */
export function sentTo(state: Run, task: Task, { hasQueues }: RuleEnv, tool?: Tool): { queue?: string } {
  const queue = hasQueues && !(tool && isOfKnowledge(tool)) && (tool?.queue ?? roleBehind(state, task)?.queue);
  return queue ? { queue } : {};
}
