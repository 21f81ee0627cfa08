import { isJsonObject, parseJson } from "../../../schemas/json.ts";
import type { Event, EventType, Media, ToolCall } from "../../../schemas/types.ts";
import { childRunId } from "../projections/child-runs.ts";
import { replierOf } from "../replies.ts";
import type { RunState } from "../run/run-state.ts";
import { FOLLOW_UP } from "../state/words.ts";
import { asText, excerpt } from "../text.ts";
import { count, elapsed } from "./figures.ts";
import { capitalized, names, unfinishedChildren, waitText } from "./wording.ts";

const ARGUMENT_CHARS = 60;

/** What an event says to a person. Front ends choose among the events, cut the texts, and lay them out. */
export interface Description {
  /** Its task is the subject. An event of the run has a subject of its own. */
  readonly what: string;
  /** `what` was done to the task, so a sentence puts "was" before it. */
  readonly isPassive?: boolean;
  /** In place of `what`, for someone who watches it happen. */
  readonly live?: string;
  /** A reason, or somebody's words, of any length. */
  readonly detail?: string | undefined;
  /** What it made or was given, which only a view of the whole log shows. */
  readonly content?: string | undefined;
  /** For someone who watches the run. A live view of the tasks shows routine news in its own way. */
  readonly news?: "notable" | "routine" | undefined;
  /** Whether it helps to explain why a task waited, failed or ran again. */
  readonly explains?: boolean;
}

const NOTABLE = { news: "notable", explains: true } as const;
const ROUTINE = { news: "routine", explains: true } as const;
const WORK = { news: "routine" } as const;
const CAUSE = { explains: true } as const;

const NOTES: Readonly<Record<string, string>> = {
  invalid_output: "had its result sent back as invalid",
  cut_off: "had a reply cut off at its length limit",
  prep_limit: "was told to stop reading and start",
  conflict: "could not be merged",
  unmerged: "was told which of its files will not be merged",
  no_progress: "was warned that it gets nowhere",
  told: "was shown what a person had said",
  said: "was shown a message",
  report: "was asked to put its report into its result",
};

const MEDIA: Record<Media["mediaType"], string> = {
  "image/png": "PNG picture",
  "image/jpeg": "JPEG picture",
  "image/webp": "WebP picture",
  "application/pdf": "PDF",
};

export function describeMedia({ mediaType, base64 }: Media): string {
  const padding = base64.endsWith("==") ? 2 : base64.endsWith("=") ? 1 : 0;
  return `${MEDIA[mediaType]}, ${count(Math.floor(((base64.length - padding) * 3) / 4), "byte")}`;
}

/** The tool's name and its first text argument, which for most tools says what the call is about. */
export function describeCall({ name, arguments: written }: ToolCall): string {
  const args = parseJson(written);
  const subject = isJsonObject(args) ? Object.values(args).find((value) => typeof value === "string") : undefined;
  return excerpt(`${name} ${excerpt(subject ?? "", ARGUMENT_CHARS)}`, 2 * ARGUMENT_CHARS);
}

/** Words beside an approval change nothing of what was approved. Only an agent that asked in its own words hears them. */
export function describeReply({ task = "", data }: Event<"person.replied">, state?: RunState): string {
  const { question, reply } = data;
  if ("text" in reply) return reply.text;
  const words = reply.reason?.trim();
  if (!reply.approve) return words ? `Denied: ${words}` : "Denied";
  const repeats = reply.always ? ", with all repeats" : "";
  if (!words) return `Approved${repeats}`;
  const topic = state?.tasks.get(task)?.context.questions.find(({ id }) => id === question)?.topic;
  if (topic === "approach" || topic === "question") return `Approved, and told the agent: ${words}`;
  return `Approved unchanged${repeats}. A comment, not applied as a condition: ${words}`;
}

const nextTry = (retryAt: string, at: string): string =>
  `next try in ${elapsed(Date.parse(retryAt) - Date.parse(at) + 999)}`;

const stepsOf = ({ steps }: Event<"plan.started" | "plan.revised">["data"]): string =>
  count(steps.length, steps[0]?.item ? "item" : "step");

