import { type AnyStateMachine, assign, createMachine } from "xstate";
import type { EventType } from "../../../schemas/types.ts";
import type { RunState } from "../run/run-state.ts";
import { NEW_TASK, type TaskContext } from "./context.ts";
import type { Effect } from "./effect.ts";
import type { Move, RuleEnv } from "./rule.ts";
import type { Task } from "./task.ts";
import { extendUpdate, type TaskEvent } from "./updates.ts";

/**
 * - `waiting`: for a person, other tasks, the workspace or a budget.
 * - `thinking`, `retrying`: a model call is in flight, or is to be made again.
 * - `midTurn`: it takes no question just now. `betweenTurns`: it pauses here while it answers one.
 * - `delivered`: its result came in time, so its deadline no longer runs.
 */
export type Tag = "waiting" | "thinking" | "retrying" | "midTurn" | "betweenTurns" | "delivered";

export const STAY = null;
type Target = string | typeof STAY;
/** The first whose `when` holds is taken. */
type Choice = readonly { readonly to: Target; when?(context: TaskContext, event: TaskEvent): boolean }[];
/** The events that are legal in a state, and where each leads. */
export type Transitions = { readonly [Type in EventType]?: Target | Choice };

export interface State<Own extends Task = Task> {
  readonly on: Transitions;
  readonly tags?: readonly Tag[];
  /** Decides what happens next. */
  rule?(state: RunState, task: Own, env: RuleEnv): Move;
  /** What must be running while the task is here. */
  awaits?(state: RunState, task: Own): Effect[];
  /** What people are shown while the task is here. */
  shows?(task: Own): { readonly doing: "model" | "tool" | "waiting"; readonly label: string };
  /** Its rule may call for a wait, which the task spends in a state of its own. */
  readonly mayWait?: true;
}
export type States<Own extends Task = Task> = Readonly<Record<string, State<Own>>>;

/** Each state's node has its `State` as `meta`. */
export type Chart = AnyStateMachine;

const CONSULTS: Transitions = { "person.asked": STAY, "person.replied": STAY };

const waitingIn = (name: string, { rule }: State): State => ({
  on: { ...CONSULTS, "task.waiting": STAY, "workspace.acquired": STAY, "task.continued": name },
  tags: ["waiting"],
  ...(rule && { rule }),
});

/** Adds the waits, and the `exits` that are open from every state. */
export function workingStates(states: States, exits: Transitions): States {
  const all = Object.entries(states).flatMap(([name, state]): [string, State][] => {
    if (!state.mayWait) return [[name, state]];
    const waiting = `${name}Waiting`;
    return [
      [name, { ...state, on: { ...CONSULTS, "task.waiting": waiting, ...state.on } }],
      [waiting, waitingIn(name, state)],
    ];
  });
  return Object.fromEntries(
    all.map(([name, state]) => [name, { ...state, on: { "run.recovered": STAY, ...exits, ...state.on } }]),
  );
}

/** What a kind remembers beside what every task does. */
export interface Memory<Context extends TaskContext = TaskContext> {
  readonly initial: Context;
  update(context: Context, event: TaskEvent): Context;
}

const PLAIN: Memory = { initial: NEW_TASK, update: extendUpdate({}) };

/** One level down, because XState copies its context key by key, which in V8 turns a wide object into a slow dictionary. */
type Step = { context: { task: TaskContext }; event: TaskEvent };

/** There is no `invoke` or `after`, because XState reruns restored promises and loses restored timers. */
export function chartOf(id: string, states: States, memory: Memory = PLAIN): Chart {
  const actions = assign(({ context, event }: Step) => ({ task: memory.update(context.task, event) }));
  const transitions = (given: Target | Choice) =>
    (typeof given === "string" || given === STAY ? [{ to: given }] : given).map(({ to, when }: Choice[number]) => ({
      target: to ?? undefined,
      guard: when && (({ context, event }: Step) => when(context.task, event)),
      actions,
    }));
  const nodeOf = (state: State) => ({
    meta: state,
    tags: state.tags,
    on: Object.fromEntries(Object.entries(state.on).map(([type, given]) => [type, transitions(given)])),
  });
  return createMachine({
    id,
    context: ({ input }: { input?: TaskContext }) => ({ task: { ...memory.initial, ...input } }),
    initial: "pending",
    states: Object.fromEntries(Object.entries(states).map(([name, state]) => [name, nodeOf(state)])),
    // XState infers its types from a literal, and this one is made from a table.
  } as never);
}
