import { readdirSync, rmSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { ArtelError } from "../../../schemas/errors.ts";
import { type ForkRequest, forkRun, RunState } from "../../core/index.ts";
import { readLog } from "../../hosting/read-log.ts";
import { refuseChildRun } from "../../hosting/refusals.ts";
import type { RunService } from "../../hosting/run-service.ts";
import { ruleEnvOf, systemClock } from "../../runtime/index.ts";
import { startRepository } from "../../workspaces/git/repository.ts";
import { PastFiles } from "./past-files.ts";

/** Returns the function that leaves the folder as it is now. */
function claimEmpty(folder: string): () => void {
  const found = statSync(folder, { throwIfNoEntry: false });
  if (found && (!found.isDirectory() || readdirSync(folder).length > 0))
    throw new ArtelError("invalid_request", `${folder} is not empty.`, "Name a new folder to restore the files into.");
  return () => {
    const made = found ? readdirSync(folder).map((name) => join(folder, name)) : [folder];
    for (const path of made) rmSync(path, { recursive: true, force: true });
  };
}

/**
 * Forks a local run into a new folder that holds the files of that time, and returns what those may lack. If the fork is
 * refused, no folder is left.
 */
export async function forkRestoring(
  runs: RunService,
  request: ForkRequest,
  { data, folder }: { readonly data: string; readonly folder: string },
): Promise<string[]> {
  const { from, at } = request;
  const workspace = resolve(folder);
  const events = await readLog(runs, from);
  refuseChildRun(RunState.from(events), from);
  // What the log would refuse is refused before anything is written.
  forkRun(events, request, ruleEnvOf(systemClock));
  const past = new PastFiles(data);
  await past.demandSnapshot(events, at);
  const takeAway = claimEmpty(workspace);
  try {
    const notes = await past.filesAt(events, at, workspace);
    // Any team can work in a repository.
    await startRepository(workspace, "Restore the files for a fork", await runs.workspace(from));
    await runs.fork({ ...request, workspace, isRestored: true });
    return notes;
  } catch (error) {
    takeAway();
    throw error;
  }
}
