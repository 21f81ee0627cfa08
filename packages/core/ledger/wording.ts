import type { CallOutcome, JsonObject, LedgerLine, Tool } from "../../../schemas/types.ts";
import { bullets, paragraphs } from "../prompts/notes.ts";
import type { RunState } from "../run/run-state.ts";
import type { Task } from "../task/task.ts";
import { excerpt } from "../text.ts";
import type { Entry } from "./entry.ts";
import type { Repeat } from "./repeats.ts";

const ARGUMENT_CHARS = 1000;
export const MAX_CALLS_LISTED = 30;

const OUTCOMES: Record<CallOutcome, string> = {
  done: "It succeeded.",
  not_done: "It did nothing.",
  unknown: "Its outcome is unknown.",
};

const argumentsText = (args: JsonObject): string => excerpt(JSON.stringify(args), ARGUMENT_CHARS);

export function listCalls(calls: readonly LedgerLine[]): string {
  const lines = calls
    .slice(0, MAX_CALLS_LISTED)
    .map(({ task, tool, args, outcome }) => `${tool} with ${argumentsText(args)}, by "${task}". ${OUTCOMES[outcome]}`);
  if (calls.length > lines.length) lines.push(`And ${calls.length - lines.length} more.`);
  return bullets(lines);
}

const linesOf = (entries: readonly Entry[]): LedgerLine[] => entries.map(({ line }) => line);

/** For whoever hears that a run has ended. */
export function unknownCallsText(effects: readonly LedgerLine[]): string | false {
  const unknown = effects.filter(({ outcome }) => outcome === "unknown");
  const lines = unknown
    .slice(0, MAX_CALLS_LISTED)
    .map(({ task, tool, args, key }) => `${tool} with ${argumentsText(args)}, by "${task}", under the key ${key}`);
  if (unknown.length > lines.length) lines.push(`And ${unknown.length - lines.length} more, in the summary's effects.`);
  return (
    unknown.length > 0 && `The outcome of these calls is unknown. Check whether they took effect:\n${bullets(lines)}`
  );
}

export function forkText({ context: { fork } }: RunState, tool: string): string | false {
  if (!fork) return false;
  const made = fork.parentCalls.filter((call) => call.tool === tool);
  const risk = `This run is a fork of ${fork.from}. That run, or another fork of it, may make this call too.`;
  return made.length === 0 ? risk : `${risk} When the fork was made, it had already made these:\n${listCalls(made)}`;
}

/** Why a person is asked about a call, and what the reply will do. `list` is the step for whose items they reply. */
export function repeatText(state: RunState, tool: Tool, { open, closed, isOfFork }: Repeat, list?: Task): string {
  const others = (list?.everyPlan[0]?.context.steps.size ?? 1) - 1;
  return paragraphs([
    isOfFork && forkText(state, tool.name),
    open.length > 0 && `It may repeat what these earlier calls did:\n${listCalls(linesOf(open))}`,
    closed.length > 0 &&
      `It repeats a call in whose place another was approved:\n${listCalls(linesOf(closed.slice(-1)))}`,
    open.length > 0 && "Approving makes this call too, and closes the earlier ones: they will hold up no other call.",
    others > 0 &&
      `Your reply also holds for one call of ${tool.name} by each of the other ${others} items of "${list?.id}", whatever its arguments.`,
  ]);
}

/** For an agent whose attempt begins. It must read the same later, so it has each call as that ended. */
export function openCallsNote(open: readonly Entry[]): string | false {
  const calls = open.slice(0, MAX_CALLS_LISTED).map((entry) => ({ ...entry.line, outcome: entry.result }));
  const rule = open.every(({ tool }) => tool.effect === "idempotent")
    ? "One that you repeat with exactly the same arguments takes effect only once. Any other call of these tools waits for a person."
    : "Call one of these tools again only if the task needs it: a person will have to approve.";
  const more = open.length > calls.length ? "\n- And more." : "";
  return (
    open.length > 0 && `These calls were already made, and cannot be taken back. ${rule}\n${listCalls(calls)}${more}`
  );
}

/** An agent takes an error to mean that nothing happened. */
export const cautionFor = ({ effect }: Tool): string =>
  effect === "idempotent"
    ? "It may have taken effect. It is safe to repeat with exactly the same arguments."
    : "Unless this error rules it out, the call may have taken effect. Find out before you repeat it.";

export const keyReusedNote = ({ args }: Entry): string =>
  `This call had the idempotency key of an earlier one with other arguments: ${argumentsText(args)}. Its service may have answered for that one, and done nothing new.`;
