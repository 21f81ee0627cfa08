import { CAPS } from "../../../schemas/caps.ts";
import type { Event, EventType, IncludedFile } from "../../../schemas/events.ts";
import type { Tool } from "../../../schemas/tool.ts";
import { asText } from "../text.ts";
import { readsWorkspace } from "../toolset/builtins.ts";
import { type AgentContext, type Call, NEW_CONVERSATION, NO_WORK, openCall, withResults } from "./context.ts";
import { type CallResult, extend, lastEntry } from "./transcript.ts";

type Change = Partial<AgentContext>;

/** `run.recovered` as an agent gets it: the time between the two instants was downtime, not work. */
export type Recovery = Event<"run.recovered"> & { readonly lastAliveAt: string };
export type AgentEvent = Exclude<Event, { type: "run.recovered" }> | Recovery;

const ACCEPTED: CallResult = { status: "ok", output: "Handed in." };
const INTERRUPTED: CallResult = { status: "refused", output: "The task was stopped before this call ended." };

const changeCall = ({ calls }: AgentContext, id: string, change: Partial<Call>): Call[] =>
  calls.map((call) => (call.id === id ? { ...call, ...change } : call));

const without = (ids: readonly string[], id: string | undefined): readonly string[] =>
  id === undefined ? ids : ids.filter((other) => other !== id);

const including = (ids: readonly string[], id: string): readonly string[] => (ids.includes(id) ? ids : [...ids, id]);

const workedUntil = (context: AgentContext, at: string): number =>
  context.workedMs + (context.waitingFor ? 0 : Date.parse(at) - context.workingSinceMs);

const stop = (context: AgentContext, seq: number, fallback: CallResult = INTERRUPTED): Change => ({
  ...NO_WORK,
  transcript: withResults(context.transcript, context.calls, seq, fallback),
  enteredSeq: seq,
  error: undefined,
});

function closeCall(context: AgentContext, id: string, seq: number, result: CallResult): Change {
  const call = context.calls.find((each) => each.id === id);
  const calls = changeCall(context, id, { running: undefined, result });
  const heard = call?.message && (call.message.wait || result.status !== "ok") ? call.message.id : undefined;
  const tookEffect = call?.running?.effect === "once" && (result.status === "ok" || result.status === "in_doubt");
  const isTurnOver = calls.every((each) => each.result);
  return {
    transcript: isTurnOver ? withResults(context.transcript, calls, seq, result) : context.transcript,
    reply: isTurnOver ? undefined : context.reply,
    calls: isTurnOver ? NO_WORK.calls : calls,
    questions: isTurnOver ? NO_WORK.questions : context.questions,
    messages: without(context.messages, heard),
    plans: without(context.plans, call?.plan),
    actedOnce: context.actedOnce || tookEffect,
    invalidResults: context.invalidResults + (result.status === "invalid" ? 1 : 0),
    wasCut: context.wasCut || asText(result.output).length > CAPS.shownResultChars,
  };
}

const awaitPlan = (
  context: AgentContext,
  { data }: Event<"plan.started" | "plan.continued" | "plan.stopped">,
): Change => ({
  calls: changeCall(context, data.call ?? "", { plan: data.plan }),
  plans: including(context.plans, data.plan),
});

function equip(context: AgentContext, { seq, data }: Event<"task.equipped">): Change {
  const { tools, listsAllMcp, files = [], diff } = data;
  const isKept = (old: Tool): boolean =>
    !(listsAllMcp && old.kind === "mcp") && !tools.some(({ name }) => name === old.name);
  const equipment = [...(context.equipment ?? []).filter(isKept), ...tools];
  if (context.calls.length > 0) return { equipment };
  const prepared = { equipment, equippedSeq: seq, playbook: context.playbook ?? data.playbook };
  // Files and a diff join the briefing, so they count only while nothing has followed it.
  const { last, before } = context.transcript ?? {};
  if (last?.kind !== "briefing") return prepared;
  const isNew = ({ path, text }: IncludedFile): boolean =>
    !context.included.some((old) => old.path === path && old.text === text);
  const wasCut = context.wasCut || (diff?.length ?? 0) > CAPS.shownResultChars;
  const briefing = { ...last, files: [...(last.files ?? []), ...files.filter(isNew)], diff };
  return { ...prepared, included: files, wasCut, transcript: extend(before, briefing) };
}

