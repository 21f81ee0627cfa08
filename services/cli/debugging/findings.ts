import { diagnose } from "../../../packages/core/diagnosis/index.ts";
import { readLog } from "../../../packages/hosting/read-log.ts";
import type { BackendRuns } from "../../../packages/sdk/backends/backend.ts";
import { ArtelError } from "../../../schemas/errors.ts";
import type { Finding } from "../../../schemas/types.ts";
import type { GlobalOptions } from "../action.ts";
import { withRuns } from "../open-runs.ts";
import { oneLine, print, printJson } from "../output.ts";
import { commandLine } from "../summary-text.ts";

/** More would push the failure itself off the screen. */
const SHOWN_AFTER_FAILURE = 5;

const findingText = ({ kind, seqs, text, remedy }: Finding): string =>
  `${kind}: ${oneLine(text)}\n  Events: ${seqs.join(", ")}\n  Remedy: ${oneLine(remedy)}`;

export async function printDiagnosis(runs: BackendRuns, options: GlobalOptions, run: string): Promise<void> {
  const diagnosis = diagnose(await readLog(runs, run), run);
  if (options.json) printJson(diagnosis);
  else print(diagnosis.findings.map(findingText).join("\n\n") || `The log of run ${run} shows no known fault.`);
}

/** What to print under a run's failure. A log that cannot be read just now must not hide that failure. */
export async function findingsOfFailure(options: GlobalOptions, run: string): Promise<string[]> {
  const command = commandLine(options, `diagnose ${run}`);
  try {
    const { findings } = diagnose(await withRuns(options, (runs) => readLog(runs, run)));
    const more = findings.length - SHOWN_AFTER_FAILURE;
    const shown = findings.slice(0, SHOWN_AFTER_FAILURE).map(findingText);
    return more > 0 ? [...shown, `See ${more} more with: ${command}`] : shown;
  } catch (error) {
    if (!(error instanceof ArtelError)) throw error;
    return [`Its log could not be read for findings. Try: ${command}`];
  }
}
