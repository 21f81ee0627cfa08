import type { StepKind } from "../../state/kind.ts";
import { mayWait, outTo, to } from "../../state/task-chart.ts";
import { stepChart } from "../../task/lifecycle.ts";
import { equipment, preparing } from "../../task/preparation.ts";
import { USUAL } from "../usual.ts";
import { ASK_MEMORY, hasBecomeGate } from "./gate.ts";
import { putQuestion, shownChanges, takeReply } from "./rules.ts";
/** A step that a person does. */
export const ask: StepKind = {
  ...USUAL,
  key: "ask",
  ownKeys: ["groups", "expires"],
  chart: stepChart(
    "ask",
    {
      ready: mayWait({
        description: "It has stale checks made again, and then puts its question.",
        meta: { rule: putQuestion },
        on: { "task.preparing": to("preparing"), "person.asked": to("asked"), "task.completed": outTo("completed") },
      }),
      preparing: preparing((state, task) => [equipment(state, task, shownChanges(state, task))]),
      asked: mayWait({
        description: "The reply is its result, unless the files have changed meanwhile.",
        meta: { rule: takeReply },
        on: { "task.completed": outTo("completed"), "task.preparing": to("preparing") },
      }),
    },
    ASK_MEMORY,
  ),
  isOutdated: hasBecomeGate,
  icon: "person",
  isDoneByPerson: true,
  // A person's time is no resource of ours.
  takesSlot: false,
  doer: () => "person",
  gist: (step) => step.ask,
  describe: (step) => `ask: ${step.ask}`,
};
