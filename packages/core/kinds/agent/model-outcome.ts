import { CAPS } from "../../../../schemas/caps.ts";
import type { Draft, Role, Usage } from "../../../../schemas/types.ts";
import { termsOf } from "../../state/batches.ts";
import type { ModelOutcome, ModelReply } from "../../state/outcomes.ts";
import { event, type RuleEnv } from "../../state/rule.ts";
import type { Run } from "../../state/run.ts";
import { callId } from "../../task/tool-call.ts";
import { priced } from "../../team/prices.ts";
import type { Agent } from "./context.ts";
import { recordFailure } from "./outage.ts";
import { unwrapped } from "./prompt/deferred.ts";
import { requestTokens } from "./prompt/request.ts";
import { estimateTokens } from "./prompt/tokens.ts";

function usageOf(state: Run, task: Agent, role: Role, { usage, text, calls }: ModelReply): Usage {
  if (usage) return priced(state.teamOf(task), termsOf(task, role), usage);
  const inputTokens = requestTokens(state, task, role);
  const outputTokens = estimateTokens(text + calls.map((call) => call.name + call.arguments).join(""));
  return priced(state.teamOf(task), termsOf(task, role), { inputTokens, outputTokens, estimated: true });
}

/** It is asked for once, and the calls in its reply are not made. */
function recordSummary(state: Run, task: Agent, role: Role, outcome: ModelOutcome): Draft {
  const { requestHash, queuedMs } = outcome;
  const ofCall = { request: task.context.enteredSeq, requestHash, queuedMs };
  if (outcome.kind === "reply") {
    const text = outcome.finish === "refusal" ? "" : outcome.text;
    const usage = usageOf(state, task, role, outcome);
    return event("model.replied", task, { ...ofCall, text, calls: [], finish: outcome.finish, isSummary: true, usage });
  }
  const { kind, message, status, usage } = outcome;
  return event("model.failed", task, {
    ...ofCall,
    kind,
    message,
    status,
    usage: usage && priced(state.teamOf(task), termsOf(task, role), usage),
  });
}

export function recordModelOutcome(state: Run, task: Agent, role: Role, outcome: ModelOutcome, env: RuleEnv): Draft[] {
  if (task.context.summaryOf !== undefined) return [recordSummary(state, task, role, outcome)];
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
  const calls = outcome.calls.map((call, index) => ({
    id: callId(state, index, task.context.batch ? 1 : 0),
    ...unwrapped(state, task, call),
  }));
  const usage = usageOf(state, task, role, outcome);
  const request = task.context.enteredSeq;
  return [
    event("model.replied", task, { request, text, calls, finish, opaque, sources, usage, requestHash, queuedMs }),
  ];
}
