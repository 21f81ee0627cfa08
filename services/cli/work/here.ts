import type { TeamParts } from "../../../packages/sdk/team-parts.ts";
import { ArtelError, hasCode } from "../../../schemas/errors.ts";
import type { CommandOf, Summary } from "../../../schemas/types.ts";
import { type GlobalOptions, stopSignal } from "../action.ts";
import { openLocal, withRuns } from "../open-runs.ts";
import { watch } from "../progress/watch.ts";
import { reportEnd } from "./report.ts";

/** Does a run's work in this process, and returns the exit code. */
export async function workHere(
  options: GlobalOptions,
  command: CommandOf<"start" | "resume">,
  team?: TeamParts,
): Promise<number> {
  const stop = stopSignal();
  const leave = (): void => void runs.close().catch(() => {});
  const watcher = await watch({ submit: (reply) => runs.submit(reply), onUnattended: leave });
  const runs = await openLocal(options.data, watcher, team);
  stop.addEventListener("abort", leave);
  if (stop.aborted) leave();

  let summary: Summary | undefined;
  try {
    summary = await runs.host.work(command, { staysWhenWaiting: watcher.canAsk });
  } catch (error) {
    if (!stop.aborted && !hasCode(error, "interrupted")) throw error;
  } finally {
    watcher.close();
    await runs.close();
  }
  summary ??= await withRuns(options, (stopped) => stopped.summary(command.run)).catch((error) => {
    if (!hasCode(error, "not_found")) throw error;
    throw new ArtelError("interrupted", "Interrupted before the run began.", "Nothing was recorded.");
  });
  return reportEnd(summary, options, stop.aborted);
}
