import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import type { Repository } from "../git/repository.ts";
import { isWithin, nameFor, realOrGiven, type TreePath } from "../paths.ts";
import { readRecord, writeRecord } from "../records.ts";

export interface BranchRecord {
  readonly branch: string;
  /** The repository that the worktree belongs to. */
  readonly origin: Omit<Repository, "git">;
  /** The commit that the branch began at. */
  readonly base: string;
  /** The ignored files that the worktree was given copies of. */
  readonly lent: readonly TreePath[];
  /** Of the latest completion or undo that has been committed. */
  readonly resultSeq?: number | undefined;
}

export const branchesIn = (data: string): string => join(realOrGiven(data), "branches");

/** The folder that holds the worktree of a run on a branch, and beside it, out of agents' reach, its record. */
export class BranchHome {
  readonly folder: string;
  readonly tree: string;

  private constructor(folder: string) {
    this.folder = folder;
    this.tree = join(folder, "tree");
  }

  /** A second try for the same branch finds what a crash left of the first. */
  static for(data: string, { commonDir }: Repository, branch: string): BranchHome {
    return new BranchHome(join(branchesIn(data), nameFor(`${commonDir} ${branch}`)));
  }

  /** Undefined unless the workspace is such a worktree of this data folder, which that of an imported run is not. */
  static around(data: string, workspace: string): BranchHome | undefined {
    const branches = branchesIn(data);
    const [name, tree] = relative(branches, workspace).split(sep);
    return name && tree === "tree" && isWithin(branches, workspace) ? new BranchHome(join(branches, name)) : undefined;
  }

  read(): BranchRecord | undefined {
    return readRecord(join(this.folder, "branch.json"));
  }

  write(record: BranchRecord): void {
    writeRecord(join(this.folder, "branch.json"), record);
  }
}

/** Leads from an absolute path to the one that a run has for it. */
export type ToRunPath = (path: string) => string;

/** The top of the user's folder, and that of the worktree which a run has in its place. */
export interface BranchFolders {
  readonly top: string;
  readonly tree: string;
}

/** Undefined unless the run is on a branch. */
export function branchFolders(data: string, workspace: string): BranchFolders | undefined {
  const home = BranchHome.around(data, realOrGiven(workspace));
  const top = home?.read()?.origin.top;
  return home && top !== undefined ? { top, tree: home.tree } : undefined;
}

/** A run on a branch has its worktree's copy of a path in the user's folder. Any other path stays as it is. */
export function pathsOn(branch: BranchFolders | undefined): ToRunPath {
  if (!branch) return (path) => path;
  const { top, tree } = branch;
  return (path) => {
    const names = [resolve(path), join(realOrGiven(dirname(path)), basename(path)), realOrGiven(path)];
    const original = names.find((name) => isWithin(top, name));
    return original === undefined || isWithin(tree, original) ? path : join(tree, relative(top, original));
  };
}

export const runPaths = (data: string, workspace: string): ToRunPath => pathsOn(branchFolders(data, workspace));

/** A relative glob already starts from the run's own workspace. */
export const runGlobs = (globs: readonly string[], toRunPath: ToRunPath): string[] =>
  globs.map((glob) => (isAbsolute(glob) ? toRunPath(glob) : glob));

export const refOf = (branch: string): string => `refs/heads/${branch}`;
