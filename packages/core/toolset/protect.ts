import picomatch from "picomatch";
import { asTyped } from "./typed-name.ts";

/** One line of a team's `protect`. Paths here are relative to the workspace, with `/` between their parts. */
export interface Pattern {
  /** The part before the first wildcard. */
  readonly base: string;
  /** Whether it means all of `base`, as a folder. */
  readonly isFolder: boolean;
  readonly matches: (path: string) => boolean;
}

/** A pattern that covers all of a folder is matched against the folder itself, which may be a link or a file. */
export function compilePattern(written: string, workspace: string, ignoresCase: boolean): Pattern {
  const parts: string[] = [];
  for (const part of (written.startsWith(`${workspace}/`) ? written.slice(workspace.length) : written).split("/")) {
    if (part === "..") parts.pop();
    else if (part !== "." && part !== "") parts.push(part);
  }
  const normal = parts.join("/") + (written.endsWith("/") ? "/" : "");
  const glob = normal.replace(/\/(\*\*(\/\*)?)?$/, "");
  const { base, isGlob } = picomatch.scan(glob, { unescape: true });
  const isMatch = picomatch(asTyped(glob) || "**", { dot: true, nocase: ignoresCase });
  return { base, isFolder: glob !== normal && !isGlob, matches: (path) => isMatch(asTyped(path)) };
}

/** What protects a folder protects all that is in it. */
export function covers(patterns: readonly Pattern[], path: string): boolean {
  const parts = path === "." || path === "" ? [] : path.split("/");
  return parts.some((_, index) => patterns.some(({ matches }) => matches(parts.slice(0, index + 1).join("/"))));
}
