import { type Chart, STAY, type State, type States, type Transitions } from "../../task/chart.ts";
import { isLastOpenCall } from "../../task/context.ts";
import { effectId, timer } from "../../task/effect.ts";
import { stepChart } from "../../task/lifecycle.ts";
import { preparing } from "../../task/preparation.ts";
import { event } from "../../task/rule.ts";
import { CALLS, showCalls } from "../../task/running-call.ts";
import { HANDS_IN, landing } from "../../task/workspace.ts";
import { dispatch } from "./calls/dispatch.ts";
import { agentCalls } from "./calls/step-done.ts";
import { AGENT_MEMORY, type Agent, withRole } from "./context.ts";
import { judgeReply } from "./judge.ts";
import { modelCall } from "./model-call.ts";
import { parked } from "./outage.ts";
import { preparation } from "./preparation.ts";
import { beginTurn } from "./turn.ts";

const closesCall = [{ when: isLastOpenCall, to: "ready" }, { to: STAY }];
const shows: State["shows"] = () => ({ doing: "model", label: "Thinking" });

const STANDS_ASIDE: Transitions = { "model.switched": "ready", "model.awaited": "parked" };

/** A turn: a model call, and then its tool calls or a judgement of its text. */
export const TURN = {
  ready: {
    on: { "task.noted": STAY, "context.compacted": STAY, "model.requested": "thinking", ...STANDS_ASIDE },
    tags: ["betweenTurns"],
    mayWait: true,
    shows,
  },
  thinking: {
    on: {
      "model.replied": [
        { when: (_, event) => event.type === "model.replied" && event.data.calls.length > 0, to: "acting" },
        { to: "judging" },
      ],
      "model.failed": [
        { when: (_, event) => event.type === "model.failed" && event.data.retryAt !== undefined, to: "backingOff" },
        { to: "ready" },
      ],
      ...STANDS_ASIDE,
      // A call on a queue outlives the run's owner.
      "run.recovered": [{ when: ({ queue }) => queue !== undefined, to: STAY }, { to: "ready" }],
    },
    tags: ["thinking", "midTurn"],
    awaits: modelCall,
    shows,
  },
  backingOff: {
    on: { "task.continued": "ready" },
    tags: ["retrying"],
    awaits: (_, task) => [
      timer(effectId(task, "retry"), task.context.retryAtMs, () => [event("task.continued", task, {})]),
    ],
    shows: ({ context }) => ({ doing: "waiting", label: `Waiting to retry (${context.failures})` }),
  },
  parked,
  acting: {
    on: { ...CALLS, "tool.completed": closesCall, "tool.in_doubt": closesCall },
    tags: ["midTurn"],
    mayWait: true,
    rule: dispatch,
    awaits: agentCalls,
    shows: showCalls,
  },
  judging: { on: { "task.noted": "ready" }, tags: ["midTurn"], mayWait: true, shows },
} satisfies States<Agent>;

const { ready, acting, judging } = TURN;
const HANDS_OUT: Transitions = {
  "plan.started": STAY,
  "plan.continued": STAY,
  "plan.stopped": STAY,
  "message.asked": STAY,
};

export const AGENT_STATES: States<Agent> = {
  ...TURN,
  ready: { ...ready, on: { ...ready.on, "task.preparing": "preparing" }, rule: withRole(beginTurn) },
  preparing: preparing(preparation),
  acting: { ...acting, on: { ...acting.on, ...HANDS_OUT, ...HANDS_IN, "playbook.step_done": closesCall } },
  judging: { ...judging, on: { ...judging.on, ...HANDS_IN }, rule: withRole(judgeReply) },
  landing: landing("ready"),
};

export const agentChart: Chart = stepChart("agent", AGENT_STATES, AGENT_MEMORY);
