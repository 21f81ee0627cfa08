import type { StepKind } from "../../state/kind.ts";
import { STAY, type State } from "../../state/task-chart.ts";
import { stepChart } from "../../task/lifecycle.ts";
import { builtinTool, PERMISSION } from "../../toolset/builtins.ts";
import { AGENT_STATES, thinking } from "../agent/chart.ts";
import type { AgentKind } from "../agent/context.ts";
import { agent } from "../agent/index.ts";
import { SIDE_TURN_STATES, sideTurnOf } from "../answer/index.ts";
import { OUTSIDE_MEMORY, type Outsider } from "./context.ts";
import { howToEnd, wordsOf } from "./prompt.ts";
import { keepToBudget, keepToTrial, outsideTurn, stay } from "./turn.ts";

/** In place of a model's call. */
const atWork: State = {
  ...thinking,
  description: "The other program is at work, until it ends its message or calls one of the team's tools.",
  meta: { rule: keepToBudget, awaits: outsideTurn, shows: showActivity },
  on: {
    ...thinking.on,
    "agent.opened": STAY,
    "agent.accepted": STAY,
    "agent.released": STAY,
    "agent.acted": STAY,
    "agent.spent": STAY,
    "workspace.changed": STAY,
  },
};

function showActivity({ context }: Outsider): { doing: "model" | "tool"; label: string } {
  const action = context.actions.findLast(({ status }) => status === "started");
  return action ? { doing: "tool", label: `Running ${action.title}` } : { doing: "model", label: "Working" };
}

/** Its process is ended whenever the task waits. */
const PLAYED_OUTSIDE: Partial<AgentKind> = {
  keepsOwnContext: true,
  checkRight: keepToTrial,
  worksElsewhere: (state, task) => task.now.awaits === outsideTurn && state.roleOf(task)?.agent?.a2a !== undefined,
  keepsRunning: (state, task: Outsider) => (task.is("conversing") ? [stay(state, task)] : []),
};

const answering: AgentKind = {
  ...sideTurnOf("outside answer", { ...SIDE_TURN_STATES, thinking: atWork }, OUTSIDE_MEMORY),
  ...PLAYED_OUTSIDE,
};

/** A role that another program plays: a command that speaks ACP, or a service that speaks A2A. */
export const outside: StepKind & AgentKind = {
  ...agent,
  ...PLAYED_OUTSIDE,
  chart: stepChart("outside", { ...AGENT_STATES, thinking: atWork }, OUTSIDE_MEMORY),
  sideTurn: ({ context: { session, actions, sessionCost } }: Outsider) => ({
    kind: answering,
    shared: { session, actions, sessionCost },
  }),
  offers: (state, task) => [
    ...agent.offers(state, task),
    builtinTool(state.roleOf(task)?.agent?.a2a ? "ask_user" : PERMISSION),
  ],
  told: (state, task: Outsider, entry) =>
    entry.kind === "step" ? () => wordsOf(state, task, entry) || "" : agent.told?.(state, task, entry),
  howToEnd,
};
