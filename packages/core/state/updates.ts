import type { Event, EventType, IncludedFile, SeenFiles, Tool } from "../../../schemas/types.ts";
import { type Call, NEW_CONVERSATION, NO_WORK, openCall, type TaskContext, withResults } from "./context.ts";
import { type CallResult, extend } from "./transcript.ts";

type Change = Partial<TaskContext>;

/** `run.recovered` as a task gets it: the time between the two instants was downtime, not work. */
export type Recovery = Event<"run.recovered"> & { readonly lastAliveAt: string };
export type TaskEvent = Exclude<Event, { type: "run.recovered" }> | Recovery;

const ACCEPTED: CallResult = { status: "ok", output: "Handed in." };
const INTERRUPTED: CallResult = { status: "refused", output: "The task was stopped before this call ended." };

const changeCall = ({ calls }: TaskContext, id: string, change: Partial<Call>): Call[] =>
  calls.map((call) => (call.id === id ? { ...call, ...change } : call));

const without = (ids: readonly string[], id: string | undefined): readonly string[] =>
  id === undefined ? ids : ids.filter((other) => other !== id);

const including = (ids: readonly string[], id: string): readonly string[] => (ids.includes(id) ? ids : [...ids, id]);

const workedUntil = (context: TaskContext, at: string): number =>
  context.workedMs + (context.waitingFor ? 0 : Date.parse(at) - context.workingSinceMs);

const stop = (context: TaskContext, seq: number, fallback: CallResult = INTERRUPTED): Change => ({
  ...NO_WORK,
  transcript: withResults(context.transcript, context.calls, seq, fallback),
  enteredSeq: seq,
  error: undefined,
});

/** What its tool has said about approval holds through a later wait for the sandbox. */
const hold = (call: Call, held: Event<"tool.held">["data"]): Call => ({
  ...call,
  running: undefined,
  held: { ...held, terms: held.terms ?? call.held?.terms },
  approvedSeq: held.topic === "call" ? 0 : call.approvedSeq,
});

export const beginWait = (context: TaskContext, { seq, at }: Event, reason: TaskContext["waitingFor"]): Change => ({
  waitingFor: reason,
  workedMs: workedUntil(context, at),
  hasWorkspace: false,
  lease: reason === "workspace" ? seq : undefined,
});

export function closeCall(context: TaskContext, id: string, seq: number, result: CallResult): Change {
  const call = context.calls.find((each) => each.id === id);
  const calls = changeCall(context, id, { running: undefined, result });
  const heard = call?.message && (call.message.wait || result.status !== "ok") ? call.message.id : undefined;
  const isTurnOver = calls.every((each) => each.result);
  return {
    transcript: isTurnOver ? withResults(context.transcript, calls, seq, result) : context.transcript,
    calls: isTurnOver ? NO_WORK.calls : calls,
    // A question is moot once its call has ended.
    questions: isTurnOver ? NO_WORK.questions : context.questions.filter((asked) => asked.reply || asked.call !== id),
    messages: without(context.messages, heard),
    plans: without(context.plans, call?.plan),
  };
}

const awaitPlan = (
  context: TaskContext,
  { data }: Event<"plan.started" | "plan.continued" | "plan.stopped">,
): Change => ({
  calls: changeCall(context, data.call ?? "", { plan: data.plan }),
  plans: including(context.plans, data.plan),
});

/** In place, since a copy for each call would cost the square of the files that an agent reads. */
const withSeen = (before: SeenFiles, news: SeenFiles): SeenFiles =>
  Object.assign(before === NEW_CONVERSATION.seen ? Object.create(null) : before, news);

