import { resolve } from "node:path";
import { ArtelError } from "../../schemas/errors.ts";
import { type SnapshotMark, snapshotAt } from "../core/debugging/index.ts";
import type { ForkRequest } from "../core/index.ts";
import { readLog } from "../hosting/read-log.ts";
import type { RunService } from "../hosting/run-service.ts";
import { restoreSnapshot } from "../workspaces/index.ts";

/** Forks a local run into a new folder that holds the files of that time. If the fork is refused, no folder is left. */
export async function forkRestoring(
  runs: RunService,
  request: ForkRequest,
  { data, folder }: { readonly data: string; readonly folder: string },
): Promise<SnapshotMark> {
  const mark = snapshotAt(await readLog(runs, request.from), request.at);
  if (!mark) {
    throw new ArtelError(
      "invalid_request",
      `Run ${request.from} has no snapshot of its files at event ${request.at}. One is taken only in a git workspace, when a task that can write starts or ends, and not of very large changes.`,
      "Fork without --restore, or at another event.",
    );
  }
  const undo = await restoreSnapshot(data, mark.snapshot, folder, await runs.workspace(request.from));
  try {
    await runs.fork({ ...request, workspace: resolve(folder), isRestored: true });
  } catch (error) {
    undo();
    throw error;
  }
  return mark;
}
