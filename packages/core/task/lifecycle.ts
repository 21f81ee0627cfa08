import { schedule } from "../plan/schedule.ts";
import type { TaskContext } from "../state/context.ts";
import {
  type Behaviour,
  type Chart,
  chartOf,
  type Memory,
  outTo,
  STAY,
  type States,
  type Transitions,
  to,
  working,
} from "../state/task-chart.ts";

const GOES_BACK: Transitions = { "task.sent_back": outTo("pending"), "task.invalidated": outTo("pending") };

const keepsResult = ({ again, isOnlyTalking }: TaskContext): boolean => again !== undefined || isOnlyTalking;

/**
 * The ways in which a step's work is cut short. A repeat that comes to no verdict leaves the result in place, and
 * stale, and so does a message that gets no reply. A failure with feedback is another's verdict.
 */
const STOPS: Transitions = {
  ...GOES_BACK,
  "task.failed": [
    { guard: ({ context, event }) => keepsResult(context.task) && !("feedback" in event.data), ...outTo("completed") },
    outTo("failed"),
  ],
  "task.cancelled": [{ guard: ({ context }) => keepsResult(context.task), ...outTo("completed") }, outTo("cancelled")],
};

const UNSTARTED: Transitions = {
  "task.started": to("ready"),
  "task.sent_back": STAY,
  "task.invalidated": STAY,
  "task.skipped": outTo("skipped"),
  "task.passed_over": outTo("completed"),
  "task.cancelled": outTo("cancelled"),
};

/** What a kind does while it cannot start yet. */
interface Meanwhile {
  readonly rule: NonNullable<Behaviour["rule"]>;
  readonly on: Transitions;
}

/** The chart of a kind of step. Its own `states` begin with `ready`, and lead out to `completed`. */
export const stepChart = (description: string, states: States, memory?: Memory, meanwhile?: Meanwhile): Chart =>
  chartOf(
    {
      description,
      on: { "plan.reopened": STAY },
      states: {
        pending: {
          description: "It lacks a result that it needs, or its plan has not let it go.",
          meta: { rule: (state, task, env) => schedule(state, task, false) ?? meanwhile?.rule(state, task, env) },
          on: { ...UNSTARTED, ...meanwhile?.on, "task.queued": outTo("queued") },
        },
        queued: {
          description: "It could start, but its parent has its fill of children.",
          meta: { rule: (state, task) => schedule(state, task, true) },
          on: { ...UNSTARTED, "task.dequeued": outTo("pending") },
        },
        working: working(states, { ...STOPS, "task.followed_up": STAY }),
        completed: { on: { ...GOES_BACK, "task.failed": outTo("failed"), "task.started": to("ready") } },
        failed: { on: { ...GOES_BACK, "task.reopened": outTo("pending") } },
        skipped: { on: { "task.reopened": outTo("pending") } },
        cancelled: { on: { "task.reopened": outTo("pending"), "task.sent_back": outTo("pending") } },
      },
    },
    memory,
  );
