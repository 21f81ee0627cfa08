import { CAPS } from "../../../../schemas/caps.ts";
import type { Draft, Role, Usage } from "../../../../schemas/types.ts";
import type { ModelOutcome, ModelReply } from "../../outcomes.ts";
import type { RunState } from "../../run/run-state.ts";
import { type Effect, effectId } from "../../task/effect.ts";
import { event, type RuleEnv } from "../../task/rule.ts";
import { callId } from "../../task/tool-call.ts";
import { priced } from "../../team/prices.ts";
import type { Work } from "../../work.ts";
import type { Agent } from "./context.ts";
import { goAround, mannersOf, recordFailure } from "./outage.ts";
import { modelRequest, requestTokens } from "./prompt/request.ts";
import { estimateTokens } from "./prompt/tokens.ts";

function usageOf(state: RunState, task: Agent, role: Role, { usage, text, calls }: ModelReply): Usage {
  if (usage) return priced(state.team, role.model, usage);
  const inputTokens = requestTokens(state, task, role);
  const outputTokens = estimateTokens(text + calls.map((call) => call.name + call.arguments).join(""));
  return priced(state.team, role.model, { inputTokens, outputTokens, estimated: true });
}

function recordModelOutcome(state: RunState, task: Agent, role: Role, outcome: ModelOutcome, env: RuleEnv): Draft[] {
  if (outcome.kind !== "reply") return recordFailure(state, task, role, outcome, env);
  const { text, finish, opaque, sources, requestHash, queuedMs } = outcome;
  if (outcome.calls.length > CAPS.callsPerReply) {
    const message = `The reply has ${outcome.calls.length} tool calls, and the most is ${CAPS.callsPerReply}.`;
    const failure = {
      kind: "transient",
      message,
      isOfRequest: true,
      usage: outcome.usage,
      requestHash,
      queuedMs,
    } as const;
    return recordFailure(state, task, role, failure, env);
  }
  const calls = outcome.calls.map((call, index) => ({ id: callId(state, index), ...call }));
  const usage = usageOf(state, task, role, outcome);
  const request = task.context.enteredSeq;
  return [
    event("model.replied", task, { request, text, calls, finish, opaque, sources, usage, requestHash, queuedMs }),
  ];
}

const UNSENT = "The call was not sent: the budget ran out while it queued.";

export function modelCall(state: RunState, task: Agent): Effect[] {
  const role = state.roleOf(task);
  if (!role) return [];
  const { timeoutMs, stallMs } = role;
  const seq = task.context.enteredSeq;
  const work = (env: Pick<RuleEnv, "isService">): Work => {
    const request = modelRequest(state, task, role);
    const manners = mannersOf(state, task, role, env);
    return { type: "model", manners, run: state.id, task: task.id, seq, team: state.team, request, timeoutMs, stallMs };
  };
  const on: Effect["on"] = {
    model: ({ result }, env) => recordModelOutcome(state, task, role, result, env),
    away: (away, env) => goAround(state, task, role, away, env),
    undelivered: ({ reason }, env) => recordFailure(state, task, role, { kind: "transient", message: reason }, env),
    unsent: () => [event("model.failed", task, { request: seq, kind: "transient", message: UNSENT })],
  };
  const { queue: name } = task.context;
  return [{ ...effectId(task, "model"), queue: name === undefined ? undefined : { name, timeoutMs }, work, on }];
}