function equip(context: TaskContext, { seq, data }: Event<"task.equipped">): Change {
  const { tools, listsAllMcp, absent, files = [], diff } = data;
  const isKept = (old: Tool): boolean =>
    !(listsAllMcp && old.kind === "mcp") && !tools.some(({ name }) => name === old.name);
  const equipment = [...(context.equipment ?? []).filter(isKept), ...tools];
  if (context.calls.length > 0) return { equipment };
  const prepared = { equipment, equippedSeq: seq };
  // Files and a diff join the briefing, so they count only while nothing has followed it.
  const { last, before } = context.transcript ?? {};
  if (last?.kind !== "briefing") return prepared;
  const isNew = ({ path, text }: IncludedFile): boolean =>
    ![...context.included, ...context.fromSubfolders].some((old) => old.path === path && old.text === text);
  const briefing = {
    ...last,
    files: [...(last.files ?? []), ...files.filter(isNew)],
    diff,
    absent,
    folder: data.folder,
  };
  return { ...prepared, included: files, transcript: extend(before, briefing) };
}

type Updates<Context> = {
  [Type in EventType]?: (context: Context, event: Extract<TaskEvent, { type: Type }>) => Partial<Context>;
};

/** After these, a task is no longer at work. */
export const STOP_EVENTS: readonly EventType[] = [
  "task.completed",
  "task.failed",
  "task.sent_back",
  "task.invalidated",
  "task.skipped",
  "task.cancelled",
  "message.answered",
  "message.undeliverable",
];

