import { CAPS } from "../../../../schemas/caps.ts";
import { isSameJson } from "../../../../schemas/json.ts";
import type { Event, EventData, Json, Playbook, Role, Tool } from "../../../../schemas/types.ts";
import { type Call, isLastOpenCall, NEW_TASK, openCall, type TaskContext } from "../../state/context.ts";
import type { Kind } from "../../state/kind.ts";
import type { Move, RuleEnv } from "../../state/rule.ts";
import type { Run } from "../../state/run.ts";
import type { Task } from "../../state/task.ts";
import type { Memory } from "../../state/task-chart.ts";
import { type CallResult, extend, lastEntry } from "../../state/transcript.ts";
import { beginWait, closeCall, extendUpdate, STOP_EVENTS } from "../../state/updates.ts";
import { fail } from "../../task/stopping.ts";
import { asText } from "../../text.ts";
import { parseArguments } from "../../toolset/arguments.ts";
import { readsWorkspace } from "../../toolset/builtins.ts";

/** A call that waited for an approval until a message came, at `seq`. */
interface Withdrawn extends Pick<Call, "name" | "arguments"> {
  readonly seq: number;
  /** Other calls of its tool were withdrawn too, so a changed call may stand for any of them. */
  readonly isOneOfSeveral: boolean;
}

/** Lasts until the task is invalidated. */
interface Progress {
  readonly compaction: (EventData<"context.compacted"> & { readonly seq: number }) | undefined;
  readonly playbook: Playbook | undefined;
  readonly stepsShown: number;
  readonly stepsDone: number;
  /** The seq of the reply that closed the last playbook step. What was recalled before it is no longer shown. */
  readonly closedThrough: number;
  readonly approach: "unasked" | "asked" | "approved";
  readonly preparation: "reading" | "told_to_start" | "started";
  /** Whether a tool result was too long to show whole. */
  readonly wasCut: boolean;
  /** Its model has refused a picture. */
  readonly isBlind: boolean;
  /** Those that it has not made again, and that no amendment has called off. */
  readonly withdrawn: readonly Withdrawn[];
  /** It has started a call with an effect. */
  readonly hasActed: boolean;
}

/** Lasts until the task stops, for whatever reason. */
interface Turns {
  /** The reply that is being acted on or judged. */
  readonly reply: EventData<"model.replied"> | undefined;
  /** The text of replies that were cut off, which the next one continues. */
  readonly carried: string;
  readonly turns: number;
  /** What people say to it costs it none of its own. */
  readonly extraTurns: number;
  readonly invalidResults: number;
  readonly overflowed: boolean;
  /** The output limit of its last call, if the budget lowered that. */
  readonly outputCap: number | undefined;
  /** The seqs of the last message that it was shown, and of its last reply. */
  readonly messageSeq: number;
  readonly repliedSeq: number;
  /** Set while it is asked for a summary of its conversation up to this seq. */
  readonly summaryOf: number | undefined;
  /** What it has given, until its turns are dropped. Empty if none came. */
  readonly summary: string | undefined;
  /** Why its batch cannot be found. */
  readonly lostBecause: string | undefined;
}

export interface AgentContext extends TaskContext, Progress, Turns {}

/** A kind whose tasks talk with a model. */
export interface AgentKind extends Kind {
  /** All that it may call at this moment. The offer to the model and the check of each call both come from here. */
  offers(state: Run, task: Agent): Tool[];
  /** Why `offers` leaves out a tool that it may have had reason to expect, and what to do instead. */
  whyWithheld(state: Run, task: Agent, name: string): string | undefined;
  howToEnd(task: Agent, role: Role): string;
  /** Fails it, if it may not take a turn at all. */
  checkRight?(state: Run, task: Agent): Move;
  /** Its conversation is not Artel's to compact. */
  readonly keepsOwnContext?: boolean;
  /** How it answers a question, and what that shares with its work, if not as a model does. */
  sideTurn?(task: Agent): { readonly kind: AgentKind; readonly shared: object };
}

export interface Agent extends Task {
  readonly kind: AgentKind;
  readonly context: AgentContext;
  readonly actsFor: Agent;
}

/** Gives a rule the agent's role. */
export const withRole =
  (rule: (state: Run, task: Agent, role: Role, env: RuleEnv) => Move) =>
  (state: Run, task: Agent, env: RuleEnv): Move => {
    const role = state.roleOf(task);
    if (role) return rule(state, task, role, env);
    const problem = `The team has no role ${JSON.stringify(task.step.role)}. Add it, then resume the run with the changed team.`;
    return fail(task, "invalid_input", problem);
  };

