import { type ActorRefFrom, assign, setup } from "xstate";
import type { AgentContext } from "../../task/context.ts";
import { type AgentEvent, update } from "../../task/updates.ts";

const stay = { actions: "update" } as const;
const to = <Target extends string>(target: Target) => ({ target, actions: "update" }) as const;
const closesCall = [{ guard: "isLastOpenCall", ...to("ready") }, stay] as const;

/** The ways in which work is cut short. A side turn ends with the message that it was opened for. */
const stoppable = {
  "task.failed": to("failed"),
  "task.cancelled": to("cancelled"),
  "task.invalidated": to("pending"),
  "task.sent_back": to("pending"),
  "message.undeliverable": to("failed"),
  "run.recovered": stay,
} as const;

const mayWait = { "task.waiting": to("waiting"), "person.asked": stay, "person.replied": stay } as const;
const mayDeliver = { "task.landing": to("landing"), "task.completed": to("completed") } as const;

/**
 * The life of a task: an agent, a tool step, an `ask` step or a side turn.
 *
 * The state says which rule decides next (`rules/advance.ts`), which effects run (`effects.ts`), and which events are
 * legal. There is no `invoke` or `after`, because XState reruns restored promises and loses restored timers.
 */
export const agentMachine = setup({
  types: {} as { context: { agent: AgentContext }; input: AgentContext; events: AgentEvent },
  actions: { update: assign(({ context, event }) => ({ agent: update(context.agent, event) })) },
  guards: {
    madeCalls: ({ event }) => event.type === "model.replied" && event.data.calls.length > 0,
    willRetry: ({ event }) => event.type === "model.failed" && event.data.retryAt !== undefined,
    isLastOpenCall: ({ context }) => context.agent.calls.filter((call) => !call.result).length === 1,
    hasOpenCalls: ({ context }) => context.agent.calls.length > 0,
    hasReply: ({ context }) => context.agent.reply !== undefined,
  },
}).createMachine({
  id: "agent",
  // One level down, because XState copies its context key by key, which in V8 turns a wide object into a slow dictionary.
  context: ({ input }) => ({ agent: input }),
  initial: "pending",
  on: { "plan.reopened": stay },
  states: {
    pending: {
      on: {
        "task.queued": to("queued"),
        "task.started": to("ready"),
        "message.delivered": to("ready"),
        "task.sent_back": stay,
        "task.skipped": to("skipped"),
        "task.cancelled": to("cancelled"),
      },
    },
    queued: {
      on: {
        "task.started": to("ready"),
        "task.dequeued": to("pending"),
        "task.sent_back": stay,
        "task.skipped": to("skipped"),
        "task.cancelled": to("cancelled"),
      },
    },
    ready: {
      on: {
        ...stoppable,
        ...mayWait,
        ...mayDeliver,
        "task.preparing": to("preparing"),
        "task.noted": stay,
        "context.compacted": stay,
        "model.requested": to("thinking"),
        "tool.requested": to("acting"),
      },
    },
    preparing: {
      on: { ...stoppable, "task.equipped": to("ready"), "playbook.step_started": to("ready") },
    },
    thinking: {
      on: {
        ...stoppable,
        "model.replied": [{ guard: "madeCalls", ...to("acting") }, to("judging")],
        "model.failed": [{ guard: "willRetry", ...to("backingOff") }, to("ready")],
        "run.recovered": to("ready"),
      },
    },
    backingOff: {
      on: { ...stoppable, "task.continued": to("ready") },
    },
    acting: {
      on: {
        ...stoppable,
        ...mayWait,
        ...mayDeliver,
        "tool.started": stay,
        "tool.held": stay,
        "workspace.changed": stay,
        "tool.completed": closesCall,
        "tool.in_doubt": closesCall,
        "playbook.step_done": closesCall,
        "task.equipped": stay,
        "plan.started": stay,
        "plan.continued": stay,
        "plan.stopped": stay,
        "message.asked": stay,
      },
    },
    judging: {
      on: { ...stoppable, ...mayWait, ...mayDeliver, "task.noted": to("ready"), "message.answered": to("completed") },
    },
    waiting: {
      on: {
        ...stoppable,
        "task.waiting": stay,
        "person.asked": stay,
        "person.replied": stay,
        "workspace.acquired": stay,
        "task.continued": [
          { guard: "hasOpenCalls", ...to("acting") },
          { guard: "hasReply", ...to("judging") },
          to("ready"),
        ],
      },
    },
    landing: {
      on: { ...stoppable, "workspace.changed": stay, "task.completed": to("completed"), "task.noted": to("ready") },
    },
    completed: {
      on: { "task.sent_back": to("pending"), "task.invalidated": to("pending"), "task.failed": to("failed") },
    },
    failed: {
      on: { "task.reopened": to("pending"), "task.sent_back": to("pending"), "task.invalidated": to("pending") },
    },
    skipped: {
      on: { "task.reopened": to("pending") },
    },
    cancelled: {
      on: { "task.reopened": to("pending"), "task.sent_back": to("pending") },
    },
  },
});

export type AgentActor = ActorRefFrom<typeof agentMachine>;
export type AgentState = ReturnType<AgentActor["getSnapshot"]>["value"];
