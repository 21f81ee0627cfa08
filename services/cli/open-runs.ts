import type { RunService } from "../../packages/runtime/run-service.ts";
import { ArtelError } from "../../schemas/errors.ts";
import type { GlobalOptions } from "./action.ts";

/** The runs of `--server`, or else those in `--data`. The caller closes them. */
export async function openRuns(options: GlobalOptions): Promise<RunService> {
  if (options.server) throw new ArtelError("unavailable", "This build cannot reach a server.", "Build a newer one.");
  const { openEmbedded } = await import("../../packages/sdk/embedded-runs.ts");
  return openEmbedded({ data: options.data });
}

export async function withRuns<Result>(
  options: GlobalOptions,
  use: (runs: RunService) => Promise<Result>,
): Promise<Result> {
  const runs = await openRuns(options);
  try {
    return await use(runs);
  } finally {
    await runs.close();
  }
}
