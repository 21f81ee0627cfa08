import type { Attendance, Backend, TeamChoice } from "../../../packages/sdk/backends/backend.ts";
import type { TeamParts } from "../../../packages/sdk/team-parts.ts";
import { ArtelError, hasCode } from "../../../schemas/errors.ts";
import type { Summary } from "../../../schemas/types.ts";
import { type GlobalOptions, stopSignal } from "../action.ts";
import { openBackend, withRuns } from "../open-runs.ts";
import { watch } from "../progress/watch.ts";
import type { TeamOptions } from "../read-team.ts";
import { refuseOptions, SERVER_DECIDES, teamName, workspaceOf } from "../team-options.ts";
import { type BriefOptions, readBrief, runIdOf } from "./brief.ts";
import { reportEnd } from "./report.ts";

export type WorkOptions = GlobalOptions & TeamOptions & BriefOptions;

async function chosenTeam(options: WorkOptions): Promise<{ team: TeamChoice; parts?: TeamParts | undefined }> {
  if (options.server) return { team: await teamName(options.team) };
  return (await import("../read-team.ts")).readTeam(options);
}

/** Shows a run until it ends, waits for a person who is not there, or is interrupted. Returns the exit code. */
async function attend(
  options: GlobalOptions,
  run: string,
  module: TeamParts | undefined,
  work: (backend: Backend, attendance: Attendance) => Promise<Summary>,
): Promise<number> {
  const stop = stopSignal();
  const leave = (): void => {
    backend.runs.close().catch(() => {});
  };
  const watcher = await watch({ submit: (reply) => backend.runs.submit(reply), onUnattended: leave });
  const backend = await openBackend(options, watcher, module);
  stop.addEventListener("abort", leave);
  if (stop.aborted) leave();

  let summary: Summary | undefined;
  try {
    summary = await work(backend, { staysWhenWaiting: watcher.canAsk });
  } catch (error) {
    if (!stop.aborted && !hasCode(error, "interrupted")) throw error;
  } finally {
    watcher.close();
    await backend.runs.close();
  }
  summary ??= await withRuns(options, (stopped) => stopped.summary(run)).catch((error) => {
    if (!hasCode(error, "not_found")) throw error;
    throw new ArtelError("interrupted", "Interrupted before the run began.", "Nothing was recorded.");
  });
  return reportEnd(summary, options, stop.aborted);
}

export async function run(options: WorkOptions, request: string | undefined): Promise<number> {
  const id = runIdOf(options);
  const brief = await readBrief(options, request);
  if (options.server) refuseOptions(options, ["model", "sandbox", "workspace"], SERVER_DECIDES);
  const { team, parts } = await chosenTeam(options);
  const workspace = options.server ? undefined : workspaceOf(options);
  const start = { id, team, ...brief, attachments: options.attach, workspace };
  return attend(options, id, parts, (backend, attendance) => backend.run(start, attendance));
}

export async function resume(options: WorkOptions, id: string): Promise<number> {
  if (options.server) refuseOptions(options, ["model", "sandbox"], SERVER_DECIDES);
  else if (options.team === undefined)
    refuseOptions(options, ["model", "sandbox"], "A run keeps its team, unless -t gives a new one.");
  const chosen = options.team === undefined ? undefined : await chosenTeam(options);
  return attend(options, id, chosen?.parts, (backend, attendance) => backend.resume(id, chosen?.team, attendance));
}
