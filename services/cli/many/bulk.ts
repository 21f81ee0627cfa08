import { createInterface } from "node:readline/promises";
import { ArtelError, hasCode } from "../../../schemas/errors.ts";
import type { RunFilter } from "../../../schemas/types.ts";
import { EXIT } from "../exit.ts";
import type { BulkOptions } from "../filter-options.ts";
import { note, printJson } from "../output.ts";
import { errorText } from "../remedies.ts";
import { filterOf } from "./find.ts";

const AT_ONCE = 32;
const PROGRESS_MS = 2000;
const SHOWN_PROBLEMS = 10;

/** What one command does to many runs. */
export interface Bulk {
  readonly verb: string;
  readonly runs: readonly string[];
  /** What else it does, for the question. */
  readonly also?: string | undefined;
  first?(): Promise<void>;
  /** Resolves with a word for how the run stands then, or rejects with why nothing was done to it. */
  act(run: string): Promise<string>;
}

interface Outcome {
  readonly id: string;
  readonly status?: string;
  readonly problem?: string;
}

export const counted = (count: number, noun: string, plural = `${noun}s`): string =>
  `${count} ${count === 1 ? noun : plural}`;

export function bulkFilter(options: BulkOptions, named: string | undefined): RunFilter {
  const filter = filterOf(options);
  if (!options.all)
    throw new ArtelError(
      "invalid_request",
      "Give a run's id, or --all with a filter.",
      "Filters and --yes go only with --all.",
    );
  if (named !== undefined)
    throw new ArtelError("invalid_request", "--all stands in place of a run.", "Leave out one of the two.");
  const { q = "", context = {}, ...others } = filter;
  if (/[\p{L}\p{N}]/u.test(q) || Object.keys(context).length > 0 || Object.values(others).some(Boolean)) return filter;
  throw new ArtelError("invalid_request", "--all needs a filter.", "Add one, such as --status, --error or --since.");
}

async function isConfirmed({ verb, runs, also }: Bulk, { yes }: BulkOptions): Promise<boolean> {
  const fit = `${counted(runs.length, "run fits", "runs fit")}${also ? `, and ${also}` : ""}.`;
  if (!yes && !(process.stdin.isTTY && process.stderr.isTTY))
    throw new ArtelError("invalid_request", `${fit} Nothing was changed.`, `Add --yes to ${verb} them.`);
  note(fit);
  if (yes) return true;
  const reader = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await reader.question(`Do you want to ${verb} them? [y/N] `).catch(() => "");
  reader.close();
  return /^y(es)?$/i.test(answer.trim());
}

async function actOnAll({ runs, act }: Bulk, stop: AbortSignal): Promise<Outcome[]> {
  const outcomes: Outcome[] = [];
  const next = runs.values();
  const work = async (): Promise<void> => {
    for (const id of next) {
      if (stop.aborted) return;
      try {
        outcomes.push({ id, status: await act(id) });
      } catch (error) {
        // Then the others would fail too.
        if (!(error instanceof ArtelError) || hasCode(error, "unavailable", "storage_failed")) throw error;
        if (!hasCode(error, "interrupted")) outcomes.push({ id, problem: errorText(error) });
      }
    }
  };
  const progress = setInterval(() => note(`${outcomes.length} of ${runs.length} done.`), PROGRESS_MS);
  await Promise.all(Array.from({ length: AT_ONCE }, work)).finally(() => clearInterval(progress));
  return outcomes;
}

function report(outcomes: readonly Outcome[], { json }: BulkOptions): void {
  if (json) printJson(outcomes);
  const counts = new Map<string, number>();
  for (const { status = "left as they were" } of outcomes) counts.set(status, (counts.get(status) ?? 0) + 1);
  const refused = outcomes.filter(({ problem }) => problem);
  for (const { id, problem } of refused.slice(0, SHOWN_PROBLEMS)) note(`${id}: ${problem}`);
  if (counts.size > 0) note(`${[...counts].map(([status, count]) => `${count} ${status}`).join(", ")}.`);
}

/** Asks, acts and reports. Returns the exit code. */
export async function doBulk(bulk: Bulk, options: BulkOptions, stopping: () => AbortSignal): Promise<number> {
  if (bulk.runs.length === 0 && !bulk.also) {
    if (options.json) printJson([]);
    note("No run fits.");
    return EXIT.ok;
  }
  const mayAct = await isConfirmed(bulk, options);
  if (!mayAct) {
    note("Nothing was changed.");
    return EXIT.failed;
  }
  await bulk.first?.();
  const stop = stopping();
  const outcomes = await actOnAll(bulk, stop);
  report(outcomes, options);
  if (stop.aborted) throw new ArtelError("interrupted", "It was stopped.", "Give the same command again to finish.");
  return outcomes.some(({ status, problem }) => problem || status === "failed") ? EXIT.failed : EXIT.ok;
}
