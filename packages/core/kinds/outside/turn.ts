import { isJsonObject, parseJson } from "../../../../schemas/json.ts";
import type { Draft, Role, ToolCall } from "../../../../schemas/types.ts";
import { type Effect, effectId } from "../../state/effect.ts";
import type { ModelFailure, ModelReply } from "../../state/outcomes.ts";
import { placeOf } from "../../state/place.ts";
import { event, type Move, type RuleEnv } from "../../state/rule.ts";
import type { Run } from "../../state/run.ts";
import type { AgentWork } from "../../state/work.ts";
import { backoffMs, timeAt } from "../../task/backoff.ts";
import { spentBudget } from "../../task/budget.ts";
import { patienceOf } from "../../task/queues.ts";
import { fail } from "../../task/stopping.ts";
import { callId } from "../../task/tool-call.ts";
import { recordChanges } from "../../task/workspace.ts";
import { estimateTokens } from "../agent/prompt/tokens.ts";
import { withoutJsonFence } from "../agent/reply-text.ts";
import { currentStep, endingTool } from "../agent/rights.ts";
import type { Outsider } from "./context.ts";
import { promptOf, toolsShown } from "./prompt.ts";

const LONGEST_PAUSE_MS = 24_000;

/** An agent ends a playbook's step, or gives a verdict, by ending its message. */
function callIn(task: Outsider, { text, finish }: ModelReply): Omit<ToolCall, "id">[] {
  if (task.actsFor !== task || finish !== "stop") return [];
  if (currentStep(task)) return [{ name: "step_done", arguments: '{"evidence":""}' }];
  const name = endingTool(task);
  const json = withoutJsonFence(text).trim();
  return name !== "finish" && isJsonObject(parseJson(json)) ? [{ name, arguments: json }] : [];
}

function recordReply(state: Run, task: Outsider, reply: ModelReply, sent: string, before: number): Draft {
  const { enteredSeq: request, sessionCost } = task.context;
  const { text, finish } = reply;
  const calls = (reply.calls.length > 0 ? reply.calls : callIn(task, reply)).map((call, index) => ({
    id: callId(state, index, before),
    ...call,
  }));
  const counted = reply.usage ?? {
    inputTokens: estimateTokens(sent),
    outputTokens: estimateTokens(text),
    estimated: true as const,
  };
  // What it says that it costs is already in `agent.spent`.
  const usage = { ...counted, ...(sessionCost !== undefined && { cost: 0 }) };
  return event("model.replied", task, { request, text, calls, finish, usage });
}

function recordFailure(task: Outsider, role: Role, { kind, message }: ModelFailure, env: RuleEnv): Draft[] {
  const { failures, enteredSeq: request } = task.context;
  const tries = role.retries + patienceOf(role, env) / LONGEST_PAUSE_MS;
  if (kind !== "transient" || failures >= tries)
    return [
      event("model.failed", task, { request, kind, message }),
      ...fail(task, "agent_error", `${role.model}: ${message}`),
    ];
  const retryAt = timeAt(env.nowMs + backoffMs(role.backoffMs, failures, env, LONGEST_PAUSE_MS));
  return [event("model.failed", task, { request, kind, message, retryAt })];
}

function workOf(state: Run, task: Outsider, role: Role): AgentWork {
  const { session, sending, enteredSeq: seq } = task.context;
  const isOwn = session?.nonce === state.context.nonce;
  const tools = toolsShown(state, task, role);
  return {
    ...placeOf(state, task.actsFor),
    ...promptOf(state, task, role, tools),
    seq,
    tools,
    agent: role.agent ?? {},
    speaker: task.id,
    timeoutMs: role.timeoutMs,
    stallMs: role.stallMs,
    wantsJson: task.actsFor === task && (!!role.output || endingTool(task) !== "finish"),
    session: isOwn ? session.id : undefined,
    sending: isOwn ? sending : {},
  };
}

/** The agent works until it ends its message, or calls one of the team's tools. Either is a reply, as a model's would be. */
export function outsideTurn(state: Run, task: Outsider): Effect[] {
  const role = state.roleOf(task);
  if (!role) return [];
  const { enteredSeq, openingSeq, sessionCost = 0 } = task.context;
  const on: Effect["on"] = {
    opened: ({ session, message }) => [event("agent.opened", task, { session, message, nonce: state.context.nonce })],
    accepted: ({ session, remoteTask }) => [event("agent.accepted", task, { session, remoteTask })],
    released: () => [event("agent.released", task, {})],
    acted: ({ action }) => [event("agent.acted", task, action)],
    spent({ dollars }) {
      // An agent that was started again may count from nothing.
      const cost = dollars < sessionCost ? dollars : dollars - sessionCost;
      return [event("agent.spent", task, { usage: { inputTokens: 0, outputTokens: 0, cost }, sessionCost: dollars })];
    },
    model({ result, changed }, env) {
      const changes = recordChanges(task, changed);
      if (result.kind !== "reply") return [...changes, ...recordFailure(task, role, result, env)];
      return [...changes, recordReply(state, task, result, workOf(state, task, role).prompt, changes.length)];
    },
  };
  // Nothing is said in a session until the log has it, so opening one ends the effect and begins another.
  const id = effectId(task, "model", `${enteredSeq} ${openingSeq}`);
  return [{ ...id, work: () => ({ type: "agent", ...workOf(state, task, role) }), on }];
}

/** Keeps the agent's process for as long as its task is at work. */
export const stay = (state: Run, task: Outsider): Effect => ({
  ...effectId(task, "stay", task.context.startedSeq),
  work: () => ({ type: "stay", nonce: state.context.nonce, task: task.actsFor.id, speaker: task.id }),
  on: {},
});

/** One prompt can be an hour's work, so the budget does not wait for its end. */
export function keepToBudget(state: Run, task: Outsider): Move {
  const message = task.context.sessionCost === undefined ? undefined : spentBudget(state, task);
  return message
    ? [event("model.failed", task, { request: task.context.enteredSeq, kind: "transient", message })]
    : undefined;
}

export function keepToTrial({ context: { trial } }: Run, task: Outsider): Move {
  const { role = "" } = task.step;
  if (!trial || trial.live.includes(role)) return undefined;
  return fail(
    task,
    "not_given",
    `The agent of "${role}" could act outside the workspace. Name the role under "live" to let it.`,
  );
}