function describeWait({ task: id = "", data }: Event<"task.waiting">, state?: RunState): Description {
  const task = state?.tasks.get(id);
  switch (data.for) {
    case "children":
      return { ...CAUSE, what: `waited for ${(task && names(unfinishedChildren(task))) || "the work it handed out"}` };
    case "checks":
      return { ...CAUSE, what: "waited for checks and reviews to be made again on the changed files" };
    case "compensation":
      return { ...CAUSE, what: "waited for stale calls to be taken back" };
    case "budget":
      if (!state) return { what: "waited for budget" };
      if (state.reserved.size > 0) return { ...CAUSE, what: "waited for calls that had the budget reserved" };
      return { ...CAUSE, what: "stopped", isPassive: true, detail: "the run's budget was spent." };
    // Each of these has an event of its own that says more.
    case "workspace":
      return { what: "waited for its turn on the workspace", live: "waits for its turn on the workspace" };
    case "person":
      return { what: "waited for a person" };
    case "answer":
      return { what: "waited for an answer" };
  }
}

type Describers = { readonly [Type in EventType]?: (event: Event<Type>, state?: RunState) => Description };

const OF_RUN: Describers = {
  "run.started": ({ run, data }) => ({
    news: "notable",
    what: `Run ${run} started with team ${data.team.name}`,
    content: data.request,
  }),
  "run.team_changed": () => ({ ...NOTABLE, what: "The run got a new team" }),
  "run.told": ({ data: { to, text } }) =>
    to === undefined
      ? { ...NOTABLE, what: "Amendment", live: "Added to the brief", detail: text }
      : { ...NOTABLE, what: `A person told ${to}`, live: `Told ${to}`, detail: text },
  "run.said": ({ data: { to, text } }) => ({
    ...NOTABLE,
    what: to ? `A message for ${to}` : "A message",
    detail: text,
  }),
  "task.answered": ({ data }) => ({ what: "answered", content: data.text }),
  "task.followed_up": () => ({ what: "took the message as a follow-up" }),
  "run.recovered": ({ data }) => ({
    ...CAUSE,
    what: `The process that drove the run had ${data.crashed ? "died" : "stopped"}. What was in flight was taken up again`,
  }),
  "run.resumed": () => ({ ...CAUSE, what: "The run was resumed" }),
  "run.forked": ({ data }) => ({ ...CAUSE, what: `The run was forked from ${data.from}, at event ${data.at}` }),
  "run.undone": ({ data }) => ({
    ...CAUSE,
    what: "A person took the run's changes out of the files",
    content: data.gap ?? data.paths.join(", "),
  }),
  "run.redone": ({ data }) => ({
    ...CAUSE,
    what: "A person put the run's changes back",
    content: data.gap ?? data.paths.join(", "),
  }),
  "run.cancelling": () => ({ ...CAUSE, what: "A person cancelled the run" }),
  "run.completed": ({ data }) => ({ what: "The run completed", content: asText(data.output) }),
  "run.sent": ({ data: { name, data } }) => ({ ...NOTABLE, what: `Data came for ${name}`, content: asText(data) }),
  "run.failing": ({ data: { error } }) => ({
    ...NOTABLE,
    what: `The run is failing with ${error.code}, and takes its calls back first`,
    detail: error.message,
  }),
  "run.failed": ({ data: { error } }) => ({
    ...CAUSE,
    what: `The run failed with ${error.code}`,
    detail: error.message,
  }),
  "media.stored": ({ data }) => ({ what: describeMedia(data) }),
};

