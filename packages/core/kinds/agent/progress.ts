import type { Role } from "../../../../schemas/types.ts";
import { type Move, note } from "../../state/rule.ts";
import type { EntryOf, Transcript } from "../../state/transcript.ts";
import { fail } from "../../task/stopping.ts";
import { asText, clip, excerpt } from "../../text.ts";
import { parseArguments } from "../../toolset/arguments.ts";
import type { Agent } from "./context.ts";
import { unwrap } from "./reply-text.ts";

/** How often each may happen before the agent is warned, and before its task fails. */
const SAME_FAILURE = { warned: 3, failed: 6 };
const WASTED_REPLIES = { warned: 2, failed: 4 };
const CUT_OFF_IN_A_ROW = { warned: 8, failed: 10 };

const TURNS_LOOKED_AT = 40;
const COMPARED_CHARS = 2000;

interface Turn {
  readonly reply: EntryOf<"reply">["reply"];
  readonly results: readonly EntryOf<"result">[];
  readonly wasWarned: boolean;
}

/** The turns of the present attempt since a person last spoke, newest first. */
function recentTurns(transcript: Transcript, most: number): Turn[] {
  const turns: Turn[] = [];
  let results: EntryOf<"result">[] = [];
  let wasWarned = false;
  for (let node = transcript; node && node.last.kind !== "briefing" && turns.length < most; node = node.before) {
    const entry = node.last;
    if (entry.kind === "note" && (entry.about === "told" || entry.about === "said")) break;
    if (entry.kind === "result") results.push(entry);
    wasWarned ||= entry.kind === "note" && entry.about === "no_progress";
    if (entry.kind !== "reply") continue;
    turns.push({ reply: entry.reply, results, wasWarned });
    results = [];
    wasWarned = false;
  }
  return turns;
}

/** The same call with the same result, whatever the order of its arguments, or the times and addresses that it printed. */
function identityOf({ reply }: Turn, { call, tool, output }: EntryOf<"result">): string {
  const written = reply.calls.find(({ id }) => id === call)?.arguments ?? "";
  const args = Object.entries(parseArguments(written) ?? { written }).sort(([a], [b]) => (a < b ? -1 : 1));
  const steady = clip(asText(output), COMPARED_CHARS).replace(
    /0x[\da-f]+|(?<!\d)\d+(?:(?:[.:]\d+)+| ?m?s\b| characters)/g,
    "",
  );
  return JSON.stringify([tool, args, steady]);
}

/** The newest turns, back to the last one in which a call succeeded that had not done so before. */
function sinceProgress(turns: readonly Turn[]): readonly Turn[] {
  const known = new Set<string>();
  let count = 0;
  for (const turn of turns.toReversed()) {
    const before = known.size;
    for (const result of turn.results) if (result.status === "ok") known.add(identityOf(turn, result));
    count = known.size > before ? 1 : count + 1;
  }
  return turns.slice(0, count);
}

const failuresOf = (turn: Turn): EntryOf<"result">[] => turn.results.filter(({ status }) => status !== "ok");
const isCutOff = ({ reply }: Turn): boolean => reply.finish === "length";

function checkFailures(task: Agent, last: Turn, turns: readonly Turn[]): Move {
  const failed = turns.map((turn) => new Set(failuresOf(turn).map((result) => identityOf(turn, result))));
  for (const result of failuresOf(last)) {
    const identity = identityOf(last, result);
    const times = failed.filter((identities) => identities.has(identity)).length;
    if (times >= SAME_FAILURE.failed) {
      const problem = `It made the same call of ${result.tool} ${times} times, and it failed each time: ${excerpt(asText(result.output), 300)}`;
      return fail(task, "no_progress", `${problem} Mend the cause or use another model, then resume the run.`);
    }
    if (times !== SAME_FAILURE.warned || last.wasWarned) continue;
    const warning = `This call of ${result.tool} has now failed ${times} times in the same way. Do something different, or call give_up: after ${SAME_FAILURE.failed} your task fails.`;
    return [note(task, "no_progress", warning)];
  }
  return undefined;
}

/** A reply that is cut off is continued, so one with new text is not wasted. */
const isWasted = (turn: Turn, index: number, turns: readonly Turn[]): boolean =>
  isCutOff(turn) &&
  (turn.reply.calls.length > 0 ||
    unwrap(turn.reply.text).trim() === "" ||
    turns.slice(index + 1).some(({ reply }) => reply.text === turn.reply.text));

function checkCutOffs(task: Agent, role: Role, last: Turn, turns: readonly Turn[]): Move {
  const wasted = turns.filter(isWasted).length;
  const inARow = [...turns.map(isCutOff), false].indexOf(false);
  if (wasted >= WASTED_REPLIES.failed || inARow >= CUT_OFF_IN_A_ROW.failed) {
    const wasThinking = last.reply.calls.length === 0 && unwrap(last.reply.text).trim() === "";
    const problem = `${Math.max(wasted, inARow)} of its replies were cut off at the output limit of ${role.maxOutputTokens} tokens${wasThinking ? ", while it was still thinking" : ""}.`;
    const remedy = `Raise "maxOutputTokens"${wasThinking ? ' or lower "effort"' : ""} for the role "${task.step.role}", then resume the run with the changed team.`;
    return fail(task, "no_progress", `${problem} ${remedy}`);
  }
  if (last.wasWarned || (wasted < WASTED_REPLIES.warned && inARow < CUT_OFF_IN_A_ROW.warned)) return undefined;
  const warning = `Your replies keep being cut off, and your task fails if that goes on. Keep each well under ${role.maxOutputTokens} tokens: write a long file in parts.`;
  return [note(task, "no_progress", warning)];
}

/** Warns an agent that gets nowhere, and then ends its task, long before its turns are paid for. */
export function checkProgress(task: Agent, role: Role): Move {
  const { transcript } = task.context;
  const [last] = recentTurns(transcript, 1);
  if (!last || (!isCutOff(last) && failuresOf(last).length === 0)) return undefined;
  const turns = sinceProgress(recentTurns(transcript, TURNS_LOOKED_AT));
  return isCutOff(last) ? checkCutOffs(task, role, last, turns) : checkFailures(task, last, turns);
}
