import { posix } from "node:path";
import picomatch from "picomatch";

/** One line of a team's `protect`. Paths here are relative to the workspace, with `/` between their parts. */
export interface Pattern {
  /** The part before the first wildcard. */
  readonly base: string;
  /** Whether it means all of `base`, as a folder. */
  readonly isFolder: boolean;
  readonly matches: (path: string) => boolean;
}

export const IGNORES_CASE = process.platform === "darwin";

export function compilePattern(written: string, workspace: string): Pattern {
  const fromTop = written.startsWith(`${workspace}/`) ? written.slice(workspace.length) : written;
  const normal = posix.normalize(fromTop).replace(/^\/+/, "");
  const glob = normal.replace(/\/(\*\*(\/\*)?)?$/, "");
  const scanned = picomatch.scan(glob, { unescape: true });
  const isMatch = picomatch(glob === "." || glob === "" ? "**" : glob.normalize(), { dot: true, nocase: IGNORES_CASE });
  return {
    base: scanned.base,
    isFolder: glob !== normal && !scanned.isGlob,
    matches: (path) => isMatch(path.normalize()),
  };
}

/** What protects a folder protects all that is in it. */
export function covers(patterns: readonly Pattern[], path: string): boolean {
  for (let rest = path; rest !== "." && rest !== ""; rest = posix.dirname(rest)) {
    if (patterns.some(({ matches }) => matches(rest))) return true;
  }
  return false;
}
