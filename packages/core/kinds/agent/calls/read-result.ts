import { CAPS } from "../../../../../schemas/caps.ts";
import { page } from "../../../prompts/cutting.ts";
import { DIFF } from "../../../prompts/diff.ts";
import { assumptionsNote } from "../../../prompts/notes.ts";
import { furtherUpstream, type Result } from "../../../state/result.ts";
import type { Calling, Move } from "../../../state/rule.ts";
import type { Run } from "../../../state/run.ts";
import type { Task } from "../../../state/task.ts";
import { lastEntry } from "../../../state/transcript.ts";
import { answer, refuse } from "../../../task/calling.ts";
import { asText, choices, paragraphs, quote, sliceWhole } from "../../../text.ts";
import { verdictsAgainst } from "../rights.ts";
import { findTask } from "./asking.ts";
import type { Handler } from "./handler.ts";

/** Leaves room for the line that says how to read on, so that a page is not itself cut. */
const PAGE_CHARS = CAPS.shownResultChars - 500;
const LINE_CHARS = 1000;

/** A role that does not list `read_result` opens only what it has been pointed to. */
function readableBy(state: Run, reader: Task): (other: Task) => Result | undefined {
  const mayReadAll = state.roleOf(reader)?.tools.includes("read_result");
  const needed = state.resultsOf(reader.context.basis);
  const upstream = new Set<Result | undefined>([...needed, ...furtherUpstream(needed)]);
  const verdicts = verdictsAgainst(reader);
  return (other) =>
    verdicts.find(({ task }) => task === other) ??
    ((mayReadAll && other.teamStep === reader.teamStep) ||
    upstream.has(other.result) ||
    (other.step.item ? other.parent : other)?.parent === reader
      ? other.result
      : undefined);
}

/** Each line comes with its offset, from which the lines around it can be read. */
function matchingLines(calling: Calling, text: string, offset: number, pattern: string): Move {
  const lines = text.slice(offset).split("\n");
  const matches = calling.env.matchLines(pattern, lines);
  if ("problem" in matches)
    return refuse(calling, `The pattern cannot be used: ${matches.problem}. Write a simpler one.`);
  if (matches.length === 0) return answer(calling, "ok", "No line matches.");
  const wanted = new Set(matches);
  let shown = "Matching lines, each after its offset:";
  let at = offset;
  for (const [index, line] of lines.entries()) {
    if (wanted.has(index)) {
      wanted.delete(index);
      if (shown.length + LINE_CHARS > PAGE_CHARS)
        return answer(calling, "ok", `${shown}\n[${wanted.size + 1} more match. For those, add offset ${at}.]`);
      shown += `\n${at}: ${sliceWhole(line, 0, LINE_CHARS)}${line.length > LINE_CHARS ? "…" : ""}`;
    }
    at += line.length + 1;
  }
  return answer(calling, "ok", shown);
}

export const readResult: Handler<"read_result"> = (calling, { task: name, offset = 0, pattern }) => {
  const { state, task } = calling;
  const show = (text: string): Move =>
    pattern
      ? matchingLines(calling, text, offset, pattern)
      : answer(calling, "ok", page(text, offset, name, PAGE_CHARS));
  const { transcript } = task.context;
  const diff = name === DIFF ? lastEntry(transcript, "briefing")?.diff : undefined;
  if (diff !== undefined) return show(diff);
  const ofCall = lastEntry(transcript, "result", ({ call }) => call === name);
  if (ofCall) return show(asText(ofCall.output));
  const reader = task.actsFor;
  const resultOf = readableBy(state, reader);
  const found = findTask(state, reader, name, (other) => resultOf(other) !== undefined);
  const result = found && resultOf(found);
  if (result) return show(paragraphs([asText(result.output), assumptionsNote(result.restsOn)]));
  const readable = [...state.tasks.values()].filter(resultOf).map(({ id }) => id);
  return refuse(calling, `There is no current result of ${quote(name)} for you to read. ${choices(name, readable)}`);
};
