import { type StepKind, USUAL } from "../../task/kind.ts";
import { stepChart } from "../../task/lifecycle.ts";
import { equipment, preparing } from "../../task/preparation.ts";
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
      ready: {
        on: { "task.preparing": "preparing", "person.asked": "asked", "task.completed": "completed" },
        mayWait: true,
        rule: putQuestion,
      },
      preparing: preparing((state, task) => equipment(state, task, shownChanges(state, task))),
      asked: { on: { "task.completed": "completed", "task.preparing": "preparing" }, mayWait: true, rule: takeReply },
    },
    ASK_MEMORY,
  ),
  isOutdated: hasBecomeGate,
  icon: "person",
  // A person's time is no resource of ours.
  takesSlot: false,
  doer: () => "person",
  gist: (step) => step.ask,
  describe: (step) => `ask: ${step.ask}`,
};
