import { randomUUID } from "node:crypto";
import { existsSync, readdirSync, rmSync, statSync } from "node:fs";
import { utimes } from "node:fs/promises";
import { join } from "node:path";
import { capture } from "../git/capture.ts";
import type { Change } from "../git/entries.ts";
import { statIn } from "../paths.ts";
import { readRecord, writeRecord } from "../records.ts";
import type { RunFiles } from "../run-files.ts";
import { noteEdits } from "./ledger.ts";

const SIGN_OF_LIFE_MS = 100;
/** A call that a crash cut off may have written for this long after its last sign of life. */
const AFTERLIFE_MS = 500;

/** A tool call that has begun. The time of its file is its last sign of life. */
interface OpenCall {
  readonly task: string;
  readonly tree: string;
  readonly startedAtMs: number;
}

const running = new Set<string>();

/** A file that only came into view, because the call changed the ignore rules, is the user's. */
function withoutRevealed(files: RunFiles, changes: Change[], { startedAtMs }: OpenCall): Change[] {
  if (!changes.some(({ path }) => /(^|\/)\.gitignore$/.test(path))) return changes;
  const movedAway = new Set(changes.map(({ before }) => before));
  return changes.filter(({ path, before, after }) => {
    const stats = statIn(files.workspace.folder, path);
    // And one that only went out of view has not been deleted.
    if (after === null) return !stats || stats.isDirectory();
    return before !== null || movedAway.has(after) || (stats?.ctimeMs ?? 0) >= startedAtMs;
  });
}

async function close(files: RunFiles, record: string, endedAtMs: number): Promise<void> {
  const call = readRecord<OpenCall>(record);
  if (!call) return;
  const all = await files.store.changes(call.tree, await capture(files.store, files.workspace));
  const changes = withoutRevealed(files, all, call).filter(
    ({ path }) => (statIn(files.workspace.folder, path)?.ctimeMs ?? 0) <= endedAtMs,
  );
  await noteEdits(files, call.task, changes);
  rmSync(record);
}

/** Notes what the calls that a crash cut off had changed, and waits for those that are being noted just now. */
export function closeAbandonedCalls(files: RunFiles): Promise<void> {
  return files.alone("calls", async () => {
    const names = existsSync(files.folder) ? readdirSync(files.folder) : [];
    for (const record of names.filter((name) => name.endsWith(".call")).map((name) => join(files.folder, name)))
      if (!running.has(record)) await close(files, record, statSync(record).mtimeMs + AFTERLIFE_MS);
  });
}

/** A task's edits are what changes while its tools run. What changes at any other time is the user's. */
export async function track<Result>(files: RunFiles, task: string, call: () => Promise<Result>): Promise<Result> {
  const record = join(files.folder, `${randomUUID()}.call`);
  const tree = await capture(files.store, files.workspace);
  writeRecord<OpenCall>(record, { task, tree, startedAtMs: 0 });
  // By the file system's clock, which lags behind ours, or is another machine's.
  writeRecord<OpenCall>(record, { task, tree, startedAtMs: statSync(record).ctimeMs });
  running.add(record);
  const pulse = setInterval(() => utimes(record, new Date(), new Date()).catch(() => {}), SIGN_OF_LIFE_MS).unref();
  try {
    return await call();
  } finally {
    clearInterval(pulse);
    // The call's outcome must stand. If this fails, the record stays, and the landing tries again and reports why.
    await files.alone("calls", () => close(files, record, Number.POSITIVE_INFINITY)).catch(() => {});
    running.delete(record);
  }
}
