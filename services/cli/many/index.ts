import { existsSync } from "node:fs";
import { readLog } from "../../../packages/hosting/read-log.ts";
import type { Backend, TeamChoice } from "../../../packages/sdk/backends/backend.ts";
import type { TeamParts } from "../../../packages/sdk/team-parts.ts";
import { hasCode } from "../../../schemas/errors.ts";
import { hasEnded, isForBulkResume } from "../../../schemas/summary.ts";
import type { Event, RunEntry, RunFilter } from "../../../schemas/types.ts";
import { stopSignal } from "../action.ts";
import { knowledgeOf } from "../commands/knowledge/open.ts";
import type { BulkOptions } from "../filter-options.ts";
import { openBackend } from "../open-runs.ts";
import { note } from "../output.ts";
import { readTeam, type TeamOptions } from "../read-team.ts";
import { leftBatchesText } from "../summary-text.ts";
import { refuseOptions, SERVER_DECIDES, teamName } from "../team-options.ts";
import { type Bulk, bulkFilter, counted, doBulk } from "./bulk.ts";
import { findRuns } from "./find.ts";
import { erasersFor } from "./memories.ts";

// Each of these is safe to repeat: what it has done no longer fits, or changes nothing.

async function onBackend(
  options: BulkOptions,
  parts: TeamParts | undefined,
  plan: (backend: Backend) => Promise<Bulk>,
): Promise<number> {
  const backend = await openBackend(options, undefined, parts);
  const stopping = (): AbortSignal => {
    const stop = stopSignal();
    stop.addEventListener("abort", () => backend.runs.close().catch(() => {}));
    return stop;
  };
  try {
    return await doBulk(await plan(backend), options, stopping);
  } finally {
    await backend.runs.close();
  }
}

/** The oldest first. */
const idsOf = (entries: readonly RunEntry[]): string[] => [...new Set(entries.map(({ id }) => id).reverse())];

/**
 * The runs that the same command had taken up when it was stopped. They no longer have their status or their error.
 * A server finishes them by itself.
 */
async function leftBehind(
  { runs }: Backend,
  { server }: BulkOptions,
  filter: RunFilter,
  wasTaken: (log: readonly Event[]) => boolean,
): Promise<RunEntry[]> {
  if (server || !(filter.status || filter.error)) return [];
  const left: RunEntry[] = [];
  for (const entry of await findRuns(runs, { ...filter, status: "running", error: undefined })) {
    if (entry.live || entry.dormant) continue;
    const log = await readLog(runs, entry.id);
    if (wasTaken(log)) left.push(entry);
  }
  return left;
}

/** `--team` picks the runs of that team. A file, or a server's team, is also what they go on with. */
async function teamToResumeWith(
  options: BulkOptions & TeamOptions,
): Promise<{ name?: string | undefined; team?: TeamChoice; parts?: TeamParts | undefined }> {
  const { team: given, server } = options;
  const isFile = given !== undefined && (existsSync(given) || /\.(ya?ml|json|m?js|ts)$|[/\\]/i.test(given));
  if (server || !isFile)
    refuseOptions(
      options,
      ["model", "sandbox"],
      server ? SERVER_DECIDES : "A run keeps its team, unless -t gives a file.",
    );
  if (given === undefined || !(server || isFile)) return { name: given };
  if (server) return teamName(given).then((name) => ({ name, team: name }));
  const { team, parts } = await readTeam(options);
  return { name: team.name, team, parts };
}

export async function resumeAll(options: BulkOptions & TeamOptions, named: string | undefined): Promise<number> {
  const { name, team, parts } = await teamToResumeWith(options);
  const filter = bulkFilter({ ...options, team: name }, named);
  const hadFailed = (log: readonly Event[]): boolean => {
    const last = log.findLast(({ type }) => type === "run.failed" || type === "run.completed");
    return (
      last?.type === "run.failed" &&
      (filter.status ?? "failed") === "failed" &&
      (filter.error ?? last.data.error.code) === last.data.error.code
    );
  };
  return onBackend(options, parts, async (backend) => {
    const found = [
      ...(await findRuns(backend.runs, filter)),
      ...(await leftBehind(backend, options, filter, hadFailed)),
    ];
    // In a data folder, a live run is another process's.
    const taken = found.filter((entry) => isForBulkResume(entry, filter) && (options.server || !entry.live));
    const passed = found.filter(({ status }) => status !== "completed").length - taken.length;
    if (passed > 0)
      note(`${counted(passed, "run is", "runs are")} passed over: at work, forked, cancelled, denied or expired.`);
    return { verb: "resume", runs: idsOf(taken), act: (run) => backend.resumeUnwatched(run, team) };
  });
}

export function cancelAll(options: BulkOptions, named: string | undefined): Promise<number> {
  const filter = bulkFilter(options, named);
  const isCancelling = (log: readonly Event[]): boolean =>
    log.findLast(({ type }) => type === "run.cancelling" || type === "run.resumed")?.type === "run.cancelling";
  return onBackend(options, undefined, async (backend) => {
    const found = [
      ...(await findRuns(backend.runs, filter)),
      ...(await leftBehind(backend, options, filter, isCancelling)),
    ];
    const act = async (run: string): Promise<string> => {
      await backend.cancel(run);
      const summary = await backend.runs.summary(run);
      const { status } = summary;
      if (summary.leftBatches) note(`Run ${run}: ${leftBatchesText(summary)}`);
      return (
        { running: "being cancelled", waiting: "waiting for a person's word on a compensation" }[status as string] ??
        status
      );
    };
    return { verb: "cancel", runs: idsOf(found.filter(({ status }) => !hasEnded(status))), act };
  });
}

export async function deleteAll(options: BulkOptions, named: string | undefined): Promise<number> {
  const filter = bulkFilter(options, named);
  const knowledge = filter.context && (await knowledgeOf(options));
  const plan: Parameters<typeof onBackend>[2] = async ({ runs }) => {
    const ids = idsOf(await findRuns(runs, filter));
    const erasers = knowledge ? await erasersFor(knowledge, filter, ids) : [];
    // The memories go first, since after a crash only their runs would lead to some of them.
    const first = async (): Promise<void> => {
      for (const erase of erasers) await erase();
    };
    const act = async (run: string): Promise<string> => {
      await runs.delete(run).catch((error) => hasCode(error, "not_found") || Promise.reject(error));
      return "erased";
    };
    const also = erasers.length > 0 ? counted(erasers.length, "memory or script", "memories or scripts") : undefined;
    return { verb: "erase", runs: ids, also, act, first };
  };
  return onBackend(options, undefined, plan).finally(() => knowledge?.close());
}
