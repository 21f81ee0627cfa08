import { join, posix, relative } from "node:path";
import picomatch from "picomatch";
import type { Place } from "../core/index.ts";
import type { Site } from "./git/capture.ts";
import { gitIn, type Repository } from "./git/repository.ts";
import { Store } from "./git/store.ts";
import { isInside, nameFor, parentsOf, readable, type TreePath, toTreePath } from "./paths.ts";
import { Turns } from "./turns.ts";

const inProcess = new Turns(false);

export type Run = Pick<Place, "nonce" | "workspace" | "team">;

/** Holds a run's worktrees, its record of uncommitted edits, and its passing files. */
export const runFolder = (data: string, nonce: string): string => join(data, "worktrees", nameFor(nonce));

/** A pattern that covers all of a folder is matched against the folder itself, which may be a link or a file. */
function globOf(pattern: string, workspace: string): string {
  const fromTop = pattern.startsWith(`${workspace}/`) ? pattern.slice(workspace.length) : pattern;
  const glob = posix.normalize(`/${fromTop}`).replace(/\/(\*\*(\/\*)?)?$/, "");
  return glob.slice(1) || "**";
}

/** What the work on one run's files in a git workspace needs. */
export class RunFiles {
  readonly repository: Repository;
  readonly turns: Turns;
  readonly folder: string;
  readonly store: Store;
  readonly workspace: Site;
  readonly commits: boolean;
  readonly #matchesProtected: (path: string) => boolean;
  readonly #ownPaths: readonly TreePath[];

  /** `data`, the run's workspace and its team's file are real paths. */
  constructor({ nonce, workspace, team }: Run, repository: Repository, data: string, turns: Turns) {
    const within = (path: string | undefined): TreePath[] =>
      path !== undefined && isInside(workspace, path) ? [toTreePath(relative(workspace, path))] : [];
    this.repository = repository;
    this.turns = turns;
    this.commits = team.commit;
    this.folder = runFolder(data, nonce);
    this.store = new Store(repository.git, data, this.folder);
    this.workspace = {
      folder: workspace,
      git: (args) => gitIn(repository)(args, { cwd: workspace }),
      index: join(this.store.gitDir, "indexes", nameFor(workspace)),
      leftOut: data === workspace ? ["snapshots", "worktrees"] : within(data),
    };
    this.#ownPaths = [...this.workspace.leftOut, ...within(team.file)];
    const patterns = team.protect.map((pattern) => globOf(pattern, workspace));
    this.#matchesProtected = picomatch(patterns, { dot: true, nocase: process.platform !== "linux" });
  }

  /** Whether a merge must leave the path alone. */
  isProtected(path: TreePath): boolean {
    return (
      /(^|\/)(\.git(\/|$)|\.env[^/]*$)/i.test(path) ||
      [...parentsOf(path), path].some((part) => this.#ownPaths.includes(part) || this.#matchesProtected(readable(part)))
    );
  }

  /** Runs `work` while nothing else of the kind is under way in the run. Only the run's owner asks, so no file is locked. */
  alone<Result>(kind: string, work: () => Promise<Result>): Promise<Result> {
    return inProcess.during(`${kind} ${this.folder}`, undefined, work);
  }
}