const NO_PROGRESS: Progress = {
  compaction: undefined,
  playbook: undefined,
  stepsShown: 0,
  stepsDone: 0,
  closedThrough: 0,
  approach: "unasked",
  preparation: "reading",
  wasCut: false,
  isBlind: false,
  withdrawn: [],
  hasActed: false,
};
const NO_TURNS: Turns = {
  reply: undefined,
  carried: "",
  turns: 0,
  extraTurns: 0,
  invalidResults: 0,
  overflowed: false,
  outputCap: undefined,
  messageSeq: 0,
  repliedSeq: 0,
  summaryOf: undefined,
  summary: undefined,
  lostBecause: undefined,
};

function afterCall(context: AgentContext, status: CallResult["status"], output: Json): Partial<AgentContext> {
  return {
    reply: isLastOpenCall(context) ? undefined : context.reply,
    invalidResults: context.invalidResults + (status === "invalid" ? 1 : 0),
    wasCut: context.wasCut || asText(output).length > CAPS.shownResultChars,
  };
}

/** A later call of its tool takes the place of an equal withdrawn one, or else of the only one. */
function withoutReplaced({ withdrawn, calls, repliedSeq }: AgentContext, id: string): readonly Withdrawn[] {
  const call = withdrawn.length > 0 ? calls.find((each) => each.id === id) : undefined;
  if (!call || call.putBack) return withdrawn;
  const earlier = withdrawn.filter(({ name, seq }) => name === call.name && seq < repliedSeq);
  const args = parseArguments(call.arguments);
  const equal = earlier.find((each) => isSameJson(parseArguments(each.arguments), args));
  const replaced = equal ?? earlier.find(({ isOneOfSeveral }) => !isOneOfSeveral);
  return withdrawn.filter((each) => each !== replaced);
}

function withdrawnAfter(context: AgentContext, { seq, data }: Event<"tool.completed">): readonly Withdrawn[] {
  const call = data.withdrawn && context.calls.find(({ id }) => id === data.call);
  if (!call) return data.status === "refused" ? context.withdrawn : withoutReplaced(context, data.call);
  const others = withoutReplaced(context, data.call);
  const isOneOfSeveral = others.some(({ name }) => name === call.name);
  const added = { name: call.name, arguments: call.arguments, seq: call.putBack?.since ?? seq, isOneOfSeveral };
  return [...others.map((each) => (each.name === call.name ? { ...each, isOneOfSeveral } : each)), added];
}

const PUT_BACK = "You have not made the withdrawn call again, so it is put back for you, and a person decides on it.";

/** In the conversation, it reads as a call of the agent's. */
function afterPutBack(context: AgentContext, { seq, data }: Event<"tool.requested">): Partial<AgentContext> {
  const usage = { inputTokens: 0, outputTokens: 0 };
  const reply: AgentContext["reply"] = { request: seq, text: "", calls: [data.call], finish: "stop", usage };
  const noted = extend(context.transcript, { kind: "note", seq, text: PUT_BACK, about: "report" });
  return {
    transcript: extend(noted, { kind: "reply", seq, reply }),
    reply,
    carried: "",
    extraTurns: context.extraTurns + 1,
    withdrawn: context.withdrawn.slice(1),
  };
}

/** To ask for it uses no turn and no retry, and its reply is no part of the conversation. */
const afterSummary = ({ workedMs }: AgentContext, summary: string, queuedMs = 0): Partial<AgentContext> => ({
  summary,
  summaryOf: undefined,
  workedMs: workedMs - queuedMs,
});

