import { join, relative, resolve } from "node:path";
import type { Place } from "../core/index.ts";
import { topTeam, withItsTeams } from "../core/team/child-teams.ts";
import { compilePattern, covers, type Pattern } from "../core/toolset/protect.ts";
import { runGlobs, runPaths } from "./branches/record.ts";
import { History } from "./changes/history.ts";
import type { Site } from "./git/capture.ts";
import { gitIn, type Repository } from "./git/repository.ts";
import { gitOrRefusal } from "./git/run-git.ts";
import { Store, storeFolder } from "./git/store.ts";
import { isWithin, nameFor, parentsOf, readable, realOrGiven, type TreePath, toTreePath } from "./paths.ts";
import { Turns } from "./turns.ts";

const inProcess = new Turns(false);

export type Run = Pick<Place, "nonce" | "workspace" | "team">;

/** Holds a run's worktrees, its open calls, and its passing files. */
export const runFolder = (data: string, nonce: string): string => join(data, "worktrees", nameFor(nonce));

/** The team file and its instruction files, as real paths. */
export const filesOfTeam = ({ file, instructionFiles = [] }: Run["team"]): string[] =>
  [...(file === undefined ? [] : [file]), ...instructionFiles].map(realOrGiven);

const within = (workspace: string, path: string): TreePath[] =>
  isWithin(workspace, path) ? [toTreePath(relative(workspace, path))] : [];

/** Outside a repository nobody has said what to ignore, and these are nobody's work. */
const NEVER_WORK = ["node_modules", ".venv", "__pycache__"].map((name) => `--exclude=${name}/`);
/** A folder that is no repository may be a whole disk. */
const MAX_LISTING_MS = 3000;

export interface Home {
  /** A real path. */
  readonly data: string;
  readonly turns: Turns;
  /** It does not own the run, so it keeps out of the run's folder, which the owner may remove at any moment. */
  readonly isVisitor: boolean;
}

/** What the work on one run's files needs, in any workspace. */
export class WorkspaceFiles {
  readonly repository: Repository | undefined;
  readonly turns: Turns;
  readonly folder: string;
  readonly store: Store;
  readonly history: History;
  readonly workspace: Site;
  readonly commits: boolean;
  /** The secret files that the run's teams show to their commands. */
  readonly uncovered: readonly TreePath[];

  /** The run's workspace is a real path. */
  constructor({ nonce, workspace, team }: Run, repository: Repository | undefined, { data, turns, isVisitor }: Home) {
    this.repository = repository;
    this.turns = turns;
    this.commits = team.commit;
    // Each team's `setup` runs in every copy. A command still sees only those of its own team.
    const mounts = withItsTeams(topTeam(team)).flatMap(({ sandbox }) => sandbox.mounts);
    this.uncovered = mounts.flatMap((path) => within(workspace, resolve(workspace, path)));
    this.folder = runFolder(data, nonce);
    this.store = new Store(
      repository?.git ?? gitOrRefusal(workspace),
      data,
      isVisitor ? storeFolder(data) : this.folder,
      nonce,
    );
    this.history = new History(data, nonce);
    const plain = { cwd: workspace, env: { GIT_WORK_TREE: workspace }, timeoutMs: MAX_LISTING_MS };
    this.workspace = {
      folder: workspace,
      git: (args, options) =>
        repository
          ? gitIn(repository)(args, { cwd: workspace, ...options })
          : this.store.git([...args, ...NEVER_WORK], { ...plain, env: { ...plain.env, ...options?.env } }),
      repository,
      index: join(this.store.gitDir, "indexes", nameFor(workspace)),
      leftOut: data === workspace ? ["snapshots", "worktrees"] : within(workspace, data),
    };
  }

  /** Runs `work` while nothing else of the kind is under way in the run. Only the run's owner asks, so no file is locked. */
  alone<Result>(kind: string, work: () => Promise<Result>, signal?: AbortSignal): Promise<Result> {
    return inProcess.during(`${kind} ${this.folder}`, signal, work);
  }
}

/** The files of a run whose workspace is in a git repository. */
export class RunFiles extends WorkspaceFiles {
  declare readonly repository: Repository;
  readonly #protected: readonly Pattern[];
  readonly #ownPaths: readonly TreePath[];

  constructor(run: Run, repository: Repository, home: Home) {
    super(run, repository, home);
    const { workspace, team } = run;
    const toRunPath = runPaths(home.data, workspace);
    const teamFiles = filesOfTeam(team).flatMap((path) => within(workspace, toRunPath(path)));
    this.#ownPaths = [...this.workspace.leftOut, ...teamFiles];
    const globs = runGlobs(team.protect, toRunPath);
    this.#protected = globs.map((glob) => compilePattern(glob, workspace, process.platform !== "linux"));
  }

  /** Whether a merge must leave the path alone, as it must a secret one. */
  isProtected(path: TreePath): boolean {
    return (
      /(^|\/)\.git(\/|$)/i.test(path) ||
      [...parentsOf(path), path].some((part) => this.#ownPaths.includes(part)) ||
      covers(this.#protected, readable(path))
    );
  }
}
