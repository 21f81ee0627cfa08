import { readLog } from "../../../packages/hosting/read-log.ts";
import type { Attendance, Backend, Viewer } from "../../../packages/sdk/backends/backend.ts";
import type { TeamParts } from "../../../packages/sdk/team-parts.ts";
import { ArtelError, hasCode } from "../../../schemas/errors.ts";
import { hasEnded } from "../../../schemas/summary.ts";
import type { Event, Summary } from "../../../schemas/types.ts";
import type { GlobalOptions } from "../action.ts";
import { openBackend, withRuns } from "../open-runs.ts";
import type { Watcher, WatchOptions } from "../progress/watch.ts";
import { type Turn, turnOf } from "./turn.ts";

/** A turn of work on a run. */
export interface Job {
  readonly run: string;
  readonly module: TeamParts | undefined;
  /** The key of the message that `work` sends. */
  readonly key?: string;
  work(backend: Backend, attendance: Attendance): Promise<Summary>;
}

/** Makes a new run of a request that was typed. */
export type Starter = (request: string, isFirst: boolean) => Promise<Job>;

export interface Ending extends Turn {
  readonly summary: Summary;
  /** What it changed and how that was judged, or nothing. */
  readonly outcome: string;
  /** The reply is on the terminal already, where it would be printed. */
  readonly isReplySeen?: boolean;
}

/** Any other run is spared a second reading of its log. */
const bearsOnOutcome = ({ type, data }: Event): boolean =>
  type === "workspace.changed" ||
  ((type === "plan.started" || type === "plan.revised") && data.steps.some(({ reviews }) => reviews?.length));

/** Shows a run until it ends, waits for a person who is not there, or `stop` aborts. */
export async function follow(
  options: GlobalOptions,
  { run, module, key: sentKey, work }: Job,
  watch: (link: WatchOptions) => Watcher | Promise<Watcher>,
  stop: AbortSignal,
): Promise<Ending> {
  const leave = (): void => {
    backend.runs.close().catch(() => {});
  };
  const watcher = await watch({
    submit: (command) => backend.runs.submit(command),
    changes: () => backend.changes(),
    onUnattended: leave,
  });
  let hasOutcome = false;
  let key: string | number | undefined = sentKey;
  const viewer: Viewer = {
    opened(history) {
      hasOutcome ||= history.some(bearsOnOutcome);
      if (history.some(({ type }) => type === "run.said")) key ??= history.at(-1)?.seq;
      watcher.opened(history);
    },
    committed(events) {
      hasOutcome ||= events.some(bearsOnOutcome);
      watcher.committed(events);
    },
    signalled: (signal) => watcher.signalled(signal),
  };
  const backend = await openBackend(options, viewer, module);
  stop.addEventListener("abort", leave);
  if (stop.aborted) leave();

  const attendance = { staysWhenWaiting: watcher.canAsk };
  let summary: Summary | undefined;
  let turn: Turn | undefined;
  let outcome = "";
  try {
    summary = await work(backend, attendance);
    // A message that crossed the run's end has opened it again.
    while (hasEnded(summary.status) && (await watcher.hasSent?.())) {
      summary = await backend.runs.summary(summary.id);
      if (!hasEnded(summary.status)) summary = await backend.resume(run, undefined, attendance);
    }
    const log = key ? await readLog(backend.runs, run) : undefined;
    turn = turnOf(summary, key, log);
    // The viewer is shown nothing of a run that another process is at.
    hasOutcome ||= log?.some(bearsOnOutcome) ?? false;
    if (hasOutcome && hasEnded(summary.status) && !turn.isMereAnswer)
      outcome = await (await import("./outcome.ts")).outcomeText(backend, summary.id);
  } catch (error) {
    if (!stop.aborted && !hasCode(error, "interrupted")) throw error;
  } finally {
    stop.removeEventListener("abort", leave);
    await watcher.close();
    await backend.runs.close();
  }
  summary ??= await withRuns(options, (stopped) => stopped.summary(run)).catch((error) => {
    if (!hasCode(error, "not_found")) throw error;
    throw new ArtelError("interrupted", "Interrupted before the run began.", "Nothing was recorded.");
  });
  turn ??= turnOf(summary, key, key ? await withRuns(options, (stopped) => readLog(stopped, run)) : undefined);
  return { ...turn, summary, outcome };
}
