import { type ActorRefFrom, assign, setup } from "xstate";
import { NEW_TASK, type TaskContext } from "./context.ts";
import type { Effect } from "./effect.ts";
import type { Move, RuleEnv } from "./rule.ts";
import type { Run } from "./run.ts";
import type { Task } from "./task.ts";
import { extendUpdate, type TaskEvent } from "./updates.ts";
import type { Wait } from "./wait.ts";

/**
 * - `waiting`: it has let go of the workspace, and its deadline does not run.
 * - `thinking`, `retrying`: a model call is in flight, or is to be made again.
 * - `paying`: a model call of any sort is in flight.
 * - `midTurn`: it takes no question just now. `betweenTurns`: it pauses here while it answers one.
 * - `conversing`: whoever plays the agent has more to hear.
 * - `delivered`: its result came in time, so its deadline no longer runs.
 */
export type Tag =
  "waiting" | "thinking" | "paying" | "retrying" | "midTurn" | "betweenTurns" | "conversing" | "delivered";

/** What a task does in one state. It is the state's `meta`. */
export interface Behaviour {
  /** Decides what happens next. */
  rule?(state: Run, task: Task, env: RuleEnv): Move;
  /** What must be running while the task is here. */
  awaits?(state: Run, task: Task): Effect[];
  /** The times and messages that it waits for here. */
  waits?(state: Run, task: Task): Wait[];
  /** What people are shown while the task is here. */
  shows?(task: Task): { readonly doing: "model" | "tool" | "waiting"; readonly label: string };
}

/** What a kind remembers beside what every task does. */
export interface Memory<Context extends TaskContext = TaskContext> {
  readonly initial: Context;
  update(context: Context, event: TaskEvent): Context;
}

const PLAIN: Memory = { initial: NEW_TASK, update: extendUpdate({}) };

interface Types {
  /** One level down, because XState copies its context key by key, which in V8 turns a wide object into a slow dictionary. */
  context?: { task: TaskContext };
  events?: TaskEvent;
  input?: TaskContext | undefined;
  tags?: Tag;
  meta?: Behaviour;
}

const types: Types = {};

const chartsWith = (memory: Memory) =>
  setup({
    types,
    actions: { remember: assign(({ context, event }) => ({ task: memory.update(context.task, event) })) },
  });

export type State = Parameters<ReturnType<typeof chartsWith>["createStateConfig"]>[0];
export type States = Readonly<Record<string, State>>;
/** The events that are legal in a state, and where each leads. */
export type Transitions = NonNullable<State["on"]>;

interface Transition {
  readonly target?: string;
  readonly actions: "remember";
}

/** The event is legal, and the task stays where it is. */
export const STAY: Transition = { actions: "remember" };

/** Leads to another of the states in which a task is at work. */
export const to = (state: string): Transition => ({ target: `#working.${state}`, actions: "remember" });

/** Leads to one of the states before or after its work. */
export const outTo = (state: string): Transition => ({ target: `#task.${state}`, actions: "remember" });

/** Gives a state whose rule may call for a wait a child state in which to spend it. Only that rule holds there. */
export const mayWait = ({ description, tags, meta, on }: State): State => ({
  description,
  initial: "active",
  on: { "person.asked": STAY },
  states: {
    active: { tags, meta, on: { "task.waiting": { ...STAY, target: "waiting" }, ...on } },
    waiting: {
      tags: "waiting",
      meta: { rule: meta?.rule },
      on: { "task.waiting": STAY, "workspace.acquired": STAY, "task.continued": { ...STAY, target: "active" } },
    },
  },
});

/** The state in which a task is at work. Its `states` begin with `ready`, and the `exits` are open from each. */
export const working = (states: States, exits: Transitions): State => ({
  id: "working",
  initial: "ready",
  // A question about the sandbox stays open while the task that asked it turns to something else.
  on: { "run.recovered": STAY, "person.replied": STAY, ...exits },
  states,
});

/** There is no `invoke` or `after`, because XState reruns restored promises and loses restored timers. */
const machineOf = ({ description, states, on }: State, memory: Memory) =>
  chartsWith(memory).createMachine({
    id: "task",
    description,
    context: ({ input }) => ({ task: { ...memory.initial, ...input } }),
    initial: "pending",
    on,
    states,
  });

export type Machine = ReturnType<typeof machineOf>;
export type TaskActor = ActorRefFrom<Machine>;

/** Its machine is made on first use, since a process meets few of the kinds. */
export type Chart = () => Machine;

export function chartOf(root: State, memory: Memory = PLAIN): Chart {
  let machine: Machine | undefined;
  return () => {
    machine ??= machineOf(root, memory);
    return machine;
  };
}
