import { durationMs } from "../../../../schemas/duration.ts";
import { own } from "../../../../schemas/json.ts";
import type { Trial } from "../../../../schemas/trial.ts";
import type { Draft, EventData, Json, Step } from "../../../../schemas/types.ts";
import { NEW_TASK, type TaskContext } from "../../state/context.ts";
import type { StepKind } from "../../state/kind.ts";
import { event, type Move, type RuleEnv } from "../../state/rule.ts";
import type { Run } from "../../state/run.ts";
import type { Task } from "../../state/task.ts";
import { type Memory, outTo, to } from "../../state/task-chart.ts";
import { extendUpdate } from "../../state/updates.ts";
import { NEVER, type Wait } from "../../state/wait.ts";
import { timeAt } from "../../task/backoff.ts";
import { stepChart } from "../../task/lifecycle.ts";
import { fail } from "../../task/stopping.ts";
import { USUAL } from "../usual.ts";

interface WaitContext extends TaskContext {
  /** Of its present attempt, once that has begun to wait. */
  readonly began: EventData<"wait.began"> | undefined;
}

const MEMORY: Memory<WaitContext> = {
  initial: { ...NEW_TASK, began: undefined },
  update: extendUpdate<WaitContext>({
    "task.started": () => ({ began: undefined }),
    "wait.began": (_, { data }) => ({ began: data }),
  }),
};

const beganOf = ({ context }: Task): WaitContext["began"] => (context as WaitContext).began;
const nameOf = ({ wait }: Step): string | undefined => (typeof wait === "object" ? wait.for : undefined);
const lengthOf = ({ wait }: Step): string | undefined => (typeof wait === "object" ? wait.timeout : wait);

const endWith = (task: Task, output: Json): Draft[] => [event("task.completed", task, { output })];

/** In a trial a wait takes no time. */
function skipAhead(task: Task, { sent = {}, timedOut = [] }: Trial): Move {
  const name = nameOf(task.step);
  const hasEnd = lengthOf(task.step) !== undefined;
  const data = name === undefined || (hasEnd && timedOut.includes(task.id)) ? undefined : own(sent, name);
  if (data !== undefined || hasEnd) return endWith(task, data ?? null);
  return fail(
    task,
    "not_given",
    `It waits for "${name}" with no timeout, and this case has no such data. Give it under "sent".`,
  );
}

function begin(state: Run, task: Task, { nowMs }: RuleEnv): Move {
  const name = beganOf(task)?.for ?? nameOf(task.step);
  const sent = name === undefined ? undefined : state.sent.get(name);
  if (sent) return endWith(task, sent.data);
  if (state.context.trial) return skipAhead(task, state.context.trial);
  const length = lengthOf(task.step);
  const until = length === undefined ? undefined : timeAt(nowMs + durationMs(length));
  return [event("wait.began", task, { ...(until && { until }), ...(name !== undefined && { for: name }) })];
}

/** A log may be cut between a result's withdrawal and that of what rests on it. */
function endIfCurrent(state: Run, task: Task, output: Json): Draft[] | undefined {
  const isCurrent = state.resultsOf(task.context.basis).every((used) => used.task.result === used);
  return isCurrent ? endWith(task, output) : undefined;
}

function waitOf(state: Run, task: Task): Wait {
  const { until, for: name } = beganOf(task) ?? {};
  return {
    untilMs: until === undefined ? NEVER : Date.parse(until),
    ...(name !== undefined && { for: "data" }),
    ofStep: { name },
    rests: true,
    atTime: () => endIfCurrent(state, task, null),
  };
}

/** Its data may have been only recorded, so it is due until a process has taken that up. */
function dataToTake(state: Run, task: Task): Wait[] {
  const sent = state.sent.get(beganOf(task)?.for ?? "");
  return sent ? [{ untilMs: 0, rests: true, atTime: () => endIfCurrent(state, task, sent.data) }] : [];
}

function describe(step: Step): string {
  const name = nameOf(step);
  const length = lengthOf(step);
  if (name === undefined) return `wait ${length}`;
  return `wait for ${name}${length === undefined ? "" : `, at most ${length}`}`;
}

/** A step that waits for a time, or for data from outside. */
export const waitStep: StepKind = {
  ...USUAL,
  key: "wait",
  givesNoVerdict: true,
  chart: stepChart(
    "wait",
    {
      ready: {
        description: "It takes the data, if that is there, or else fixes its time.",
        meta: { rule: begin, waits: dataToTake },
        on: { "wait.began": to("asleep"), "task.completed": outTo("completed") },
      },
      asleep: {
        description: "Nothing runs. Data that was accepted in time wakes it, and otherwise its result is null.",
        tags: "waiting",
        meta: { waits: (state, task) => [waitOf(state, task)] },
        on: { "run.sent": to("ready"), "task.completed": outTo("completed") },
      },
    },
    MEMORY,
  ),
  icon: "wait",
  takesSlot: false,
  takesWorkspace: false,
  onlyWaits: true,
  dataName: nameOf,
  doer: () => "wait",
  gist: describe,
  describe,
};
