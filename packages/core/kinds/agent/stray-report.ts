import { lastEntry } from "../../state/transcript.ts";
import { endsTask } from "../../toolset/builtins.ts";
import type { Agent } from "./context.ts";
import { unwrap } from "./reply-text.ts";

/** Less is a remark on the way, not a report. */
const REPORT_CHARS = 400;
const POINTER_CHARS = 200;
const POINTS_BACK =
  /\b(?:above|earlier|previous|preceding|my (?:last )?(?:message|reply|response)|as (?:described|shown))\b/i;

export const ONLY_THE_RESULT =
  "Nobody else sees the text that you wrote along the way: only your result is handed on. Give it again, with all that its reader needs.";

const pointsBack = (result: string): boolean => result.length < POINTER_CHARS && POINTS_BACK.test(result);

/** A report that the agent wrote as text in this attempt, and that `result` leaves out. */
function strayReport({ context }: Agent, result: string): string | undefined {
  const beside = unwrap(context.reply?.text ?? "");
  if (beside.length >= Math.max(REPORT_CHARS, 4 * result.length)) return beside;
  if (!pointsBack(result)) return undefined;
  const earlier = lastEntry(
    context.transcript,
    "reply",
    ({ reply }) => unwrap(reply.text).length > 2 * result.length + 100,
  );
  return earlier && earlier.seq > context.startedSeq ? unwrap(earlier.reply.text) : undefined;
}

/** It is asked only once, since a short result may be just what it meant. */
export function leavesOutReport(task: Agent, result: string): boolean {
  if (strayReport(task, result) === undefined) return false;
  const { transcript, startedSeq } = task.context;
  const refused = lastEntry(transcript, "result", ({ tool, status }) => endsTask(tool) && status === "refused");
  const noted = lastEntry(transcript, "note", ({ about }) => about === "report");
  return Math.max(refused?.seq ?? 0, noted?.seq ?? 0) < startedSeq;
}

/** A result that still only points at the report is handed on with it. */
export function withStrayReport(task: Agent, result: string): string {
  const report = pointsBack(result) && strayReport(task, result);
  return report ? `${report}\n\n${result}` : result;
}
