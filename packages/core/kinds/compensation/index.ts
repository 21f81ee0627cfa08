import type { Event } from "../../../../schemas/types.ts";
import { pathOf } from "../../repeats/keys.ts";
import { NEW_TASK } from "../../state/context.ts";
import type { Kind } from "../../state/kind.ts";
import type { Entry } from "../../state/ledger/entry.ts";
import { Task } from "../../state/task.ts";
import { chartOf, mayWait, outTo, to, working } from "../../state/task-chart.ts";
import { equipment, preparing } from "../../task/preparation.ts";
import { HANDS_IN, landing } from "../../task/workspace.ts";
import { calling } from "../tool/index.ts";
import { ownTool } from "../tool/rules.ts";
import { USUAL } from "../usual.ts";
import { begin, type Compensation, conclude } from "./rules.ts";

const states = {
  ready: mayWait({
    description: "It asks a person if it must, and then fills in its arguments.",
    meta: { rule: begin },
    on: { "task.preparing": to("preparing"), "tool.requested": to("calling"), "task.completed": outTo("completed") },
  }),
  preparing: preparing((state, task) => [equipment(state, task, { tools: [task.tool ?? ""] })]),
  calling: calling("concluding"),
  concluding: mayWait({
    description: "A call that succeeded ends it, and any other is put to a person.",
    meta: { rule: conclude },
    on: HANDS_IN,
  }),
  landing: landing("concluding"),
};

/** Takes one call of a tool step back. It never fails: it succeeds, or a person calls it off. */
export const compensation: Kind = {
  ...USUAL,
  chart: chartOf({
    description: "compensation",
    states: {
      pending: { on: { "compensation.started": to("ready") } },
      working: working(states, { "task.failed": to("ready"), "task.cancelled": outTo("cancelled") }),
      completed: {},
      cancelled: {},
    },
  }),
  takesSlot: false,
  givesLog: true,
  tool: ({ tool }) => tool,
  tools: ownTool,
  doer: ({ tool = "" }) => tool,
  gist: ({ tool }) => tool,
  title: ({ takesBack }: Compensation) => `Taking back ${takesBack.task.id}`,
};

export function openCompensation(takesBack: Entry, { seq, at, task = "", data }: Event<"compensation.started">): Task {
  // Its own place, so that its keys are no other call's.
  const step = { id: `${pathOf(takesBack.task)}~`, taskId: task, tool: data.tool, needs: [] };
  const context = { ...NEW_TASK, attempts: 1, startedSeq: seq, workingSinceMs: Date.parse(at) };
  return new Task(compensation, step, { takesBack }, context);
}
