import type { Command, GlobalOptions } from "../action.ts";
import { withRuns } from "../open-runs.ts";
import { print, printJson } from "../output.ts";

export function registerTrace(program: Command): void {
  program
    .command("trace <run>")
    .description("send a run's trace, made from its log, to the collector that the OTEL_ variables name")
    .does(async (options: GlobalOptions, run: string) => {
      const { exportPastRun } = await import("../../../packages/telemetry/past-run.ts");
      const { RunState } = await import("../../../packages/core/index.ts");
      const { readLog } = await import("../../../packages/hosting/read-log.ts");
      const { refuseChildRun } = await import("../../../packages/hosting/refusals.ts");
      const exported = await withRuns(options, async (runs) => {
        const events = await readLog(runs, run);
        // A child run has no trace of its own.
        if (events[0]?.run !== run) refuseChildRun(RunState.from(events), run);
        return exportPastRun(events, process.env);
      });
      if (options.json) printJson(exported);
      else print(`Sent ${exported.spans} spans as trace ${exported.traceId}.`);
    });
}