type Updates = { [Type in EventType]?: (context: AgentContext, event: Extract<AgentEvent, { type: Type }>) => Change };

/** What an agent notes of each event. Nothing here applies a limit or a rule: replay must never decide again. */
const UPDATES: Updates = {
  "task.started": (context, { seq, at, data }) => ({
    attempts: data.attempt,
    basis: data.basis,
    startedSeq: seq,
    workedMs: 0,
    workingSinceMs: Date.parse(at),
    transcript: extend(context.transcript, {
      kind: "briefing",
      seq,
      basis: data.basis,
      known: context.transcript && context.basis,
      feedback: context.feedback,
    }),
  }),
  "task.preparing": (_, { seq }) => ({ enteredSeq: seq }),
  "task.equipped": equip,
  "task.noted": (context, { seq, data: { text, about, source } }) => ({
    transcript: extend(context.transcript, { kind: "note", seq, text, about }),
    reply: undefined,
    delivery: undefined,
    questions: NO_WORK.questions,
    carried: about === "cut_off" ? context.carried + (context.reply?.text ?? "") : context.reply ? "" : context.carried,
    invalidResults: context.invalidResults + (about === "invalid_output" ? 1 : 0),
    ...(about === "answer" && { messages: without(context.messages, source) }),
    ...(about === "plan" && { plans: without(context.plans, source) }),
    ...(about === "prep_limit" && { preparation: "told_to_start" }),
    ...(about === "approach" && { approach: "asked" }),
    ...(about === "approved" && { approach: "approved" }),
  }),
  "task.waiting": (context, { seq, at, data }) => ({
    waitingFor: data.for,
    workedMs: workedUntil(context, at),
    holding: false,
    lease: data.for === "workspace" ? seq : undefined,
  }),
  "task.continued": (context, { at }) => ({
    waitingFor: undefined,
    lease: context.holding ? context.lease : undefined,
    workingSinceMs: context.waitingFor ? Date.parse(at) : context.workingSinceMs,
  }),
  "task.landing": (context, { seq, data }) => ({
    transcript: withResults(context.transcript, context.calls, seq, ACCEPTED),
    reply: undefined,
    calls: NO_WORK.calls,
    questions: NO_WORK.questions,
    carried: "",
    delivery: data,
    enteredSeq: seq,
  }),
  "task.completed": (context, { seq }) => ({ ...stop(context, seq, ACCEPTED), feedback: undefined }),
  "task.failed": (context, { seq, data }) => ({
    ...stop(context, seq, { status: "refused", output: `The task failed: ${data.error.message}` }),
    error: data.error,
    feedback: data.feedback ?? context.feedback,
  }),
  "task.sent_back": (context, { seq, data }) => ({
    ...stop(context, seq),
    // Feedback that has not been acted on yet still stands.
    feedback: context.feedback ? `${context.feedback}\n\n${data.feedback}` : data.feedback,
    reworks: context.reworks + (data.counted ? 1 : 0),
  }),
  "task.invalidated": (context, { seq }) => ({
    ...stop(context, seq),
    ...NEW_CONVERSATION,
    basis: {},
    generation: context.generation + 1,
  }),
  "task.skipped": (context, { seq, data }) => ({ ...stop(context, seq), skippedBecause: data.because }),
  "task.cancelled": (context, { seq }) => stop(context, seq),
  "task.reopened": (context) => ({ reworks: context.error ? 0 : context.reworks, error: undefined }),
  "run.recovered": (context, { at, lastAliveAt }) => ({
    workedMs: workedUntil(context, lastAliveAt),
    workingSinceMs: Date.parse(at),
  }),

  "workspace.acquired": () => ({ holding: true }),
  "context.compacted": (_, { seq, data }) => ({ compaction: { ...data, seq }, overflowed: false }),
  "playbook.step_started": (context, { seq, data }) => ({
    transcript: extend(context.transcript, { kind: "step", seq, index: context.stepsDone, memories: data.memories }),
    stepsShown: context.stepsDone + 1,
  }),
  "playbook.step_done": (context, { seq, data }) => {
    const stepsDone = context.stepsDone + 1;
    const output = stepsDone === context.playbook?.steps.length ? "That was the last step. Now finish." : "Done.";
    const closedThrough = lastEntry(context.transcript, "reply")?.seq ?? 0;
    return { ...closeCall(context, data.call, seq, { status: "ok", output }), stepsDone, closedThrough };
  },

  "model.requested": (_, { seq }) => ({ enteredSeq: seq }),
  "model.replied": (context, { seq, data }) => ({
    transcript: extend(context.transcript, { kind: "reply", seq, reply: data }),
    reply: data,
    calls: data.calls.map((call) => openCall(call)),
    carried: data.calls.length ? "" : context.carried,
    turns: context.turns + 1,
    workedMs: context.workedMs - (data.queuedMs ?? 0),
    failures: 0,
    preparation: data.calls.every((call) => readsWorkspace(call.name)) ? context.preparation : "started",
  }),
  "model.failed": (context, { seq, data }) => ({
    failures: context.failures + (data.kind === "overflow" ? 0 : 1),
    overflowed: data.kind === "overflow",
    workedMs: context.workedMs - (data.queuedMs ?? 0),
    retryAtMs: data.retryAt ? Date.parse(data.retryAt) : 0,
    enteredSeq: seq,
  }),

  "tool.requested": (_, { data }) => ({
    calls: [openCall(data.call, data.approved)],
    questions: NO_WORK.questions,
  }),
  "tool.started": (context, { seq, data: { call, tool, effect, key, args } }) => ({
    calls: changeCall(context, call, { running: { tool, effect, key, args, seq } }),
  }),
  "tool.held": (context, { data }) => ({
    calls: changeCall(context, data.call, { running: undefined, held: data }),
    // An approval of an earlier version of the change does not cover this one.
    questions: context.questions.filter(({ call, topic }) => call !== data.call || topic !== data.topic),
  }),
  "tool.completed": (context, { seq, data: { call, status, output, seen } }) => {
    const change = closeCall(context, call, seq, { status, output });
    return seen ? { ...change, seen: { ...context.seen, ...seen } } : change;
  },
  "tool.in_doubt": (context, { seq, data }) =>
    closeCall(context, data.call, seq, { status: "in_doubt", output: data.reason }),

  "plan.started": awaitPlan,
  "plan.continued": awaitPlan,
  "plan.stopped": awaitPlan,
  "plan.reopened": (context, { data }) => ({ plans: including(context.plans, data.plan) }),

  "message.asked": (context, { data }) => ({
    calls: changeCall(context, data.call, { message: { id: data.message, wait: data.wait } }),
    messages: [...context.messages, data.message],
  }),
  "message.answered": (context, { seq }) => stop(context, seq),
  "message.undeliverable": (context, { seq }) => stop(context, seq),

  "person.asked": (context, { data: { id, topic, call } }) => ({
    questions: [...context.questions, { id, topic, call }],
  }),
  "person.replied": (context, { data }) => ({
    questions: context.questions.map((asked) => (asked.id === data.question ? { ...asked, reply: data.reply } : asked)),
  }),
};

export function update(context: AgentContext, event: AgentEvent): AgentContext {
  const note = UPDATES[event.type] as ((context: AgentContext, event: AgentEvent) => Change) | undefined;
  // Replay measures faster with this than with two spreads.
  return note ? Object.assign({ ...context }, note(context, event)) : context;
}
