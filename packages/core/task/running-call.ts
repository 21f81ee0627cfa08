import { CAPS } from "../../../schemas/caps.ts";
import { own } from "../../../schemas/json.ts";
import type { Tool } from "../../../schemas/tool.ts";
import type { Draft } from "../../../schemas/types.ts";
import { cautionFor, keyReusedNote } from "../repeats/wording.ts";
import type { Call } from "../state/context.ts";
import { type Effect, effectId } from "../state/effect.ts";
import type { ToolOutcome } from "../state/outcomes.ts";
import { placeOf, timeoutOf } from "../state/place.ts";
import type { Calling, RuleEnv } from "../state/rule.ts";
import { event } from "../state/rule.ts";
import type { Run } from "../state/run.ts";
import type { Task } from "../state/task.ts";
import type { Behaviour } from "../state/task-chart.ts";
import { STAY, type Transitions } from "../state/task-chart.ts";
import { standInFor } from "../state/trial.ts";
import type { Wait } from "../state/wait.ts";
import { isBehind } from "../state/words.ts";
import type { ToolInvocation } from "../state/work.ts";
import { optionalMs } from "../team/resolve-team.ts";
import { asText, clip, shortList } from "../text.ts";
import { checkArguments } from "../toolset/arguments.ts";
import { findTool } from "../toolset/look-up.ts";
import { LOCAL_PORTS } from "../toolset/network.ts";
import { backoffMs, timeAt } from "./backoff.ts";
import { answer } from "./calling.ts";
import { instructedSoFar, newTo } from "./instructions.ts";
import { approvalOf } from "./permission.ts";
import { patienceOf, roleBehind, sentTo } from "./queues.ts";
import { setupInvocations } from "./setup.ts";
import { recordChanges } from "./workspace.ts";

/** What a kind adds to its calls. */
interface Extras {
  readonly playbook?: ToolInvocation["playbook"];
  /** Its calls are checks, whose failure is a verdict. */
  readonly isCheck?: boolean;
  /** Records a call that has ended, in place of `answer`. */
  readonly end?: typeof answer;
}

const DEFAULT_BACKOFF_MS = 1000;
/** With its jitter, a pause is at most 30 s. */
const LONGEST_PAUSE_MS = 24_000;
/** The call itself may be what takes its workers down. */
const MAX_LOSSES = 5;
const REASON_CHARS = 2000;
const NOT_RETRIED =
  "It failed, and was not tried again because the user has said something since. It may have taken effect, and is safe to repeat with exactly the same arguments.";

const toolOf = (state: Run, task: Task, { tool, args }: NonNullable<Call["running"]>): Tool | undefined =>
  args ? own(state.teamOf(task).tools, tool) : findTool(task.kind.tools(state, task), tool);

/** Another try of a call that failed or timed out, if its tool is safe to repeat and has one left. */
function retry({ state, task, call, env }: Calling, result: ToolOutcome, { isCheck }: Extras): Draft[] | undefined {
  const { running } = call;
  if (
    !running ||
    running.effect === "once" ||
    result.status === "ok" ||
    result.status === "held" ||
    result.status === "unavailable"
  )
    return undefined;
  if (result.status === "failed" && (isCheck || running.args)) return undefined;
  const tool = toolOf(state, task, running);
  const server = tool?.kind === "mcp" ? own(state.teamOf(task).mcp, tool.server) : undefined;
  if (call.retries >= ((server ?? tool)?.retries ?? 0)) return undefined;
  const firstMs = optionalMs(server?.backoff) ?? tool?.backoffMs ?? DEFAULT_BACKOFF_MS;
  const retryAt = timeAt(env.nowMs + backoffMs(firstMs, call.retries, env));
  return [
    event("tool.retrying", task, {
      call: call.id,
      tool: running.tool,
      reason: clip(result.output, REASON_CHARS),
      retryAt,
      ...((result.status === "broken" || "notDone" in result) && { notDone: true }),
    }),
  ];
}

