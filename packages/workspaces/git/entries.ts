import type { TreePath } from "../paths.ts";
import { asInput, fields, type GitResult } from "./run-git.ts";

/** A version of a file as git names it, `MODE ID`; null where there is no file. */
export type Entry = string | null;

export interface Change {
  readonly path: TreePath;
  readonly before: Entry;
  readonly after: Entry;
}

export type Version = readonly [path: TreePath, entry: Entry];

export const modeOf = (entry: string): string => entry.slice(0, 6);
export const idOf = (entry: string): string => entry.slice(7);
export const isPlainFile = (entry: string): boolean => entry.startsWith("100");

/** Reads the output of `ls-tree -z` or of `ls-files -s -z`. */
export const parseEntries = (result: GitResult): Map<TreePath, string> =>
  new Map(fields(result).map((line) => [line.slice(line.indexOf("\t") + 1), entryIn(line)]));

const entryIn = (line: string): string => `${line.slice(0, 6)} ${/[0-9a-f]{40,64}/.exec(line)?.[0]}`;

/** Reads the output of `diff-tree -r -z`. */
export function parseChanges(result: GitResult): Change[] {
  const parts = fields(result);
  const entry = (mode?: string, id?: string): Entry => (mode === "000000" ? null : `${mode} ${id}`);
  return Array.from({ length: parts.length / 2 }, (_, index) => {
    const [oldMode, newMode, oldId, newId] = (parts[2 * index] ?? "").slice(1).split(" ");
    return { path: parts[2 * index + 1] ?? "", before: entry(oldMode, oldId), after: entry(newMode, newId) };
  });
}

/** The input of `update-index -z --index-info`. Removals come first, to make room where a folder becomes a file. */
export const indexInfo = (versions: readonly Version[], idLength = 40): Buffer =>
  asInput([
    ...versions.flatMap(([path, entry]) => (entry ? [] : `0 ${"0".repeat(idLength)}\t${path}`)),
    ...versions.flatMap(([path, entry]) => (entry ? `${entry}\t${path}` : [])),
  ]);

export const reversed = ({ path, before, after }: Change): Change => ({ path, before: after, after: before });
