import type { Command, GlobalOptions } from "../action.ts";
import { withRuns } from "../open-runs.ts";
import { print, printJson } from "../output.ts";

export function registerTrace(program: Command): void {
  program
    .command("trace <run>")
    .description("send a run's trace, made from its log, to the collector that the OTEL_ variables name")
    .does(async (options: GlobalOptions, run: string) => {
      const { exportPastRun } = await import("../../../packages/telemetry/past-run.ts");
      const exported = await withRuns(options, (runs) => exportPastRun(runs.events(run), process.env));
      if (options.json) printJson(exported);
      else print(`Sent ${exported.spans} spans as trace ${exported.traceId}.`);
    });
}
