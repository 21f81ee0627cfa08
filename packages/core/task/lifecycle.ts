import { schedule } from "../plan/schedule.ts";
import { type Chart, chartOf, type Memory, STAY, type States, type Transitions, workingStates } from "./chart.ts";

const GOES_BACK: Transitions = { "task.sent_back": "pending", "task.invalidated": "pending" };

/** A repeat that comes to no verdict leaves the result in place, and stale. A failure with feedback is another's verdict. */
const unlessRepeat = (to: string): Transitions["task.failed"] => [
  { when: ({ again }, { data }) => again !== undefined && !("feedback" in data), to: "completed" },
  { to },
];

/** The ways in which a step's work is cut short. */
export const STOPS: Transitions = {
  ...GOES_BACK,
  "task.failed": unlessRepeat("failed"),
  "task.cancelled": unlessRepeat("cancelled"),
};

const UNSTARTED: Transitions = {
  "task.started": "ready",
  "task.sent_back": STAY,
  "task.skipped": "skipped",
  "task.passed_over": "completed",
  "task.cancelled": "cancelled",
};

/** The states that every step has, before and after its work. */
export const LIFECYCLE: States = {
  pending: { on: { ...UNSTARTED, "task.queued": "queued" }, rule: (state, task) => schedule(state, task, false) },
  queued: { on: { ...UNSTARTED, "task.dequeued": "pending" }, rule: (state, task) => schedule(state, task, true) },
  completed: { on: { ...GOES_BACK, "task.failed": "failed", "task.started": "ready" } },
  failed: { on: { ...GOES_BACK, "task.reopened": "pending" } },
  skipped: { on: { "task.reopened": "pending" } },
  cancelled: { on: { "task.reopened": "pending", "task.sent_back": "pending" } },
};

/** The chart of a kind of step. Its own `states` begin with `ready`, and lead to `completed`. */
export function stepChart(id: string, states: States, memory?: Memory): Chart {
  const all = Object.entries({ ...LIFECYCLE, ...workingStates(states, STOPS) });
  const reopenable = all.map(([name, state]) => [name, { ...state, on: { ...state.on, "plan.reopened": STAY } }]);
  return chartOf(id, Object.fromEntries(reopenable), memory);
}
