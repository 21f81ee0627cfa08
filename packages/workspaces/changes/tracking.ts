import { randomUUID } from "node:crypto";
import { existsSync, readdirSync, rmSync, statSync, utimesSync } from "node:fs";
import { join, posix } from "node:path";
import { ArtelError, messageOf } from "../../../schemas/errors.ts";
import type { ToolOutcome } from "../../core/index.ts";
import type { Tracked } from "../../runtime/ports.ts";
import type { Site } from "../git/capture.ts";
import type { Change } from "../git/entries.ts";
import { dropStaleLocks } from "../git/stale-locks.ts";
import { listed, onDisk, statIn, type TreePath } from "../paths.ts";
import { readRecord, writeRecord } from "../records.ts";
import type { WorkspaceFiles } from "../run-files.ts";
import { noticeOf, type Step } from "./history.ts";
import { changesBetween, entryOnDisk, isUnstored, type Look, look } from "./look.ts";
import { packOldVersions } from "./packing.ts";
import { type Survey, sinceSurvey, withSurvey } from "./survey.ts";

const SIGN_OF_LIFE_MS = 100;
/** A call that a crash cut off may have written for this long after its last sign of life. */
const AFTERLIFE_MS = 500;

interface Watched extends Pick<Step, "task" | "seq" | "within"> {
  /** The one file that it can change. Without it, the whole folder is watched. */
  readonly path?: TreePath | undefined;
  /** The name under which it writes that file first. */
  readonly draft?: string | undefined;
  /** It is a command outside the sandbox, and so can write to `.git`. */
  readonly mayLock?: boolean | undefined;
}

/** A tool call that has begun. The time of its file is its last sign of life. */
interface OpenCall extends Watched, Look {
  /** By the file system's clock, which lags behind ours, or is another machine's. */
  readonly startedAtMs?: number;
  /** Where the run's history ended then. */
  readonly since?: number;
  readonly survey?: Survey;
}

const running = new Set<string>();

export const openCalls = (runFolder: string): string[] =>
  (existsSync(runFolder) ? readdirSync(runFolder) : [])
    .filter((name) => name.endsWith(".call"))
    .map((name) => join(runFolder, name));

/** A file that a task has changed stays in view, even if it is ignored. */
async function lookFor(files: WorkspaceFiles, site: Site, { path, within }: Watched, since?: number): Promise<Look> {
  if (path !== undefined) return { versions: [[path, await entryOnDisk(files.store, site.folder, path)]] };
  const steps = files.history.steps();
  const earlier = steps.slice(0, steps.length - (since === undefined ? 0 : files.history.steps(since).length));
  const changes = earlier.flatMap((step) => (step.within === within ? step.changes : []));
  return look(
    files,
    site,
    changes.flatMap((change) => (change.after ? change.path : [])),
  );
}

/** A file that only came into view, because the call changed the ignore rules, is the user's. */
function withoutRevealed({ folder }: Site, changes: Change[], { startedAtMs = 0, path }: OpenCall): Change[] {
  if (path !== undefined || !changes.some(({ path }) => /(^|\/)\.gitignore$/.test(path))) return changes;
  const movedAway = new Set(changes.map(({ before }) => before));
  return changes.filter(({ path, before, after }) => {
    const stats = statIn(folder, path);
    // And one that only went out of view has not been deleted.
    if (after === null) return !stats || stats.isDirectory();
    return before !== null || movedAway.has(after) || (stats?.ctimeMs ?? 0) >= startedAtMs;
  });
}

/** Calls may overlap, and what one of them has recorded meanwhile is not this one's too. */
function withoutRecorded({ history }: WorkspaceFiles, changes: Change[], { since, within }: OpenCall): Change[] {
  const steps = since === undefined ? [] : history.steps(since).filter((step) => step.within === within);
  const latest = new Map(steps.flatMap((step) => step.changes.map(({ path, after }) => [path, after] as const)));
  return changes
    .map((change) => (latest.has(change.path) ? { ...change, before: latest.get(change.path) ?? null } : change))
    .filter(({ before, after }) => before !== after);
}

/** A commit needs every change. Anything else does with a record that says what it lacks. */
function gapFor(files: WorkspaceFiles, { task, seq, within }: Watched, error: unknown): Step {
  if (files.commits && within === undefined) throw error;
  const gap = error instanceof ArtelError ? error.problem : messageOf(error);
  const step = { task, seq, within, changes: [], gap };
  files.history.add(step);
  return step;
}