const OF_LIFECYCLE: Describers = {
  "plan.started": ({ task = "", data }, state) => {
    if (data.mode !== "team") return { what: `made a plan of ${stepsOf(data)}` };
    const step = state?.tasks.get(task);
    return { ...CAUSE, what: `began its child run ${(state && step && childRunId(state, step)) ?? ""}`.trimEnd() };
  },
  "plan.revised": ({ task, data }) => ({
    explains: task !== undefined && !data.early,
    what: data.early ? `took on ${stepsOf(data)}` : `made its plan anew, with ${stepsOf(data)}`,
  }),
  "plan.stopped": ({ task }) => ({ explains: task !== undefined, what: "stopped its plan" }),
  "task.queued": ({ task = "" }, state) => ({
    ...CAUSE,
    isPassive: true,
    what: `queued behind ${names(state?.tasks.get(task)?.plan?.siblings.working ?? []) || "others"}`,
    detail: state && `limits.children is ${state.team.limits.children}.`,
  }),
  "task.started": ({ task, data: { attempt, role, again } }) => {
    const live = `started${role && role !== task ? ` as ${role}` : ""}${attempt > 1 ? `, attempt ${attempt}` : ""}`;
    if (again !== undefined) return { ...ROUTINE, live, what: "started again, since files had changed", detail: again };
    return { ...ROUTINE, live, what: attempt === 1 ? "started" : `started attempt ${attempt}` };
  },
  "task.waiting": describeWait,
  "wait.began": ({ data }) => ({ ...NOTABLE, what: `waited ${waitText(data)}`, live: `waits ${waitText(data)}` }),
  "compensation.started": ({ data: { of, tool } }, state) => ({
    ...NOTABLE,
    what: `began to take back ${state?.ledger.entries.get(of)?.tool.name ?? `the call of event ${of}`}, with ${tool}`,
    live: `takes the call back with ${tool}`,
  }),
  "task.noted": ({ data: { about, text } }) => ({
    explains: NOTES[about] !== undefined,
    what: NOTES[about] ?? "got a note",
    detail: text,
  }),
  "task.landing": ({ data }) => ({ what: "handed in", content: asText(data.output) }),
  "task.completed": ({ data: { rework, output } }) =>
    rework
      ? { ...ROUTINE, what: `asked for rework of ${rework.tasks.join(", ")}`, detail: rework.feedback }
      : { ...ROUTINE, what: "completed", content: asText(output) },
  "task.failed": ({ data: { error } }) => ({ ...NOTABLE, what: `failed with ${error.code}`, detail: error.message }),
  "task.sent_back": ({ data: { by, command, feedback } }) => {
    const isFollowUp = by === undefined && command === undefined && feedback === FOLLOW_UP;
    const what = isFollowUp ? "reopened for a follow-up" : `sent back by ${by ?? "a person"}`;
    return { ...NOTABLE, isPassive: true, what, detail: feedback };
  },
  "task.invalidated": ({ data: { because } }) => ({
    ...NOTABLE,
    isPassive: true,
    what: `invalidated by ${because}`,
    live: `will run again, since ${because} changed`,
  }),
  "task.skipped": ({ data: { because } }) => ({
    ...ROUTINE,
    isPassive: true,
    what: `skipped, since ${because ? `${because} has no result` : "its plan no longer wanted it"}`,
  }),
  "task.passed_over": ({ data }) => ({ ...ROUTINE, isPassive: true, what: `passed over, since ${data.reason}` }),
  "task.cancelled": () => ({ ...ROUTINE, isPassive: true, what: "cancelled" }),
  "task.reopened": () => ({ ...CAUSE, isPassive: true, what: "given another go" }),
};

const OF_MODELS: Describers = {
  "model.requested": ({ data }) => ({ what: `asked ${data.model}${data.summaryOf ? " for a summary" : ""}` }),
  "model.replied": ({ data: { calls, text, isSummary } }) =>
    calls.length > 0
      ? { ...WORK, what: `calls ${calls.map(describeCall).join(", ")}`, content: text.trim() }
      : { what: isSummary ? "summed up its work" : "replied", content: text.trim() },
  "model.failed": ({ at, data: { kind, message, retryAt } }) => ({
    ...(retryAt ? NOTABLE : CAUSE),
    what: `had a model call fail (${kind})${retryAt ? `, ${nextTry(retryAt, at)}` : ""}`,
    detail: message,
  }),
  "model.switched": ({ data }) => ({ ...NOTABLE, what: `went on with ${data.model}`, detail: data.reason }),
  "model.awaited": ({ at, data: { model, until, retryAt, reason } }) => ({
    ...NOTABLE,
    what: `waited for ${model}, until ${until} at most`,
    live: `waits for ${model}, ${nextTry(retryAt, at)}`,
    detail: reason,
  }),
  "batch.sending": ({ data }) => ({ ...ROUTINE, what: `had its call sent in a batch of ${data.size}` }),
  "batch.awaited": ({ data: { problem } }) =>
    problem ? { ...NOTABLE, what: "could not ask about its batch", detail: problem } : { what: "waits for its batch" },
  "batch.lost": ({ data }) => ({ ...NOTABLE, what: "could not find its batch", detail: data.reason }),
  "context.compacted": ({ data }) => ({
    ...ROUTINE,
    what: `had its ${data.resultChars ? "results cut further" : "oldest exchanges compacted"}, to fit its context`,
  }),
  "agent.opened": ({ data }) => ({ what: "opened a session", content: data.session }),
  "agent.accepted": ({ data }) => ({ what: "was taken on in a session", content: data.session }),
  "agent.acted": ({ data: { title, status } }) =>
    status === "started"
      ? { ...WORK, what: "made its own call", detail: title }
      : { what: `had its own call end as "${status}"`, detail: title },
  "playbook.step_started": ({ data }) => ({ ...WORK, what: `at step ${data.step} of its playbook` }),
  "playbook.step_done": ({ data }) => ({ what: `finished step ${data.step} of its playbook` }),
};

