import type { Kind } from "../state/kind.ts";
import { event } from "../state/rule.ts";
import { stop } from "../task/stopping.ts";
/** What a kind starts from. */
export const USUAL: Omit<Kind, "chart" | "doer"> = {
  icon: "tool",
  takesSlot: true,
  takesQuestions: false,
  listens: false,
  canBeTold: false,
  isDoneByPerson: false,
  keepsPlan: false,
  hasParts: false,
  takesWorkspace: true,
  givesLog: false,
  gist: () => undefined,
  title: ({ id }) => id,
  tools: () => [],
  fail: (task, error) => stop(task, event("task.failed", task, { error })),
};
