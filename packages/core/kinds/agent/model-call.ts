import { CAPS } from "../../../../schemas/caps.ts";
import type { Draft } from "../../../../schemas/events.ts";
import type { Usage } from "../../../../schemas/model.ts";
import type { Role } from "../../../../schemas/team.ts";
import type { ModelFailure, ModelOutcome, ModelReply, ReportedUsage } from "../../outcomes.ts";
import type { RunState } from "../../run/run-state.ts";
import { callId } from "../../task/calls.ts";
import { event, type RuleEnv } from "../../task/rule.ts";
import { fail } from "../../task/stopping.ts";
import type { Task } from "../../task/task.ts";
import { priceOf } from "../../team/prices.ts";
import { modelRequest } from "./prompt/request.ts";
import { estimateTokens, requestTokens } from "./prompt/tokens.ts";

const JITTER = 0.25;
const MAX_BACKOFF_MS = 5 * 60_000;
const MAX_RETRY_AFTER_MS = 60 * 60_000;

function priced({ team }: RunState, { model }: Role, usage: Usage): Usage {
  const price = priceOf(team, model, usage.inputTokens);
  if (!price) return usage;
  const { inputTokens, cachedInputTokens: read = 0, cacheWriteTokens: written = 0 } = usage;
  const input =
    (inputTokens - read - written) * price.input +
    read * (price.cachedInput ?? price.input) +
    written * (price.cacheWrite ?? price.input);
  return { ...usage, cost: (input + usage.outputTokens * price.output) / 1e6 };
}

function usageOf(state: RunState, task: Task, role: Role, { usage, text, calls }: ModelReply): Usage {
  if (usage) return priced(state, role, usage);
  const inputTokens = requestTokens(modelRequest(state, task, role));
  const outputTokens = estimateTokens(text + calls.map((call) => call.name + call.arguments).join(""));
  return priced(state, role, { inputTokens, outputTokens, estimated: true });
}

function recordFailure(
  state: RunState,
  task: Task,
  role: Role,
  failure: ModelFailure,
  { nowMs, random }: RuleEnv,
): Draft[] {
  const { kind, message, status, retryAfterMs = 0, usage, requestHash, queuedMs } = failure;
  const { failures, enteredSeq: request } = task.context;
  const data = { request, kind, message, status, usage: usage && priced(state, role, usage), requestHash, queuedMs };
  if (kind === "overflow") return [event("model.failed", task, data)];
  if (kind === "fatal" || failures >= role.retries) {
    const tries = kind === "fatal" || failures === 0 ? "" : ` It was tried ${failures + 1} times.`;
    return [event("model.failed", task, data), ...fail(task, "model_error", `${role.model}: ${message}${tries}`)];
  }
  const backoffMs =
    Math.min(role.backoffMs * 2 ** failures, Math.max(role.backoffMs, MAX_BACKOFF_MS)) * (1 + JITTER * random());
  const delayMs = Math.max(backoffMs, Math.min(retryAfterMs, MAX_RETRY_AFTER_MS));
  return [event("model.failed", task, { ...data, retryAt: new Date(nowMs + Math.ceil(delayMs)).toISOString() })];
}

export function recordModelOutcome(
  state: RunState,
  task: Task,
  role: Role,
  outcome: ModelOutcome,
  env: RuleEnv,
): Draft[] {
  if (outcome.kind !== "reply") return recordFailure(state, task, role, outcome, env);
  const { text, finish, opaque, requestHash, queuedMs } = outcome;
  if (outcome.calls.length > CAPS.callsPerReply) {
    const message = `The reply has ${outcome.calls.length} tool calls, and the most is ${CAPS.callsPerReply}.`;
    return recordFailure(
      state,
      task,
      role,
      { kind: "transient", message, usage: outcome.usage, requestHash, queuedMs },
      env,
    );
  }
  const calls = outcome.calls.map((call, index) => ({ id: callId(state, index), ...call }));
  const usage = usageOf(state, task, role, outcome);
  return [
    event("model.replied", task, {
      request: task.context.enteredSeq,
      text,
      calls,
      finish,
      opaque,
      usage,
      requestHash,
      queuedMs,
    }),
  ];
}

/** A reply that nobody waits for any more still cost money. */
export const recordDiscarded = (state: RunState, task: Task, role: Role, usage: ReportedUsage): Draft[] => [
  event("model.discarded", task, { usage: priced(state, role, usage) }),
];
