import { asText, excerpt } from "../../../packages/core/text.ts";
import { isJsonObject, parseJson } from "../../../schemas/json.ts";
import type { Event, EventType, Signal, ToolCall } from "../../../schemas/types.ts";
import { count, elapsed } from "../format.ts";

const DETAIL_CHARS = 160;
const ARGUMENT_CHARS = 60;

const brief = (text: string): string => excerpt(text, DETAIL_CHARS);

const timeTo = (later: string, at: string): string => elapsed(Date.parse(later) - Date.parse(at) + 999);

/** The tool's name and its first text argument, which for most tools says what the call is about. */
export function callText({ name, arguments: written }: ToolCall): string {
  const args = parseJson(written);
  const subject = isJsonObject(args) ? Object.values(args).find((value) => typeof value === "string") : undefined;
  return excerpt(`${name} ${excerpt(subject ?? "", ARGUMENT_CHARS)}`, 2 * ARGUMENT_CHARS);
}

type Wording = { readonly [Type in EventType]?: (event: Event<Type>) => string | undefined };

/** What the live tree shows in its own way. */
const ROUTINE: Wording = {
  "task.started": ({ data: { attempt, role }, task }) =>
    `started${role && role !== task ? ` as ${role}` : ""}${attempt > 1 ? `, attempt ${attempt}` : ""}`,
  "task.completed": ({ data }) => (data.rework ? "asks for rework" : "completed"),
  "task.skipped": ({ data }) => `skipped${data.because ? `, since ${data.because} has no result` : ""}`,
  "task.passed_over": ({ data }) => `passed over, since ${data.reason}`,
  "task.cancelled": () => "cancelled",
  "model.replied": ({ data: { calls } }) =>
    calls.length > 0 ? brief(`calls ${calls.map(callText).join(", ")}`) : undefined,
  "tool.requested": ({ data }) => `calls ${callText(data.call)}`,
  "tool.completed": ({ data: { tool, status, output } }) =>
    status === "ok" ? undefined : brief(`${tool} ${status}: ${asText(output)}`),
  "playbook.step_started": ({ data }) => `at step ${data.step} of its playbook`,
  "agent.acted": ({ data }) => (data.status === "started" ? brief(data.title) : undefined),
  "context.compacted": () => "compacted its oldest exchanges",
  "person.asked": ({ data }) => `asks a person (${data.id}): ${brief(data.text)}`,
  "person.replied": ({ data }) => `has a reply to ${data.question}`,
};

/** What is worth keeping on the screen. */
const NOTABLE: Wording = {
  "run.started": ({ run, data }) => `Run ${run} started with team ${data.team.name}.`,
  "run.team_changed": () => "The new team is recorded.",
  "run.told": ({ data }) => `${data.to === undefined ? "Added to the brief" : `Told ${data.to}`}: ${brief(data.text)}`,
  "task.sent_back": ({ data }) => `sent back by ${data.by ?? "a person"}: ${brief(data.feedback)}`,
  "task.invalidated": ({ data }) => `will run again, since ${data.because} changed`,
  "task.failed": ({ data: { error } }) => `failed (${error.code}): ${brief(error.message)}`,
  "model.failed": ({ at, data: { message, retryAt } }) =>
    retryAt && `model call failed, next try in ${timeTo(retryAt, at)}: ${brief(message)}`,
  "model.switched": ({ data }) => `goes on with ${data.model}. ${brief(data.reason)}`,
  "model.awaited": ({ at, data }) =>
    `waits for ${data.model}, next try in ${timeTo(data.retryAt, at)}: ${brief(data.reason)}`,
  "tool.retrying": ({ at, data }) =>
    `${data.tool} failed, next try in ${timeTo(data.retryAt, at)}: ${brief(data.reason)}`,
  "call.undelivered": ({ data }) => `waits for a worker: ${brief(data.reason)}`,
  "tool.in_doubt": ({ data }) => `${data.tool} may or may not have taken effect: ${brief(data.reason)}`,
  "message.asked": ({ data }) => `asks ${brief(`${data.to}: ${data.question}`)}`,
  "message.answered": ({ data }) => `is answered: ${brief(data.answer)}`,
  "message.undeliverable": ({ data }) => `gets no answer: ${brief(data.reason)}`,
};

function lineFrom(wording: Wording, event: Event): string | undefined {
  const text = (wording[event.type] as ((event: Event) => string | undefined) | undefined)?.(event);
  return text && event.task !== undefined ? `[${event.task}] ${text}` : text;
}

export const notableLine = (event: Event): string | undefined => lineFrom(NOTABLE, event);

export const eventLine = (event: Event): string | undefined => notableLine(event) ?? lineFrom(ROUTINE, event);

export function resumeLine(history: readonly Event[]): string | undefined {
  const last = history.at(-1);
  if (!last || last.type === "run.completed" || last.type === "run.cancelled") return undefined;
  return `Run ${last.run} goes on from event ${last.seq}.`;
}

export const heartbeatLine = ({
  task,
  role,
  elapsedMs,
  receivedChars,
}: Extract<Signal, { type: "heartbeat" }>): string =>
  `[${task}] heartbeat: ${role} has worked ${elapsed(elapsedMs)}, ${count(receivedChars, "character")} received`;