/** A call that nobody has made is asked for again, whatever its effect, for as long as its task has patience. */
function awaitWorker({ state, task, call, env }: Calling, reason: string, wasTaken: boolean): Draft[] | undefined {
  const { times = 0, sinceMs = env.nowMs } = call.undelivered ?? {};
  const isOutOfPatience = env.nowMs >= sinceMs + patienceOf(roleBehind(state, task), env);
  if (isOutOfPatience && (!wasTaken || times >= MAX_LOSSES)) return undefined;
  const retryAt = timeAt(env.nowMs + (wasTaken ? 0 : backoffMs(DEFAULT_BACKOFF_MS, times, env, LONGEST_PAUSE_MS)));
  return [event("call.undelivered", task, { call: call.id, reason, retryAt, ...(!wasTaken && { notDone: true }) })];
}

function invocationOf(state: Run, task: Task, call: Call, { playbook, isCheck }: Extras): ToolInvocation | undefined {
  const { running, held } = call;
  if (!running) return undefined;
  const tool = toolOf(state, task, running);
  const checked = tool && (running.args ? { args: running.args } : checkArguments(tool, call.arguments));
  if (!tool || !checked || "problem" in checked) return undefined;
  return {
    ...placeOf(state, task),
    tool,
    seq: running.seq,
    args: checked.args,
    idempotencyKey: running.key,
    standIn: standInFor({ state, task, call }, tool, checked.args),
    call: call.id,
    context: state.context.labels,
    traceparent: state.context.traceparent,
    timeoutMs: tool.timeoutMs ?? timeoutOf(state, task),
    mayRunUnconfined: state.context.unconfined === true,
    approval: approvalOf(task, call, tool),
    approvedChange: held?.topic === "change" ? { token: held.token } : undefined,
    ...(held?.token === LOCAL_PORTS && { mayUsePorts: true }),
    playbook,
    isCheck,
    seen: task.context.seen,
    instructed: instructedSoFar(state, task),
    mcpTools: task.context.equipment?.filter(({ kind }) => kind === "mcp"),
    ...(task.context.isOnFoundFiles && {
      onFoundFiles: { snapshot: state.files.found, origins: state.origins, setups: setupInvocations(state, task) },
    }),
  };
}

/** Adds what an agent could not tell from the result, and would get wrong. */
function withCaution(state: Run, task: Task, call: Call, result: ToolOutcome): ToolOutcome {
  const entry = task.kind.givesLog ? undefined : state.ledger.underWay(call.id);
  if (!entry || result.status === "held") return result;
  const { tool, key, identity } = entry;
  const hasRun = result.status !== "broken" && result.status !== "unavailable";
  const mayHaveActed = entry.result === "unknown" || (hasRun && !("notDone" in result));
  // An agent is told of a call in doubt with its result.
  const isInDoubt = result.status === "unknown" && tool.effect === "once";
  const other = state.ledger
    .underKey(tool, key)
    .findLast((each) => each.identity !== identity && each.outcome !== "not_done");
  const notes = [
    result.status !== "ok" && mayHaveActed && !isInDoubt && cautionFor(tool),
    other && keyReusedNote(other),
  ];
  return notes.some(Boolean)
    ? { ...result, output: [asText(result.output), ...notes].filter(Boolean).join("\n") }
    : result;
}

function recordToolOutcome(state: Run, task: Task, call: Call, result: ToolOutcome, { end = answer }: Extras): Draft[] {
  const { id, running } = call;
  if (result.status === "held") {
    const { topic, text, token, terms } = result;
    return [event("tool.held", task, { call: id, topic, text, token, terms })];
  }
  if (result.status === "unknown" && running?.effect === "once") {
    return [
      event("tool.in_doubt", task, {
        call: id,
        tool: running.tool,
        reason: clip(result.output, CAPS.shownResultChars),
      }),
    ];
  }
  const text = asText(result.output);
  const room = Math.min(CAPS.storedResultChars, Math.floor(CAPS.storedReplyChars / task.context.calls.length));
  const output = text.length > room ? clip(text, room) : result.output;
  const news = { seen: result.seen, files: newTo(task, result.files) };
  const gained =
    result.status === "ok" && result.gained ? [event("task.equipped", task, { tools: [result.gained] })] : [];
  const pictures = new Map((result.status === "ok" && result.pictures?.map((each) => [each.id, each] as const)) || []);
  if (pictures.size > 0) {
    const stored = [...pictures.values()].flatMap((each) =>
      state.media.has(each.id) ? [] : event("media.stored", undefined, each),
    );
    const data = { call: id, tool: running?.tool ?? call.name, status: "ok", output, ...news } as const;
    return [...stored, event("tool.completed", task, { ...data, media: [...pictures.keys()] })];
  }
  return [
    ...gained,
    ...end(
      { task, call },
      result.status === "unknown" ? "failed" : result.status === "unavailable" ? "broken" : result.status,
      output,
      { ...news, snapshot: result.snapshot, diff: result.diff, ...("notDone" in result && { notDone: true }) },
    ),
  ];
}

