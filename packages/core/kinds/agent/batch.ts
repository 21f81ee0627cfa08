import { BATCH_STAY_MS } from "../../../../schemas/summary.ts";
import type { Draft, Role } from "../../../../schemas/types.ts";
import { keeperOfSlots } from "../../plan/schedule.ts";
import { type Batch, checkOn, type SentBatch } from "../../state/batches.ts";
import { type Effect, effectId } from "../../state/effect.ts";
import type { ModelOutcome } from "../../state/outcomes.ts";
import { event, type Move, type RuleEnv } from "../../state/rule.ts";
import type { Run } from "../../state/run.ts";
import { mayWait, STAY, type State, type States, to } from "../../state/task-chart.ts";
import { NEVER } from "../../state/wait.ts";
import type { Work } from "../../state/work.ts";
import { timeAt } from "../../task/backoff.ts";
import { approves, consult, failAsDenied } from "../../task/people.ts";
import type { Agent } from "./context.ts";
import { recordModelOutcome } from "./model-outcome.ts";
import { modelRequest } from "./prompt/request.ts";
import { reuseFor } from "./reuse.ts";

// A call of the tier `batch`. The log has it before the service can, so it is never sent twice unasked.

const FIRST_POLL_MS = 2000;
const LONGEST_POLL_MS = 55_000;
const SENT_AGAIN = "Its batch was lost, and a person has had it sent again.";

/** Whoever follows the run stays for a minute, and gets a last look then. */
function nextPollMs(sentMs: number, nowMs: number): number {
  const dueMs = nowMs + Math.min(Math.max((nowMs - sentMs) / 2, FIRST_POLL_MS), LONGEST_POLL_MS);
  return nowMs < sentMs + BATCH_STAY_MS ? Math.min(dueMs, sentMs + BATCH_STAY_MS) : dueMs;
}

const sentOf = ({ context: { batch } }: Agent): SentBatch | undefined =>
  batch?.ticket === undefined ? undefined : (batch as SentBatch);

function batchCall(state: Run, task: Agent): Effect[] {
  const role = state.roleOf(task);
  if (!role) return [];
  const sent = sentOf(task);
  const work = (): Work => ({
    type: "batch",
    run: state.id,
    id: `${state.context.nonce}_${task.context.enteredSeq}`,
    team: state.teamOf(task),
    request: modelRequest(state, task, role),
    reuse: reuseFor(state, task, role),
    sent,
  });
  const on: Effect["on"] = {
    batching: ({ ticket, size }) => [event("batch.sending", task, { ticket, size })],
    batched: ({ batch, problem }, { nowMs }) => [
      event("batch.awaited", task, { batch, problem, pollAt: timeAt(nextPollMs(sent?.sentMs ?? nowMs, nowMs)) }),
    ],
    batchLost: ({ reason }) => [event("batch.lost", task, { reason })],
    model: ({ result }, env) => returned(state, task, role, result, env),
  };
  return [{ ...effectId(task, "batch"), work, on }];
}

const returned = (state: Run, task: Agent, role: Role, outcome: ModelOutcome, env: RuleEnv): Draft[] => [
  event("task.continued", task, {}),
  ...recordModelOutcome(state, task, role, outcome, env),
];

/** One question serves all of the run's calls in the batch. */
function askToResend(state: Run, task: Agent): Move {
  const { batch: { ticket = "", sentMs = 0 } = {}, lostBecause, enteredSeq: request } = task.context;
  const resend = [event("model.failed", task, { request, kind: "transient", message: SENT_AGAIN })];
  const { mayResend } = state.batches.get(ticket) ?? {};
  if (mayResend !== undefined) return mayResend ? resend : failAsDenied(task, { approve: false });
  const text = (): string =>
    `A batch of model calls was sent at ${timeAt(sentMs)}, and its replies cannot be found: ${lostBecause} Send its calls again? You may then pay for them twice.`;
  return consult(state, task, { topic: "batch", call: ticket, text }, (reply) =>
    approves(reply) ? resend : failAsDenied(task, reply),
  );
}

const inBatch = (description: string, isAtService: boolean, on: State["on"]): State => ({
  description,
  tags: ["waiting", "paying", "midTurn"],
  meta: {
    waits: () => [{ for: "model", untilMs: NEVER, rests: isAtService }],
    ...(!isAtService && { awaits: batchCall }),
  },
  on: { "task.continued": to("thinking"), ...on },
});

export const BATCH_STATES: States = {
  gathering: inBatch("Its call waits for others, to be sent with them.", false, { "batch.sending": to("sending") }),
  sending: inBatch("The service may have its call by now.", false, {
    "batch.awaited": to("batched"),
    "run.recovered": to("batched"),
  }),
  batched: inBatch("The service has its call. No process need stay.", true, { "batch.checking": to("collecting") }),
  collecting: inBatch("It asks the service about the batch.", false, {
    "batch.awaited": to("batched"),
    "batch.lost": to("batchLost"),
  }),
  batchLost: mayWait({
    description: "The batch cannot be found, so a person says whether its call is sent again.",
    tags: "midTurn",
    meta: { rule: askToResend },
    on: { "model.failed": to("ready"), "task.continued": STAY },
  }),
};

function hasRoom(state: Run, { waiting: [first] }: Batch): boolean {
  // Tasks that wait for the budget keep their places, and the run ends only once what is paid for has come.
  if (state.overBudget.size > 0) return true;
  // Those that have the places may be waiting for one of these.
  if (state.busy.size === 0) return true;
  return !!first?.plan && first.plan.siblings.working.size < state.teamOf(keeperOfSlots(first)).limits.children;
}

/** One task asks about a batch when that is due. Once it has its answer, the others fetch theirs as places come free. */
export function checkOnBatches(state: Run, { nowMs }: RuleEnv): Draft[] | undefined {
  if (state.phase !== "running") return undefined;
  for (const batch of state.batches.values()) {
    const isDue = batch.isOver ? hasRoom(state, batch) : batch.atWork.size === 0 && batch.pollAtMs <= nowMs;
    if (isDue && batch.waiting.size > 0) return checkOn(batch);
  }
  return undefined;
}
