import { CAPS } from "../../../../schemas/caps.ts";
import type { Draft, Role, Usage } from "../../../../schemas/types.ts";
import type { ModelFailure, ModelOutcome, ModelReply } from "../../outcomes.ts";
import type { RunState } from "../../run/run-state.ts";
import { type Effect, effectId } from "../../task/effect.ts";
import { event, type RuleEnv } from "../../task/rule.ts";
import { fail } from "../../task/stopping.ts";
import { callId } from "../../task/tool-call.ts";
import { priced } from "../../team/prices.ts";
import type { Work } from "../../work.ts";
import type { Agent } from "./context.ts";
import { modelRequest } from "./prompt/request.ts";
import { estimateTokens, requestTokens } from "./prompt/tokens.ts";

const JITTER = 0.25;
const MAX_BACKOFF_MS = 5 * 60_000;
const MAX_RETRY_AFTER_MS = 60 * 60_000;

function usageOf(state: RunState, task: Agent, role: Role, { usage, text, calls }: ModelReply): Usage {
  if (usage) return priced(state.team, role.model, usage);
  const inputTokens = requestTokens(modelRequest(state, task, role));
  const outputTokens = estimateTokens(text + calls.map((call) => call.name + call.arguments).join(""));
  return priced(state.team, role.model, { inputTokens, outputTokens, estimated: true });
}

function recordFailure(
  state: RunState,
  task: Agent,
  role: Role,
  failure: ModelFailure,
  { nowMs, random }: RuleEnv,
): Draft[] {
  const { kind, message, status, retryAfterMs = 0, usage, requestHash, queuedMs } = failure;
  const { failures, enteredSeq: request } = task.context;
  const data = {
    request,
    kind,
    message,
    status,
    usage: usage && priced(state.team, role.model, usage),
    requestHash,
    queuedMs,
  };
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

function recordModelOutcome(state: RunState, task: Agent, role: Role, outcome: ModelOutcome, env: RuleEnv): Draft[] {
  if (outcome.kind !== "reply") return recordFailure(state, task, role, outcome, env);
  const { text, finish, opaque, requestHash, queuedMs } = outcome;
  if (outcome.calls.length > CAPS.callsPerReply) {
    const message = `The reply has ${outcome.calls.length} tool calls, and the most is ${CAPS.callsPerReply}.`;
    const failure = { kind: "transient", message, usage: outcome.usage, requestHash, queuedMs } as const;
    return recordFailure(state, task, role, failure, env);
  }
  const calls = outcome.calls.map((call, index) => ({ id: callId(state, index), ...call }));
  const usage = usageOf(state, task, role, outcome);
  const request = task.context.enteredSeq;
  return [event("model.replied", task, { request, text, calls, finish, opaque, usage, requestHash, queuedMs })];
}

const UNSENT = "The call was not sent: the budget ran out while it queued.";

export function modelCall(state: RunState, task: Agent): Effect[] {
  const role = state.roleOf(task);
  if (!role) return [];
  const { timeoutMs, stallMs } = role;
  const seq = task.context.enteredSeq;
  const work = (): Work => {
    const request = modelRequest(state, task, role);
    return { type: "model", run: state.id, task: task.id, seq, team: state.team, request, timeoutMs, stallMs };
  };
  const on: Effect["on"] = {
    model: ({ result }, env) => recordModelOutcome(state, task, role, result, env),
    unsent: () => [event("model.failed", task, { request: seq, kind: "transient", message: UNSENT })],
  };
  return [{ ...effectId(task, "model"), work, on }];
}
