import { existsSync, readdirSync, readFileSync, readlinkSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { isWithin } from "../paths.ts";
import type { Repository } from "./repository.ts";

/** Editors keep such a git running for hours, and it takes no lock. */
const ONLY_READS = /\0(cat-file|fsmonitor--daemon|log|show|blame|check-ignore|grep)\0/;

function linkOf(path: string): string {
  try {
    return readlinkSync(path);
  } catch {
    return "";
  }
}

/** Only Linux can tell. Git keeps no lock file open while it waits for an editor, so a git at work counts too. */
function mayBeInUse({ top, commonDir }: Repository, locks: readonly string[]): boolean {
  if (!existsSync("/proc/self/cwd")) return true;
  return readdirSync("/proc").some((pid) => {
    try {
      if (!/^\d+$/.test(pid)) return false;
      const folder = linkOf(`/proc/${pid}/cwd`);
      const read = (name: string): string => readFileSync(`/proc/${pid}/${name}`, "utf8");
      const isGitHere =
        read("comm").startsWith("git") && folder !== "" && (isWithin(top, folder) || isWithin(commonDir, folder));
      if (isGitHere && !ONLY_READS.test(read("cmdline"))) return true;
      return readdirSync(`/proc/${pid}/fd`).some((fd) => locks.includes(linkOf(`/proc/${pid}/fd/${fd}`)));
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
  if (stale.length > 0 && !mayBeInUse(repository, stale)) for (const path of stale) rmSync(path, { force: true });
}