/** What every task notes of each event. Nothing here applies a limit or a rule: replay must never decide again. */
const UPDATES: Updates<TaskContext> = {
  "task.started": (context, { seq, at, data }) => ({
    attempts: data.attempt,
    basis: data.basis,
    startedSeq: seq,
    openedSeq: context.transcript ? context.openedSeq : seq,
    heardSeq: context.transcript ? context.heardSeq : seq,
    again: data.again,
    isOnlyTalking: data.forMessage === true,
    repeatSeqs: data.again === undefined ? context.repeatSeqs : [...context.repeatSeqs, seq],
    error: undefined,
    workedMs: 0,
    workingSinceMs: Date.parse(at),
    transcript: data.forMessage
      ? context.transcript
      : extend(context.transcript, {
          kind: "briefing",
          seq,
          basis: data.basis,
          known: context.transcript && context.basis,
          feedback: context.feedback,
          again: data.again,
          colleagues: data.colleagues,
        }),
  }),
  "task.answered": (context, { seq, data: { next } }) =>
    next === undefined
      ? stop(context, seq)
      : { transcript: extend(context.transcript, { kind: "note", seq, text: next, about: "report" }) },
  "task.followed_up": ({ heardSeq }, { seq, data }) => ({
    isOnlyTalking: false,
    again: undefined,
    heardSeq: data.isBehind ? heardSeq : seq,
    reworks: 0,
  }),
  "task.preparing": (_, { seq, data }) => ({ enteredSeq: seq, queue: data.queue }),
  "task.equipped": equip,
  "task.noted": (context, { seq, data: { text, about, source } }) => ({
    transcript: extend(context.transcript, { kind: "note", seq, text, about }),
    delivery: undefined,
    questions: NO_WORK.questions,
    ...(about === "told" && { heardSeq: seq }),
    ...(about === "answer" && { messages: without(context.messages, source) }),
    ...(about === "plan" && { plans: without(context.plans, source) }),
  }),
  "task.waiting": (context, event) => beginWait(context, event, event.data.for),
  "task.continued": (context, { at }) => ({
    waitingFor: undefined,
    lease: context.hasWorkspace ? context.lease : undefined,
    workingSinceMs: context.waitingFor ? Date.parse(at) : context.workingSinceMs,
  }),
  "task.landing": (context, { seq, data }) => ({
    transcript: withResults(context.transcript, context.calls, seq, ACCEPTED),
    calls: NO_WORK.calls,
    questions: NO_WORK.questions,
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
    sentBackSeq: seq,
    reworks: context.reworks + (data.counted ? 1 : 0),
  }),
  "task.invalidated": (context, { seq }) => ({
    ...stop(context, seq),
    ...NEW_CONVERSATION,
    basis: {},
    repeatSeqs: [],
    generation: context.generation + 1,
  }),
  "task.skipped": (context, { seq, data }) => ({ ...stop(context, seq), skippedBecause: data.because }),
  "task.passed_over": (_, { seq, data }) => ({ basis: data.basis, startedSeq: seq, enteredSeq: seq }),
  "task.cancelled": (context, { seq }) => stop(context, seq),
  "task.reopened": (context) => ({ reworks: context.error ? 0 : context.reworks, error: undefined }),
  "run.recovered": (context, { at, lastAliveAt }) => ({
    workedMs: workedUntil(context, lastAliveAt),
    workingSinceMs: Date.parse(at),
  }),

  // Its `setup` has run, so a question about the sandbox for that is moot.
  "workspace.acquired": ({ questions }) => ({
    hasWorkspace: true,
    questions: questions.filter(({ topic, call }) => topic !== "unconfined" || call !== undefined),
  }),
  "tool.requested": (_, { seq, data }) => ({
    calls: [openCall(data.call, data.approved ? seq : 0, data.putBack)],
    isOnFoundFiles: data.onFoundFiles === true,
    questions: NO_WORK.questions,
  }),
  "tool.started": (context, { seq, data: { call, tool, effect, key, args, queue } }) => ({
    calls: changeCall(context, call, { running: { tool, effect, key, args, queue, seq } }),
  }),
  "tool.retrying": ({ calls }, { seq, data }) => ({
    calls: calls.map((call) =>
      call.id === data.call && call.running
        ? { ...call, retries: call.retries + 1, running: { ...call.running, seq, retryAtMs: Date.parse(data.retryAt) } }
        : call,
    ),
  }),
  "call.claimed": ({ calls }, { data }) => ({
    calls: calls.map((call) =>
      call.id === data.call && call.running ? { ...call, running: { ...call.running, claimedBy: data.worker } } : call,
    ),
  }),
  "call.undelivered": ({ calls }, { seq, at, data: { call: id, reason, retryAt = at } }) => ({
    calls: calls.map((call) => {
      if (call.id !== id || !call.running) return call;
      const { times = 0, sinceMs = Date.parse(at) } = call.undelivered ?? {};
      const running = { ...call.running, seq, claimedBy: undefined, retryAtMs: Date.parse(retryAt) };
      return { ...call, running, undelivered: { times: times + 1, reason, sinceMs } };
    }),
  }),
  "tool.held": (context, { data }) => ({
    calls: context.calls.map((call) => (call.id === data.call ? hold(call, data) : call)),
    // An approval of an earlier version of the change does not cover this one.
    questions: context.questions.filter(({ call, topic }) => call !== data.call || topic !== data.topic),
  }),
  "tool.completed": (context, { seq, data: { call, status, output, expired, seen, media, files } }) => ({
    ...closeCall(context, call, seq, { status, output, expired, media, files }),
    ...(seen && { seen: withSeen(context.seen, seen) }),
    ...(files && { fromSubfolders: [...context.fromSubfolders, ...files] }),
  }),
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

  "person.asked": (context, { seq, data: { id, topic, call, groups, mayRepeat } }) => ({
    questions: [
      ...context.questions.filter((old) => old.topic !== topic || old.call !== call),
      { id, seq, topic, call, groups, mayRepeat },
    ],
  }),
  "person.replied": (context, { data }) => ({
    questions: context.questions.map((asked) =>
      asked.id === data.question
        ? { ...asked, reply: { ...data.reply, ...(data.expired && { expired: true }) } }
        : asked,
    ),
  }),
};

/** A kind's `own` updates see the context as it was before the event, and have the last word. */
export function extendUpdate<Context extends TaskContext>(own: Updates<Context>) {
  type Note = ((context: Context, event: TaskEvent) => Partial<Context>) | undefined;
  return (context: Context, event: TaskEvent): Context => {
    const shared = UPDATES[event.type] as Note;
    const added = own[event.type] as Note;
    // Replay measures faster with this than with spreads.
    return shared || added ? Object.assign({ ...context }, shared?.(context, event), added?.(context, event)) : context;
  };
}
