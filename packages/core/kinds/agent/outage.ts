import { CAPS } from "../../../../schemas/caps.ts";
import { formatDuration } from "../../../../schemas/duration.ts";
import type { Draft } from "../../../../schemas/events.ts";
import { own } from "../../../../schemas/json.ts";
import type { Role } from "../../../../schemas/team.ts";
import { modelsOf } from "../../../../schemas/team.ts";
import { termsOf } from "../../state/batches.ts";
import type { Effect } from "../../state/effect.ts";
import { effectId } from "../../state/effect.ts";
import type { Away, ModelFailure } from "../../state/outcomes.ts";
import type { RuleEnv } from "../../state/rule.ts";
import { event } from "../../state/rule.ts";
import type { Run } from "../../state/run.ts";
import type { Task } from "../../state/task.ts";
import type { Wait } from "../../state/wait.ts";
import type { Tolerance, Work } from "../../state/work.ts";
import { backoffMs, timeAt } from "../../task/backoff.ts";
import { patienceOf } from "../../task/queues.ts";
import { fail } from "../../task/stopping.ts";
import { priced } from "../../team/prices.ts";
import type { Agent } from "./context.ts";

const FIRST_PAUSE_MS = 1000;
/** With its jitter, a pause is at most 30 s. */
const LONGEST_PAUSE_MS = 24_000;

const choicesOf = (state: Run, task: Task): string[] => {
  const role = own(state.teamOf(task).roles, task.step.role ?? "");
  return role ? modelsOf(role) : [];
};

/** A task that has come to wait has tried them all. */
function nextChoice(state: Run, task: Task, { model }: Role): string | undefined {
  const all = choicesOf(state, task);
  return task.context.outage ? undefined : all[all.indexOf(model) + 1];
}

export function toleranceOf(state: Run, task: Task, role: Role, env: Pick<RuleEnv, "isService">): Tolerance {
  const { failures, outage, workingSinceMs } = task.context;
  const isOutOfPatience = outage ? workingSinceMs >= Date.parse(outage.until) : patienceOf(role, env) === 0;
  return {
    canStandAside: !isOutOfPatience || nextChoice(state, task, role) !== undefined,
    lastTry: failures >= role.retries ? failures + 1 : undefined,
  };
}

/** The model cannot be had just now: the task goes on with the next, waits, or at last fails. */
export function goAround(
  state: Run,
  task: Task,
  role: Role,
  { reason, retryAtMs }: Away,
  env: RuleEnv,
  wasTried = false,
): Draft[] {
  const spare = nextChoice(state, task, role);
  if (spare) return [event("model.switched", task, { model: spare, reason: `${role.model}: ${reason}` })];
  const { outage } = task.context;
  const patienceMs = patienceOf(role, env);
  const untilMs = outage ? Date.parse(outage.until) : env.nowMs + patienceMs;
  // Its patience ends with a try of its own.
  if (untilMs > env.nowMs || (outage && !wasTried)) {
    const retryAt = timeAt(Math.min(retryAtMs, untilMs));
    return [event("model.awaited", task, { model: role.model, reason, retryAt, until: timeAt(untilMs) })];
  }
  const waited = outage
    ? ` The task waited ${formatDuration(patienceMs)} for it. Resume the run once it is back, or raise "patience".`
    : "";
  return fail(task, "model_error", `${role.model}: ${reason}${waited}`);
}

export function recordFailure(state: Run, task: Agent, role: Role, failure: ModelFailure, env: RuleEnv): Draft[] {
  const { kind, message, status, retryAfterMs = 0, usage, requestHash, queuedMs } = failure;
  const { failures, outage, enteredSeq: request } = task.context;
  const data = {
    request,
    kind,
    message,
    status,
    usage: usage && priced(state.teamOf(task), termsOf(task, role), usage),
    requestHash,
    queuedMs,
  };
  const failed = event("model.failed", task, data);
  const notBefore = (delayMs: number): number =>
    env.nowMs + Math.max(delayMs, Math.min(retryAfterMs, CAPS.retryAfterMs));
  if (kind === "overflow") return [failed];
  if (kind === "blind") {
    // It can do without a tool's picture, but not without the user's.
    const needed = state.context.attachments.some(({ media, text }) => media && text === undefined);
    const isMended = !needed && !task.context.isBlind && state.media.size > 0;
    return [failed, ...(isMended ? [] : fail(task, "model_error", `${role.model}: ${message}`))];
  }
  // A fallback that is of no use leaves the task no worse off than having none.
  const hasOtherHope = role.model !== choicesOf(state, task)[0] && toleranceOf(state, task, role, env).canStandAside;
  if (kind === "fatal" && hasOtherHope)
    return [failed, ...goAround(state, task, role, { reason: message, retryAtMs: env.nowMs }, env, true)];
  if (kind === "fatal") return [failed, ...fail(task, "model_error", `${role.model}: ${message}`)];
  if (failures < role.retries)
    return [
      event("model.failed", task, { ...data, retryAt: timeAt(notBefore(backoffMs(role.backoffMs, failures, env))) }),
    ];
  const reason = failures === 0 ? message : `${message} It was tried ${failures + 1} times.`;
  // To wait would not help a request that is itself too much, and each try of it is paid for.
  if (failure.isOfRequest && !nextChoice(state, task, role))
    return [failed, ...fail(task, "model_error", `${role.model}: ${reason}`)];
  const retryAtMs = notBefore(backoffMs(FIRST_PAUSE_MS, outage ? failures - role.retries : 0, env, LONGEST_PAUSE_MS));
  return [failed, ...goAround(state, task, role, { reason, retryAtMs }, env, true)];
}

function goOnWith(state: Run, task: Task, model: string | undefined): Draft[] {
  const continued = event("task.continued", task, {});
  if (model === undefined || model === state.roleOf(task)?.model) return [continued];
  return [continued, event("model.switched", task, { model, reason: "It is the next to be tried." })];
}

/** At the end of its patience a task gets one last try, since the service may have come back unnoticed. */
export function waitForModel(state: Run, task: Task): Wait[] {
  const { outage } = task.context;
  if (!outage) return [];
  const atTime = (): Draft[] => goOnWith(state, task, choicesOf(state, task)[0]);
  return [{ for: "model", untilMs: Date.parse(outage.until), rests: false, atTime }];
}

/** Brings the message that ends that wait sooner. */
export function listenForModel(state: Run, task: Task): Effect[] {
  const { outage, failures, unusable, queue } = task.context;
  if (!outage) return [];
  const work = (): Work => ({
    type: "service",
    team: state.teamOf(task),
    models: choicesOf(state, task).filter((model, index) => index === 0 || !unusable.includes(model)),
    failures,
    isElsewhere: queue !== undefined,
    notBeforeMs: Date.parse(outage.retryAt),
  });
  return [{ ...effectId(task, "service"), work, on: { available: ({ model }) => goOnWith(state, task, model) } }];
}

export const waitToRetry = (_: Run, task: Task): Wait[] => [
  { untilMs: task.context.retryAtMs, rests: false, atTime: () => [event("task.continued", task, {})] },
];