/** A memory is written elsewhere, and a person who was asked must find the yes in the log. */
const onlyReads = ({ context }: Task, { id, running, held }: Call): boolean =>
  running?.effect === "none" &&
  running.tool !== "remember" &&
  !held &&
  !context.questions.some(({ call }) => call === id);

export const runningCalls = (state: Run, task: Task, extras: Extras = {}): Effect[] =>
  task.context.calls.flatMap((call): Effect | [] => {
    if (!call.running || call.running.retryAtMs !== undefined) return [];
    const { seq, queue, claimedBy, effect } = call.running;
    const tool = queue ? toolOf(state, task, call.running) : undefined;
    const conclude = (result: ToolOutcome, env: RuleEnv): Draft[] =>
      (result.status === "unavailable" ? awaitWorker({ state, task, call, env }, result.output, false) : undefined) ??
      retry({ state, task, call, env }, result, extras) ??
      recordToolOutcome(state, task, call, withCaution(state, task, call, result), extras);
    const isOnce = effect === "once";
    const on: Effect["on"] = {
      tool: ({ result, changed }, env) => [
        ...(result.mcpTools ? [event("task.equipped", task, { tools: [...result.mcpTools], listsAllMcp: true })] : []),
        ...recordChanges(task, changed),
        ...conclude(result, env),
      ],
      claimed: ({ worker }) => (claimedBy ? [] : [event("call.claimed", task, { call: call.id, worker })]),
      undelivered({ reason, wasTaken }, env) {
        const lost = { status: claimedBy ? "unknown" : "unavailable", output: reason } as const;
        if (isOnce && claimedBy) return conclude(lost, env);
        return awaitWorker({ state, task, call, env }, reason, wasTaken) ?? conclude(lost, env);
      },
    };
    const timeoutMs = tool?.timeoutMs ?? timeoutOf(state, task);
    return {
      ...effectId(task, "tool", seq),
      isOnce,
      isHarmless: onlyReads(task, call) && queue === undefined && !extras.isCheck,
      readsFolder: extras.isCheck === true,
      queue: queue === undefined ? undefined : { name: queue, timeoutMs, needsClaim: effect !== "none", claimedBy },
      work: () => ({ type: "tool", invocation: invocationOf(state, task, call, extras) }),
      on,
    };
  });

/** The calls that failed, or that no worker of their queue made, each until its next try. */
export const callRetries = (state: Run, task: Task): Wait[] =>
  task.context.calls.flatMap((call): Wait | [] => {
    const { running } = call;
    if (running?.retryAtMs === undefined) return [];
    const { tool, effect, key, args } = running;
    const atTime = (env: RuleEnv): Draft[] | undefined => {
      if (effect === "once" && env.isHandingOn) return undefined;
      if (effect !== "none" && isBehind(state, task)) return answer({ task, call }, "failed", NOT_RETRIED);
      const sent = sentTo(state, task, env, toolOf(state, task, running));
      return [event("tool.started", task, { call: call.id, tool, effect, key, args, ...sent })];
    };
    return { untilMs: running.retryAtMs, rests: false, atTime };
  });

/** What may happen in the course of a call. */
export const CALLS: Transitions = {
  "tool.started": STAY,
  "tool.retrying": STAY,
  "call.claimed": STAY,
  "call.undelivered": STAY,
  "tool.held": STAY,
  "workspace.changed": STAY,
  "task.equipped": STAY,
};

export const showCalls: Behaviour["shows"] = ({ context }) => ({
  doing: "tool",
  label: `Running ${shortList(context.calls.flatMap(({ name, result }) => (result ? [] : name)))}`,
});