export const AGENT_MEMORY: Memory<AgentContext> = {
  initial: { ...NEW_TASK, ...NO_PROGRESS, ...NO_TURNS },
  update: extendUpdate<AgentContext>({
    ...Object.fromEntries(STOP_EVENTS.map((type) => [type, () => NO_TURNS])),
    "task.invalidated": () => ({ ...NO_TURNS, ...NO_PROGRESS }),
    "task.cancelled": () => ({ ...NO_TURNS, withdrawn: [] }),
    "task.equipped": ({ calls, playbook, transcript, wasCut }, { data }) => ({
      playbook: calls.length > 0 ? playbook : (playbook ?? data.playbook),
      wasCut: wasCut || (transcript?.last.kind === "briefing" && (data.diff?.length ?? 0) > CAPS.shownResultChars),
    }),
    "task.noted": ({ carried, reply, invalidResults, extraTurns }, { seq, data: { about } }) => ({
      reply: undefined,
      carried: about === "cut_off" ? carried + (reply?.text ?? "") : reply ? "" : carried,
      invalidResults: invalidResults + (about === "invalid_output" ? 1 : 0),
      extraTurns: extraTurns + (about === "told" || about === "said" || about === "unmerged" ? 1 : 0),
      ...(about === "said" && { messageSeq: seq }),
      // Whoever amends a run decides for it.
      ...(about === "told" && { withdrawn: [] }),
      ...(about === "prep_limit" && { preparation: "told_to_start" }),
      ...(about === "approach" && { approach: "asked" }),
      ...(about === "approved" && { approach: "approved" }),
    }),
    "task.answered": ({ extraTurns }, { data }) =>
      data.next === undefined ? NO_TURNS : { reply: undefined, carried: "", extraTurns: extraTurns + 1 },
    "task.landing": () => ({ reply: undefined, carried: "" }),
    "tool.requested": afterPutBack,
    "tool.started": ({ hasActed }, { data }) => ({ hasActed: hasActed || data.effect !== "none" }),
    "tool.completed": (context, event) => ({
      ...afterCall(context, event.data.status, event.data.output),
      withdrawn: withdrawnAfter(context, event),
    }),
    "tool.in_doubt": (context, { data }) => ({
      ...afterCall(context, "in_doubt", data.reason),
      withdrawn: withoutReplaced(context, data.call),
    }),
    "context.compacted": (_, { seq, data }) => ({
      compaction: { ...data, seq },
      overflowed: false,
      summary: undefined,
    }),
    "playbook.step_started": (context, { seq, data }) => ({
      transcript: extend(context.transcript, { kind: "step", seq, index: context.stepsDone, memories: data.memories }),
      stepsShown: context.stepsDone + 1,
    }),
    "playbook.step_done": (context, { seq, data }) => {
      const stepsDone = context.stepsDone + 1;
      const output = stepsDone === context.playbook?.steps.length ? "That was the last step. Now finish." : "Done.";
      const closedThrough = lastEntry(context.transcript, "reply")?.seq ?? 0;
      const closed = closeCall(context, data.call, seq, { status: "ok", output });
      return { ...closed, ...afterCall(context, "ok", output), stepsDone, closedThrough };
    },

    "model.requested": (context, event) => ({
      enteredSeq: event.seq,
      outputCap: event.data.maxOutputTokens,
      queue: event.data.queue,
      summaryOf: event.data.summaryOf,
      batch: event.data.inBatch && {},
      ...(event.data.inBatch && beginWait(context, event, "batch")),
    }),
    "batch.sending": (_, { at, data }) => ({ batch: { ...data, sentMs: Date.parse(at) } }),
    "batch.awaited": ({ batch }, { data }) => ({ batch: { ...batch, id: data.batch ?? batch?.id } }),
    "batch.lost": (_, { at, data }) => ({
      lostBecause: data.reason,
      waitingFor: undefined,
      workingSinceMs: Date.parse(at),
    }),
    "model.switched": ({ outage, failures }, { data }) => ({ model: data.model, failures: outage ? failures : 0 }),
    "model.awaited": (context, event) => ({
      ...beginWait(context, event, "model"),
      outage: event.data,
      enteredSeq: event.seq,
    }),
    "model.replied": (context, { seq, data }) =>
      context.summaryOf
        ? afterSummary(context, data.text, data.queuedMs)
        : {
            repliedSeq: seq,
            transcript: extend(context.transcript, { kind: "reply", seq, reply: data }),
            reply: data,
            calls: data.calls.map((call) => openCall(call)),
            carried: data.calls.length ? "" : context.carried,
            turns: context.turns + 1,
            workedMs: context.workedMs - (data.queuedMs ?? 0),
            failures: 0,
            outage: undefined,
            preparation: data.calls.every((call) => readsWorkspace(call.name)) ? context.preparation : "started",
          },
    "model.failed": (context, { seq, data }) =>
      context.summaryOf
        ? afterSummary(context, "", data.queuedMs)
        : {
            failures: context.failures + (data.kind === "overflow" || data.kind === "blind" ? 0 : 1),
            isBlind: context.isBlind || data.kind === "blind",
            overflowed: data.kind === "overflow",
            unusable: data.kind === "fatal" && context.model ? [...context.unusable, context.model] : context.unusable,
            workedMs: context.workedMs - (data.queuedMs ?? 0),
            retryAtMs: data.retryAt ? Date.parse(data.retryAt) : 0,
            enteredSeq: seq,
          },
  }),
};
