import type { CallOutcome, JsonObject, LedgerLine, Tool } from "../../../schemas/types.ts";
import type { Entry } from "../state/ledger/entry.ts";
import type { Run } from "../state/run.ts";
import { bullets, excerpt, paragraphs, shortList } from "../text.ts";
import type { Repeat } from "./repeats.ts";

const ARGUMENT_CHARS = 1000;
export const MAX_CALLS_LISTED = 30;
const MAX_CALLS_ASKED_ABOUT = 200;

const OUTCOMES: Record<CallOutcome, string> = {
  done: "It succeeded.",
  not_done: "It did nothing.",
  unknown: "Its outcome is unknown.",
};

const argumentsText = (args: JsonObject): string => excerpt(JSON.stringify(args), ARGUMENT_CHARS);

function aftermathOf({ compensated, uncompensated }: LedgerLine): string {
  if (compensated) return " It has been taken back.";
  return uncompensated === "unknown" ? " A try to take it back may or may not have worked." : "";
}

/** A person gets the keys too, to look the calls up at their service. */
export function listCalls(calls: readonly LedgerLine[], reader: "agent" | "person" = "agent"): string {
  const most = reader === "agent" ? MAX_CALLS_LISTED : MAX_CALLS_ASKED_ABOUT;
  const lines = calls.slice(0, most).map((call) => {
    const { task, tool, args, key, outcome } = call;
    const line = `${tool} with ${argumentsText(args)}, by "${task}". ${OUTCOMES[outcome]}${aftermathOf(call)}`;
    return reader === "agent" ? line : `${line} Its key: ${key}`;
  });
  const rest = calls.slice(most);
  const unknown = rest.filter(({ outcome }) => outcome === "unknown").length;
  if (rest.length > 0)
    lines.push(`And ${rest.length} more, ${unknown} of them unknown. The run's summary has them all.`);
  return bullets(lines);
}

const linesOf = (entries: readonly Entry[]): LedgerLine[] => entries.map(({ line }) => line);

/** For whoever hears that a run has ended. */
export function unknownCallsText(effects: readonly LedgerLine[]): string | false {
  const unknown = effects.filter(({ outcome, compensated }) => outcome === "unknown" && !compensated);
  return unknown.length > 0 && `Check whether these calls took effect:\n${listCalls(unknown, "person")}`;
}

export function takenBackText(effects: readonly LedgerLine[]): string | false {
  const calls = effects.filter(({ compensated }) => compensated).map(({ task, tool }) => `${tool} of ${task}`);
  const left = effects.filter(({ uncompensated }) => uncompensated);
  const lines = [
    calls.length > 0 && `Taken back: ${shortList([...new Set(calls)], MAX_CALLS_LISTED)}.`,
    left.length > 0 && `Not taken back, since nobody approved that:\n${listCalls(left, "person")}`,
  ];
  return lines.some(Boolean) && lines.filter(Boolean).join("\n");
}

export function forkText({ context: { fork } }: Run, tool: string): string | false {
  if (!fork) return false;
  const made = fork.parentCalls.filter((call) => call.tool === tool);
  const risk = `This run is a fork of ${fork.from}. That run and its other forks will not hear of this call, and may make it too.`;
  if (made.length > 0)
    return `${risk} When the fork was made, it had already made these:\n${listCalls(made, "person")}`;
  return fork.calledTools.includes(tool) ? `${risk} When the fork was made, it had already called ${tool}.` : risk;
}

/** `items` says in a line what each other item of a list will call, or what it is. */
function listText(tool: Tool, items: readonly string[]): string | false {
  const lines = items.slice(0, MAX_CALLS_ASKED_ABOUT).map((item) => excerpt(item, ARGUMENT_CHARS));
  if (items.length > lines.length) lines.push(`And ${items.length - lines.length} more.`);
  return (
    items.length > 0 && `Your reply also holds for one call of ${tool.name} by each of these items:\n${bullets(lines)}`
  );
}

/** Why a person is asked about a call, and what the reply will do. */
export function repeatText(tool: Tool, repeat: Repeat, items: readonly string[]): string {
  const { open, equal, followsDenial } = repeat;
  return paragraphs([
    followsDenial && `This step has been denied a call of ${tool.name} before.`,
    open.length > 0 && `It may repeat what these earlier calls did:\n${listCalls(linesOf(open), "person")}`,
    open.some(({ hasDeadKey }) => hasDeadKey) &&
      "This call has a new key, so its service will not take it for a repeat.",
    equal.length > 0 && `It repeats this call:\n${listCalls(linesOf(equal.slice(-1)), "person")}`,
    open.length > 0 &&
      "Approving makes this call too, and closes the earlier ones: only an equal call will wait again.",
    listText(tool, items),
  ]);
}

/** For an agent whose attempt begins. It must read the same later, so it has each call as that ended. */
export function openCallsNote(open: readonly Entry[]): string | false {
  const calls = open
    .slice(0, MAX_CALLS_LISTED)
    .map(({ task, tool, args, key, result }) => ({ task: task.id, tool: tool.name, args, key, outcome: result }));
  const steps = open
    .slice(0, MAX_CALLS_LISTED)
    .flatMap(({ task }) => (task.compensation === undefined ? [] : `"${task.step.id}"`));
  const again = `To replace the call of ${shortList([...new Set(steps)])}, plan a step of the same id and tool: the old call is then taken back first.`;
  const rule = open.every(({ tool }) => tool.effect === "idempotent")
    ? "To be sure of one, make it once more with exactly the same arguments, which has no second effect. Do not reword it, and do not make it a third time."
    : "Call one of these tools again only if the task needs it: a person will have to approve.";
  const more = open.length > calls.length ? "\n- And more." : "";
  const made = steps.length > 0 ? `, and stand. ${again}` : ", and cannot be taken back.";
  return open.length > 0 && `These calls were already made${made} ${rule}\n${listCalls(calls)}${more}`;
}

/** An agent takes an error to mean that nothing happened. */
export const cautionFor = ({ effect }: Tool): string =>
  effect === "idempotent"
    ? "It may have taken effect. It is safe to repeat with exactly the same arguments."
    : "Unless this error rules it out, the call may have taken effect. Find out before you repeat it.";

export const keyReusedNote = ({ args }: Entry): string =>
  `This call had the idempotency key of an earlier one with other arguments: ${argumentsText(args)}. Its service may have answered for that one, and done nothing new.`;
