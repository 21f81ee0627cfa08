import type { Event } from "../../../../schemas/types.ts";
import type { Memory } from "../../state/task-chart.ts";
import type { TaskEvent } from "../../state/updates.ts";
import type { Sending } from "../../state/work.ts";
import { AGENT_MEMORY, type Agent, type AgentContext } from "../agent/context.ts";

const MAX_DEEDS = 50;

interface Stay {
  /** `nonce` is that of the run which opened it, since a fork must not speak in its parent's. */
  readonly session: { readonly id: string; readonly nonce: string; readonly seq: number } | undefined;
  readonly sending: Sending;
  /** Of its latest `agent.opened`. */
  readonly openingSeq: number;
  /** How often it has been prompted since it last replied. */
  readonly prompts: number;
  /** Its latest calls of its own tools, for a session that must take over. */
  readonly actions: readonly Event<"agent.acted">["data"][];
  /** In dollars, as its session last reported it. */
  readonly sessionCost: number | undefined;
}

export interface OutsideContext extends AgentContext, Stay {}

export interface Outsider extends Agent {
  readonly context: OutsideContext;
}

const NO_STAY: Stay = {
  session: undefined,
  sending: {},
  openingSeq: 0,
  prompts: 0,
  actions: [],
  sessionCost: undefined,
};

function noteOf(context: OutsideContext, event: TaskEvent): Partial<Stay> | undefined {
  switch (event.type) {
    case "agent.opened": {
      const { session: id, nonce, message } = event.data;
      const isSame = context.session?.id === id;
      const session = isSame ? context.session : { id, nonce, seq: event.seq };
      return {
        session,
        sending: { ...(isSame && context.sending), message, isAccepted: false },
        openingSeq: event.seq,
        prompts: 1,
        ...(!isSame && { sessionCost: undefined }),
      };
    }
    case "agent.accepted":
      return {
        session: context.session && { ...context.session, id: event.data.session },
        sending: { ...context.sending, task: event.data.remoteTask, isAccepted: true },
      };
    case "agent.acted":
      return { actions: [...context.actions.filter(({ id }) => id !== event.data.id), event.data].slice(-MAX_DEEDS) };
    case "agent.spent":
      return { sessionCost: event.data.sessionCost };
    case "model.requested":
      return { prompts: context.prompts + 1 };
    case "model.replied":
      // A remote task that has asked something is still open.
      return { prompts: 0, sending: event.data.calls[0]?.name === "ask_user" ? { task: context.sending.task } : {} };
    case "person.replied":
      return { sending: { ...context.sending, reply: event.data.reply } };
    case "agent.released":
    case "task.sent_back":
    case "task.cancelled":
      return { sending: {} };
    case "task.invalidated":
      return NO_STAY;
    default:
      return undefined;
  }
}

export const OUTSIDE_MEMORY: Memory<OutsideContext> = {
  initial: { ...AGENT_MEMORY.initial, ...NO_STAY },
  update: (context, event) => ({
    ...(AGENT_MEMORY.update(context, event) as OutsideContext),
    ...noteOf(context, event),
  }),
};
