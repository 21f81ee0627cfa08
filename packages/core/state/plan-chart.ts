import { type ActorRefFrom, assign, setup } from "xstate";
import type { Event, PlannedStep } from "../../../schemas/types.ts";

export interface PlanContext {
  /** `single` is one delegated task, `each` the items of a step's list, and `team` a child team's own plan. */
  readonly mode: Event<"plan.started">["data"]["mode"];
  /** By step id, in the order written. */
  readonly steps: Map<string, PlannedStep>;
  /** By step id, the seq since which it has been among the steps. */
  readonly joined: Map<string, number>;
  /** In wave mode, the tasks that may each start once after `waveSeq`. */
  readonly wave: ReadonlySet<string>;
  readonly waveSeq: number;
  /** When its steps were last written. */
  readonly listedSeq: number;
  readonly endedSeq: number;
  /** When its first item began, if its list is not whole yet. */
  readonly earlySeq: number | undefined;
}

const byId = (steps: readonly PlannedStep[]): PlanContext["steps"] => new Map(steps.map((step) => [step.id, step]));

const joinedAt = (seq: number, steps: readonly PlannedStep[], before?: PlanContext["joined"]): PlanContext["joined"] =>
  new Map(steps.map(({ id }) => [id, before?.get(id) ?? seq]));

/** In place, since a copy for each item would cost the square of a long list. */
function addTo({ steps, joined }: PlanContext, seq: number, added: readonly PlannedStep[]): Partial<PlanContext> {
  for (const step of added) {
    steps.set(step.id, step);
    joined.set(step.id, seq);
  }
  return {};
}

const types: { context?: PlanContext; input?: Event<"plan.started">; events?: Event } = {};

/**
 * A plan is a graph of steps: the run's own, an agent's `plan`, a list's items, or a child team's steps. A lead is a
 * plan of one step, and so is a `delegate` call. The verifier is a step that reviews the result.
 */
export const planMachine = setup({ types }).createMachine({
  id: "plan",
  context: ({ input: { seq, data } }) => ({
    mode: data.mode,
    steps: byId(data.steps),
    joined: joinedAt(seq, data.steps),
    wave: new Set(data.steps.filter((step) => step.needs.length === 0).map((step) => step.taskId)),
    waveSeq: seq,
    listedSeq: seq,
    endedSeq: 0,
    earlySeq: data.early && seq,
  }),
  initial: "running",
  on: {
    "plan.revised": {
      actions: assign(({ context, event: { seq, data } }) =>
        data.early
          ? addTo(context, seq, data.steps)
          : {
              steps: byId(data.steps),
              joined: joinedAt(seq, data.steps, context.joined),
              listedSeq: seq,
              earlySeq: undefined,
            },
      ),
    },
  },
  states: {
    running: { on: { "plan.paused": "paused", "plan.ended": "ended" } },
    paused: {
      on: {
        "plan.continued": {
          target: "running",
          actions: assign(({ event }) => ({ wave: new Set(event.data.wave), waveSeq: event.seq })),
        },
        "plan.stopped": "stopping",
        "plan.ended": "ended",
      },
    },
    stopping: { on: { "plan.ended": "ended" } },
    ended: {
      entry: assign({ endedSeq: ({ event }) => event.seq }),
      on: {
        // Nobody waits between waves any more, so what is done again runs to its end.
        "plan.reopened": {
          target: "running",
          actions: assign({ mode: ({ context }) => (context.mode === "wave" ? "full" : context.mode) }),
        },
      },
    },
  },
});

export type PlanActor = ActorRefFrom<typeof planMachine>;
export type PlanState = ReturnType<PlanActor["getSnapshot"]>["value"];
