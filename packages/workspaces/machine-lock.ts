import { createHash } from "node:crypto";
import { closeSync, existsSync, fstatSync, lstatSync, mkdirSync, openSync, unlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { ArtelError } from "../../schemas/errors.ts";
import { type FileLock, tryLock } from "../log/sqlite/driver/index.ts";

const POLL_MS = 25;

/** `/tmp` comes before `TMPDIR`, on which two terminals or services of one user may disagree. */
function lockFolder(): string {
  const user = process.getuid?.();
  for (const parent of user === undefined ? [tmpdir()] : ["/tmp", tmpdir()]) {
    const folder = join(parent, `artel-turns-${user ?? "user"}`);
    try {
      mkdirSync(folder, { recursive: true, mode: 0o700 });
      const found = lstatSync(folder);
      if (found.isDirectory() && (user === undefined || found.uid === user)) return folder;
    } catch {
      // The next place may do.
    }
  }
  throw new ArtelError(
    "workspace_unusable",
    "There is no temporary folder to keep the workspace's lock in.",
    "Set TMPDIR to a folder that you may write to.",
  );
}

export const lockFileOf = (key: string): string =>
  join(lockFolder(), createHash("sha256").update(key).digest("hex").slice(0, 32));

/** A lock whose file goes with it. Only one caller in a process may try a path: closing a file drops its locks. */
function tryPassingLock(path: string): FileLock | undefined {
  const pin = openSync(path, "a");
  let lock: FileLock | undefined;
  try {
    lock = tryLock(path);
    // Its last holder removed the file meanwhile, so the lock may be on a file that nobody else will find.
    if (fstatSync(pin).nlink === 0) {
      lock?.release();
      lock = undefined;
    }
  } finally {
    if (!lock) closeSync(pin);
  }
  const held = lock;
  return (
    held && {
      release() {
        try {
          unlinkSync(path);
        } catch {
          // Windows keeps an open file. The next holder uses it as it is.
        }
        held.release();
        closeSync(pin);
      },
    }
  );
}

async function waitFor(path: string, signal: AbortSignal | undefined): Promise<FileLock> {
  for (;;) {
    const lock = tryPassingLock(path);
    if (lock) return lock;
    await sleep(POLL_MS, undefined, { signal });
  }
}

/**
 * Locks `key` against the user's other processes. Whoever waits holds a second lock, which a process that has just had
 * its turn must pass too, so a busy process cannot starve the others.
 */
export async function lockMachineWide(key: string, signal: AbortSignal | undefined): Promise<FileLock> {
  const path = lockFileOf(key);
  const nextPath = `${path}.next`;
  const atOnce = existsSync(nextPath) ? undefined : tryPassingLock(path);
  if (atOnce) return atOnce;
  const next = await waitFor(nextPath, signal);
  try {
    return await waitFor(path, signal);
  } finally {
    next.release();
  }
}
