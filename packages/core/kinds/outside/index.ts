import { STAY, type State, type States } from "../../task/chart.ts";
import type { StepKind } from "../../task/kind.ts";
import { stepChart } from "../../task/lifecycle.ts";
import { builtinTool, PERMISSION } from "../../toolset/builtins.ts";
import { AGENT_STATES } from "../agent/chart.ts";
import type { AgentKind } from "../agent/context.ts";
import { agent } from "../agent/index.ts";
import { sideTurnOf } from "../answer/index.ts";
import { OUTSIDE_MEMORY, type Outsider } from "./context.ts";
import { howToEnd, wordsOf } from "./prompt.ts";
import { keepToBudget, keepToTrial, outsideTurn, stay } from "./turn.ts";

const staying = (state: State<Outsider>): State<Outsider> => ({
  ...state,
  awaits: (run, task) => [stay(run, task), ...(state.awaits?.(run, task) ?? [])],
});

/** An agent's states, with another program in the place of the model. Its process is ended whenever the task waits. */
function playedOutside({ thinking, ready, ...others }: States<Outsider>): States<Outsider> {
  const beginning = {
    on: {},
    ...ready,
    rule: (...given) => keepToTrial(given[0], given[1]) ?? ready?.rule?.(...given),
  } satisfies State<Outsider>;
  const working: State<Outsider> = {
    ...thinking,
    on: {
      ...thinking?.on,
      "agent.opened": STAY,
      "agent.accepted": STAY,
      "agent.released": STAY,
      "agent.acted": STAY,
      "agent.spent": STAY,
      "workspace.changed": STAY,
    },
    rule: keepToBudget,
    awaits: outsideTurn,
    shows({ context: { deeds } }) {
      const deed = deeds.findLast(({ status }) => status === "started");
      return deed ? { doing: "tool", label: `Running ${deed.title}` } : { doing: "model", label: "Working" };
    },
  };
  const states = Object.entries({ ready: beginning, ...others, thinking: working });
  const stays = ["ready", "preparing", "thinking", "acting"];
  return Object.fromEntries(states.map(([name, state]) => [name, stays.includes(name) ? staying(state) : state]));
}

const answering: AgentKind = { ...sideTurnOf("outside answer", playedOutside, OUTSIDE_MEMORY), keepsOwnContext: true };

/** A role that another program plays: a command that speaks ACP, or a service that speaks A2A. */
export const outside: StepKind & AgentKind = {
  ...agent,
  chart: stepChart("outside", playedOutside(AGENT_STATES), OUTSIDE_MEMORY),
  keepsOwnContext: true,
  sideTurn: ({ context: { session, deeds, sessionCost } }: Outsider) => ({
    kind: answering,
    shared: { session, deeds, sessionCost },
  }),
  offers: (state, task) => [
    ...agent.offers(state, task),
    builtinTool(state.roleOf(task)?.agent?.a2a ? "ask_user" : PERMISSION),
  ],
  told: (state, task: Outsider, entry) =>
    entry.kind === "step" ? () => wordsOf(state, task, entry) || "" : agent.told?.(state, task, entry),
  howToEnd,
};
