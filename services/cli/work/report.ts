import { takenBackText, unknownCallsText } from "../../../packages/core/repeats/wording.ts";
import { hasEnded } from "../../../schemas/summary.ts";
import type { GlobalOptions } from "../action.ts";
import { EXIT } from "../exit.ts";
import { usageLine } from "../format.ts";
import { note, printExact, printJson } from "../output.ts";
import {
  assumptionsText,
  changedTeamText,
  commandLine,
  leftBatchesText,
  questionText,
  waitsText,
} from "../summary-text.ts";
import type { Ending } from "./follow.ts";

/** Prints where a run has come to and what the person can do next, and returns the exit code. */
export async function reportEnd(
  { summary, outcome, reply, isMereAnswer, isReplySeen }: Ending,
  options: GlobalOptions,
  wasInterrupted: boolean,
): Promise<number> {
  const { id, status, error, questions, usage } = summary;
  const resume = commandLine(options, `resume ${id}`);
  const onBranch = summary.branch === undefined ? "" : ` on the branch ${summary.branch}`;
  const takenBack = takenBackText(summary.effects);
  const conclude = (code: number, ...lines: (string | false)[]): number => {
    const left = hasEnded(status) ? [unknownCallsText(summary.effects), leftBatchesText(summary)] : [];
    note([...lines, ...left].filter(Boolean).join("\n"));
    if (options.json) printJson(summary);
    else if (reply !== undefined && !isReplySeen) printExact(reply);
    return code;
  };

  if (status === "completed") {
    const assumptions = !isMereAnswer && assumptionsText(summary);
    return conclude(EXIT.ok, outcome, assumptions, `Run ${id} completed${onBranch}: ${usageLine(usage)}.`);
  }
  if (status === "cancelled")
    return conclude(EXIT.failed, outcome, takenBack, `Run ${id} was cancelled: ${usageLine(usage)}.`);
  if (status === "failed") {
    const findings = await (await import("../debugging/findings.ts")).findingsOfFailure(options, id);
    const advice = `${takenBack ? "What else" : "What"} succeeded is kept. Once the cause is mended, go on with: ${resume}`;
    return conclude(
      EXIT.failed,
      outcome,
      `Run ${id} failed (${error?.code}): ${error?.message}`,
      takenBack,
      ...findings,
      `It used ${usageLine(usage)}.`,
      advice,
      changedTeamText(summary, options),
    );
  }
  if (status === "waiting" && !wasInterrupted) {
    const asked = questions.map((question) => questionText(id, question, options));
    const waits = waitsText(summary, options);
    if (asked.length === 0)
      return conclude(
        EXIT.waiting,
        `Run ${id} waits.`,
        waits,
        options.server ? `The server goes on by itself. Watch it again with: ${resume}` : `Then go on with: ${resume}`,
      );
    const next = `After replying, go on with: ${resume}`;
    return conclude(EXIT.waiting, `Run ${id} waits for a person.`, ...asked, waits, next);
  }
  const state = options.server
    ? "goes on at the server. Watch it again"
    : "was interrupted, and nothing recorded is lost. Go on";
  return conclude(EXIT.interrupted, `Run ${id} ${state} with: ${resume}`);
}