const OF_TOOLS: Describers = {
  "tool.requested": ({ data }) => ({ ...WORK, what: `calls ${describeCall(data.call)}` }),
  "tool.started": ({ data }) => ({ what: `started ${data.tool}` }),
  "tool.held": ({ data }) => ({ what: "had a call held", detail: data.text }),
  "tool.retrying": ({ at, data: { tool, retryAt, reason } }) => ({
    ...NOTABLE,
    what: `had a call of ${tool} fail, ${nextTry(retryAt, at)}`,
    detail: reason,
  }),
  "tool.completed": ({ data: { tool, status, output, media, withdrawn } }) =>
    status === "ok"
      ? { what: `called ${tool}: ok${media ? `, with ${count(media.length, "picture")}` : ""}` }
      : {
          ...ROUTINE,
          what: `called ${tool}, which ended as "${withdrawn ? "withdrawn" : status}"`,
          detail: asText(output),
        },
  "tool.in_doubt": ({ data: { tool, reason } }) => ({
    ...NOTABLE,
    what: `called ${tool}, whose outcome is unknown`,
    live: `${tool} may or may not have taken effect`,
    detail: reason,
  }),
  "call.claimed": ({ data }) => ({ what: `had its call taken by the worker ${data.worker}` }),
  "call.undelivered": ({ data }) => ({
    ...NOTABLE,
    what: "had a call go unanswered, to be made again",
    live: "waits for a worker",
    detail: data.reason,
  }),
  "workspace.set_up": ({ data: { tool, status } }) => ({
    ...CAUSE,
    what:
      status === "held" ? "had its setup held for a person's approval" : `had ${tool} set its folder up (${status})`,
  }),
  "workspace.changed": ({ task, data: { gap, paths } }) =>
    gap
      ? { explains: task !== undefined, what: "may have changed files that were not recorded", detail: gap }
      : { what: "changed files", content: paths.join(", ") },
};

const OF_QUESTIONS: Describers = {
  "message.asked": ({ data }) => ({ ...NOTABLE, what: `asked ${data.to}`, detail: data.question }),
  "message.answered": ({ data }) => ({ ...NOTABLE, isPassive: true, what: "answered", detail: data.answer }),
  "message.undeliverable": ({ data }) => ({ ...NOTABLE, what: "got no answer", detail: data.reason }),
  "person.asked": ({ data }) => ({ ...ROUTINE, what: `asked a person (${data.kind} ${data.id})`, detail: data.text }),
  "person.replied": (event, state) => {
    const { question, expired } = event.data;
    if (expired) return { ...ROUTINE, what: `had its question ${question} expire, which counts as a denial` };
    return {
      ...ROUTINE,
      what: `got a reply to ${question} from ${replierOf(event)}`,
      detail: describeReply(event, state),
    };
  },
};

const DESCRIBERS: Describers = { ...OF_RUN, ...OF_LIFECYCLE, ...OF_MODELS, ...OF_TOOLS, ...OF_QUESTIONS };

/** Undefined for bookkeeping. With the `state` just after the event, it also names whom a task waited for. */
export function describeEvent(event: Event, state?: RunState): Description | undefined {
  const describe = DESCRIBERS[event.type] as ((event: Event, state?: RunState) => Description) | undefined;
  return describe?.(event, state);
}

/** What happened, to stand by itself. */
export const headingOf = (event: Event): string => capitalized(describeEvent(event)?.what ?? "");
