import type { RunService } from "../../packages/runtime/run-service.ts";
import { ArtelError } from "../../schemas/errors.ts";
import type { GlobalOptions } from "./action.ts";

/** The runs of `--server`, or else those in `--data`. The caller closes them. */
export async function openRuns(_options: GlobalOptions): Promise<RunService> {
  throw new ArtelError("unavailable", "This build has no log.", "Build a newer one.");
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
