import { takenBackText } from "../../packages/core/repeats/wording.ts";
import type { GlobalOptions } from "./action.ts";
import { EXIT } from "./exit.ts";
import { withBackend } from "./open-runs.ts";
import { note, printJson } from "./output.ts";
import { commandLine, leftBatchesText, questionText } from "./summary-text.ts";

export async function cancel(options: GlobalOptions, run: string): Promise<number> {
  const summary = await withBackend(options, async (backend) => {
    await backend.cancel(run);
    return backend.runs.summary(run);
  });
  if (options.json) printJson(summary);
  note("The cancellation is recorded.");
  const takenBack = takenBackText(summary.effects);
  if (takenBack) note(takenBack);
  if (summary.leftBatches) note(leftBatchesText(summary));
  if (summary.status !== "waiting") return EXIT.ok;
  for (const question of summary.questions) note(questionText(run, question, options));
  note(`After replying, go on with: ${commandLine(options, `resume ${run}`)}`);
  return EXIT.waiting;
}
