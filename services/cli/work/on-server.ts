import type { Brief } from "../../../schemas/commands.ts";
import { openRuns } from "../open-runs.ts";
import type { WorkOptions } from "./index.ts";

export async function startOnServer(options: WorkOptions, _run: string, _brief: Brief): Promise<number> {
  await openRuns(options);
  return 1;
}

export async function resumeOnServer(options: WorkOptions, _run: string): Promise<number> {
  await openRuns(options);
  return 1;
}
