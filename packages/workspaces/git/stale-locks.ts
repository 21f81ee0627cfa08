import { existsSync, readdirSync, readFileSync, readlinkSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { isInside } from "../paths.ts";
import type { Repository } from "./repository.ts";

/** Only Linux can tell. Git keeps no lock file open while it waits for an editor, so the process itself is looked for. */
function mayBeInUse({ top, commonDir }: Repository): boolean {
  if (!existsSync("/proc/self/cwd")) return true;
  return readdirSync("/proc").some((pid) => {
    try {
      if (!/^\d+$/.test(pid) || !readFileSync(`/proc/${pid}/comm`, "utf8").startsWith("git")) return false;
      const folder = readlinkSync(`/proc/${pid}/cwd`);
      return isInside(top, folder) || isInside(commonDir, folder);
    } catch {
      // It has ended, or is another user's.
      return false;
    }
  });
}

/** Removes the locks that git made between two moments, while work of ours ran that was then killed. */
export function dropStaleLocks(repository: Repository, fromMs: number, toMs: number): void {
  const { gitDir, commonDir } = repository;
  const branch = /^ref: (refs\/heads\/.+)/.exec(readFileSync(join(gitDir, "HEAD"), "utf8"))?.[1];
  const locked = [join(gitDir, "index"), join(gitDir, "HEAD"), ...(branch ? [join(commonDir, branch)] : [])];
  const stale = locked
    .map((path) => `${path}.lock`)
    .filter((path) => {
      const madeMs = statSync(path, { throwIfNoEntry: false })?.mtimeMs;
      return madeMs !== undefined && madeMs >= fromMs && madeMs <= toMs;
    });
  if (stale.length > 0 && !mayBeInUse(repository)) for (const path of stale) rmSync(path, { force: true });
}
