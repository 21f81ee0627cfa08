import type { TaskContext } from "../../state/context.ts";
import { isLastOpenCall } from "../../state/context.ts";
import {
  type Behaviour,
  type Chart,
  mayWait,
  outTo,
  STAY,
  type State,
  type States,
  type Transitions,
  to,
} from "../../state/task-chart.ts";
import { stepChart } from "../../task/lifecycle.ts";
import { preparing } from "../../task/preparation.ts";
import { CALLS, callRetries, showCalls } from "../../task/running-call.ts";
import { HANDS_IN, landing } from "../../task/workspace.ts";
import { BATCH_STATES } from "./batch.ts";
import { agentCalls } from "./calls/step-done.ts";
import { AGENT_MEMORY, type Agent, withRole } from "./context.ts";
import { listenForModel, waitForModel, waitToRetry } from "./outage.ts";
import { preparation } from "./preparation.ts";
import { beginTurn, dispatch, judgeReply, modelCall } from "./turn.ts";

// An agent's manual. The rules that it names are in turn.ts, in the same order.

const shows: Behaviour["shows"] = () => ({ doing: "model", label: "Thinking" });

/** A call on a queue outlives the run's owner. It does not pass to a fork, which goes on without it. */
const CUT_OFF: Transitions = {
  "run.recovered": [{ guard: ({ context }) => context.task.queue !== undefined, ...STAY }, to("ready")],
  "task.continued": to("ready"),
};

export const ready = (rule: Behaviour["rule"], on?: Transitions): State =>
  mayWait({
    description: "It is between turns: it hears what is new, and then calls its model.",
    tags: ["betweenTurns", "conversing"],
    meta: { rule, shows },
    on: {
      "task.noted": STAY,
      "context.compacted": STAY,
      "model.switched": STAY,
      "model.requested": to("thinking"),
      "model.awaited": to("parked"),
      ...on,
    },
  });

export const thinking: State = {
  description: "A call of its model is in flight.",
  tags: ["thinking", "paying", "midTurn", "conversing"],
  meta: { awaits: modelCall, shows },
  on: {
    "model.replied": [{ guard: ({ event }) => event.data.calls.length > 0, ...to("acting") }, to("judging")],
    "model.failed": [{ guard: ({ event }) => event.data.retryAt !== undefined, ...to("backingOff") }, to("ready")],
    "model.switched": to("ready"),
    "model.awaited": to("parked"),
    ...CUT_OFF,
  },
};

export const backingOff: State = {
  description: "The call failed, and is made again after a pause.",
  tags: "retrying",
  meta: {
    waits: waitToRetry,
    shows: ({ context }) => ({ doing: "waiting", label: `Waiting to retry (${context.failures})` }),
  },
  on: { "task.continued": to("ready") },
};

export const parked: State = {
  description: "None of its models can be had. It waits for one, as long as it has patience.",
  tags: "waiting",
  meta: { waits: waitForModel, awaits: listenForModel },
  on: { "task.continued": to("ready") },
};

/** The turn is over once its last call has a result. */
const CLOSES_CALL = [
  { guard: ({ context }: { context: { task: TaskContext } }) => isLastOpenCall(context.task), ...to("ready") },
  STAY,
];

export const acting = (on?: Transitions): State =>
  mayWait({
    description: "It carries out the calls in the reply.",
    tags: ["midTurn", "conversing"],
    meta: { rule: dispatch, awaits: agentCalls, waits: callRetries, shows: showCalls },
    on: { ...CALLS, "tool.completed": CLOSES_CALL, "tool.in_doubt": CLOSES_CALL, ...on },
  });

export const judging = (rule: Behaviour["rule"], on: Transitions): State =>
  mayWait({
    description: "The reply is only text, which is either its result or goes back with a note.",
    tags: "midTurn",
    meta: { rule, shows },
    on: { "task.noted": to("ready"), ...on },
  });

export const AGENT_STATES: States = {
  ready: ready(withRole(beginTurn), {
    "task.preparing": to("preparing"),
    "tool.requested": to("acting"),
    "model.requested": [
      { guard: ({ event }) => event.data.summaryOf !== undefined, ...to("summarizing") },
      { guard: ({ event }) => event.data.inBatch === true, ...to("gathering") },
      to("thinking"),
    ],
  }),
  preparing: preparing((state, task: Agent) => [preparation(state, task)]),
  summarizing: {
    description: "Its oldest turns are to be dropped, so its model is asked, once, what it must not forget.",
    tags: ["paying", "midTurn"],
    meta: { awaits: modelCall, shows: () => ({ doing: "model", label: "Summing up" }) },
    on: { "model.replied": to("ready"), "model.failed": to("ready"), ...CUT_OFF },
  },
  thinking,
  backingOff,
  parked,
  ...BATCH_STATES,
  acting: acting({
    "plan.started": STAY,
    "plan.continued": STAY,
    "plan.stopped": STAY,
    "message.asked": STAY,
    "playbook.step_done": CLOSES_CALL,
    ...HANDS_IN,
  }),
  judging: judging(withRole(judgeReply), {
    "task.answered": [{ guard: ({ event }) => event.data.next !== undefined, ...to("ready") }, outTo("completed")],
    "tool.requested": to("acting"),
    ...HANDS_IN,
  }),
  landing: landing("ready"),
};

export const agentChart: Chart = stepChart("agent", AGENT_STATES, AGENT_MEMORY);