async function stepOf(files: WorkspaceFiles, site: Site, call: OpenCall, endedAtMs: number): Promise<Step> {
  const look = await lookFor(files, site, call, call.since);
  const all = await changesBetween(files.store, call, look);
  const isInTime = ({ path }: Pick<Change, "path">): boolean =>
    endedAtMs === Number.POSITIVE_INFINITY || (statIn(site.folder, path)?.ctimeMs ?? 0) <= endedAtMs;
  const found = withoutRecorded(files, withoutRevealed(site, all, call), call).filter(isInTime);
  const { survey, startedAtMs = 0 } = call;
  const besides = survey && (await sinceSurvey(files, survey, { look, changes: all, startedAtMs }));
  const recorded = new Set(found.map(({ path }) => path));
  const isLost = ({ before, after }: Change): boolean => isUnstored(before) || isUnstored(after);
  const lost = found.filter(isLost).map(({ path }) => path);
  const gap = lost.length > 0 ? `Files over 64 MB, or that cannot be read, are left out: ${listed(lost)}.` : undefined;
  // The first release noted no seq.
  const { task, seq = 0, within } = call;
  return {
    task,
    seq,
    within,
    isCommand: call.path === undefined || undefined,
    changes: found.filter((change) => !isLost(change)),
    ...besides,
    modes: besides?.modes?.filter(isInTime),
    brought: besides?.brought?.filter((path) => recorded.has(path)),
    gap,
  };
}

async function close(
  files: WorkspaceFiles,
  site: Site,
  record: string,
  call: OpenCall,
  endedAtMs: number,
): Promise<Step> {
  const step = await stepOf(files, site, call, endedAtMs).then(
    (found) => {
      files.history.add(found);
      return found;
    },
    (error: unknown) => gapFor(files, call, error),
  );
  rmSync(record, { force: true });
  return step;
}

/** Removes what a call that was cut off has left among the user's files. */
function clearAway({ workspace, repository }: WorkspaceFiles, call: OpenCall, endedAtMs: number): void {
  const { path, draft, within, startedAtMs = 0 } = call;
  if (within !== undefined) return;
  try {
    if (call.mayLock && repository && startedAtMs > 0) dropStaleLocks(repository, startedAtMs, endedAtMs);
    const left = path !== undefined && draft !== undefined && posix.join(posix.dirname(path), draft);
    if (left && statIn(workspace.folder, left)) rmSync(onDisk(workspace.folder, left));
  } catch {
    // The call's changes must be recorded all the same.
  }
}

/** Records what the calls that a crash cut off had changed, and waits for those that are being recorded just now. */
export function closeAbandonedCalls(files: WorkspaceFiles): Promise<void> {
  return files.alone("calls", () => closeAbandoned(files));
}

async function closeAbandoned(files: WorkspaceFiles): Promise<void> {
  for (const record of openCalls(files.folder).filter((each) => !running.has(each))) {
    const call = readRecord<OpenCall>(record);
    // What it did in a worktree is recorded with that worktree's merge.
    if (!call || call.within !== undefined) rmSync(record, { force: true });
    else {
      const { birthtimeMs, mtimeMs } = statSync(record);
      const cutOff = { startedAtMs: birthtimeMs, ...call };
      clearAway(files, cutOff, mtimeMs + AFTERLIFE_MS);
      await close(files, files.workspace, record, cutOff, mtimeMs + AFTERLIFE_MS);
    }
  }
}

async function open(files: WorkspaceFiles, site: Site, record: string, watched: Watched): Promise<OpenCall> {
  await closeAbandoned(files);
  const since = files.history.end;
  const looking = lookFor(files, site, watched);
  // Only what a command does in the workspace itself is ever undone as it was done.
  const isSurveyed = watched.path === undefined && watched.within === undefined;
  const call = { ...watched, since, ...(await (isSurveyed ? withSurvey(files, looking) : looking)) };
  writeRecord(record, call);
  running.add(record);
  return { ...call, startedAtMs: statSync(record).ctimeMs };
}

/** Not through the thread pool, where it could wait behind the very writes that it vouches for. */
function showLife(record: string): void {
  try {
    utimesSync(record, new Date(), new Date());
  } catch {
    // The call has just been recorded.
  }
}

/** A task's changes are what changes while its tools run. What changes at any other time is the user's. */
export async function track(
  files: WorkspaceFiles,
  site: Site,
  watched: Watched,
  call: () => Promise<ToolOutcome>,
): Promise<Tracked> {
  const record = join(files.folder, `${randomUUID()}.call`);
  const opened = await files
    .alone("calls", () => open(files, site, record, watched))
    .catch((error: unknown) => gapFor(files, watched, error));
  if ("changes" in opened) return { result: await call(), changed: noticeOf([opened]) };
  const pulse = setInterval(() => showLife(record), SIGN_OF_LIFE_MS).unref();
  const outcome = call();
  const wasStopped = await outcome.then(
    ({ status }) => status === "unknown",
    () => false,
  );
  if (wasStopped) clearAway(files, opened, Date.now());
  // The call's outcome must stand. If this fails, the record stays, and the landing tries again and reports why.
  const step = await files
    .alone("calls", () => close(files, site, record, opened, Number.POSITIVE_INFINITY))
    .catch(() => undefined);
  clearInterval(pulse);
  running.delete(record);
  if (step) await packOldVersions(files, [step]);
  return { result: await outcome, changed: step && noticeOf([step]) };
}
