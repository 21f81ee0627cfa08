import { existsSync, realpathSync, statSync } from "node:fs";
import { rm } from "node:fs/promises";
import { resolve } from "node:path";
import { ArtelError } from "../../schemas/errors.ts";
import { isJsonObject } from "../../schemas/json.ts";
import type { RunStatus } from "../../schemas/summary.ts";
import type { Team } from "../../schemas/team.ts";
import type { Claim, Landing, Place, ToolInvocation } from "../core/index.ts";
import type { Lease, Workspaces } from "../runtime/ports.ts";
import { makeDataFolder } from "../sqlite/index.ts";
import { gitSetting, refuseDirty, withoutGit } from "./check.ts";
import { commit } from "./commits/commit.ts";
import { closeAbandonedCalls, track } from "./commits/tracking.ts";
import { openRepository, type Repository, startRepository, topOf } from "./git/repository.ts";
import { conflictNote } from "./isolation/conflict-note.ts";
import { noteIntent, writesNamedFile } from "./isolation/intents.ts";
import { ensure, finishMerges, merge, startAttempt } from "./isolation/merge.ts";
import { offerOf } from "./isolation/plan-merge.ts";
import { Worktree } from "./isolation/worktree.ts";
import { type Run, RunFiles, runFolder } from "./run-files.ts";
import { dropOldIndexes, takeSnapshot } from "./snapshots.ts";
import { Turns } from "./turns.ts";

export interface WorkspacesOptions {
  /** Holds the worktrees and snapshots. Every process that may take a run over must see the same folder. */
  readonly data: string;
  /**
   * `false` on a server. There each run has a workspace of its own, which belongs to no repository around it, and the
   * log fences a run's former owner, whose lock must not hold up the new one.
   */
  readonly sharedAcrossProcesses?: boolean | undefined;
}

const MAX_REMEMBERED_REPOSITORIES = 256;

const realOrGiven = (path: string): string => (existsSync(path) ? realpathSync.native(path) : resolve(path));

function realFolder(workspace: string): string {
  if (existsSync(workspace) && statSync(workspace).isDirectory()) return realpathSync.native(workspace);
  const problem = `The workspace ${workspace} ${existsSync(workspace) ? "is not a folder" : "does not exist"}.`;
  throw new ArtelError("workspace_unusable", problem, "Create that folder, or name another with --workspace.");
}

export class LocalWorkspaces implements Workspaces {
  readonly #data: string;
  readonly #isShared: boolean;
  readonly #turns: Turns;
  readonly #repositories: Map<string, Promise<Repository | string>> = new Map();
  /** The worktrees whose agents have been told of their conflicts, as far as this process knows. */
  readonly #told: Set<string> = new Set();
  /** By nonce. A rework may bring a run back to life while its folder is still being removed. */
  readonly #tidying: Map<string, Promise<void>> = new Map();

  constructor({ data, sharedAcrossProcesses = true }: WorkspacesOptions) {
    this.#data = resolve(data);
    this.#isShared = sharedAcrossProcesses;
    this.#turns = new Turns(sharedAcrossProcesses);
  }

  /** Makes a server's new workspace a clean git repository, if its team needs one. Not for a folder in use. */
  async prepare(team: Team, workspace: string): Promise<void> {
    if (!gitSetting(team)) return;
    const folder = realFolder(workspace);
    await this.#turns.during(`preparing ${folder}`, undefined, () => startRepository(folder, "Start the workspace"));
  }

  /** Throws `workspace_unusable` unless a new run of this team can work there. */
  async check(team: Team, workspace: string): Promise<void> {
    const folder = realFolder(workspace);
    if (!gitSetting(team)) return;
    this.#repositories.clear();
    const repository = await this.#repository(team, folder);
    if (repository && team.commit)
      await refuseDirty(repository, folder, [this.#data, team.file ?? this.#data].map(realOrGiven));
  }

  async folder(place: Place): Promise<string> {
    await this.#tidying.get(place.nonce);
    const files = place.isolation.length > 0 ? await this.#filesOf(place) : undefined;
    if (!files) return realFolder(place.workspace);
    const worktree = new Worktree(files, place.isolation);
    await ensure(worktree);
    return worktree.site.folder;
  }

  async hold(claim: Claim, signal: AbortSignal): Promise<Lease> {
    signal.throwIfAborted();
    await this.#tidying.get(claim.nonce);
    const isolated = claim.mode === "isolated";
    const files = await this.#filesOf(claim);
    if (files && claim.isolation.length > 0) await finishMerges(files);
    const worktree = files && isolated ? new Worktree(files, claim.isolation) : undefined;
    const isNewCopy = worktree !== undefined && !worktree.exists && !worktree.outer;
    const folder = await this.folder(claim);
    const end = claim.mode === "shared" ? undefined : await this.#turns.take(folder, signal);
    if (!files) return { release: async () => end?.() };
    try {
      await closeAbandonedCalls(files);
      await finishMerges(files);
      if (worktree) await startAttempt(worktree, claim.attempt);
      const snapshot = isNewCopy ? worktree.read()?.base : await takeSnapshot(files);
      signal.throwIfAborted();
      const release = async (): Promise<void> => {
        if (isolated) this.#told.delete(folder);
        await closeAbandonedCalls(files).finally(end);
      };
      return { snapshot, release };
    } catch (error) {
      end?.();
      throw error;
    }
  }

  /** Edits in a worktree are noted when they are merged. */
  async track<Result>(invocation: ToolInvocation, call: () => Promise<Result>): Promise<Result> {
    const { team, tool, isolation, task } = invocation;
    const counts = isolation.length === 0 ? team.commit && tool.effect !== "none" : writesNamedFile(invocation);
    const files = counts ? await this.#filesOf(invocation) : undefined;
    if (!files) return call();
    if (isolation.length === 0) return track(files, task, call);
    const outcome = await call();
    if (isJsonObject(outcome) && outcome.status === "ok")
      await noteIntent(files, new Worktree(files, isolation).site.folder, invocation);
    return outcome;
  }

  async land(claim: Claim, signal: AbortSignal): Promise<Landing> {
    const files = await this.#filesOf(claim);
    if (!files) return {};
    const conclude = async (): Promise<Landing> => {
      await closeAbandonedCalls(files);
      if (files.commits) await commit(files, claim);
      return { snapshot: await takeSnapshot(files) };
    };
    if (claim.mode !== "isolated") return conclude();
    const worktree = new Worktree(files, claim.isolation);
    const { folder } = worktree.site;
    if (worktree.outer) await ensure(worktree.outer);
    const base = worktree.read()?.base;
    const offer = base === undefined ? undefined : await offerOf(worktree, base);
    const landing = await this.#turns.during(worktree.outerSite.folder, signal, async () => {
      await closeAbandonedCalls(files);
      await finishMerges(files);
      const conflicts = await merge(worktree, offer, this.#told.has(folder));
      return conflicts.length > 0 ? { conflict: conflictNote(conflicts) } : conclude();
    });
    if ("conflict" in landing) this.#told.add(folder);
    // What cannot be removed now is of no use any more, and goes when the run ends.
    else await worktree.remove().catch(() => {});
    return landing;
  }

  async tidy(run: Run, status: RunStatus): Promise<void> {
    const folder = runFolder(this.#data, run.nonce);
    if (!existsSync(folder)) return;
    const tidying = this.#clear(run, folder, status === "failed" && gitSetting(run.team) !== undefined);
    this.#tidying.set(
      run.nonce,
      tidying.catch(() => {}),
    );
    await tidying.finally(() => this.#tidying.delete(run.nonce));
  }

  async #clear(run: Run, folder: string, isKept: boolean): Promise<void> {
    const files = await this.#filesOf(run).catch(() => undefined);
    if (files) await finishMerges(files).catch(() => {});
    if (!isKept) await rm(folder, { recursive: true, force: true, maxRetries: 3 });
    dropOldIndexes(this.#data);
  }

  /** Undefined if the workspace is in no repository, and the team can do without. */
  async #repository(team: Team, workspace: string): Promise<Repository | undefined> {
    const top = topOf(workspace);
    const isIn = top !== undefined && (this.#isShared || top === workspace);
    const found = isIn ? await this.#open(top, workspace) : "there is none";
    if (typeof found !== "string") return found;
    if (!gitSetting(team)) return undefined;
    this.#repositories.clear();
    throw withoutGit(team, workspace, found);
  }

  #open(top: string, workspace: string): Promise<Repository | string> {
    const key = `${top}\0${workspace}`;
    if (this.#repositories.size >= MAX_REMEMBERED_REPOSITORIES) this.#repositories.clear();
    const opened = this.#repositories.get(key) ?? openRepository(top, workspace);
    this.#repositories.set(key, opened);
    opened.catch(() => this.#repositories.delete(key));
    return opened;
  }

  async #filesOf({ nonce, team, workspace: given }: Run): Promise<RunFiles | undefined> {
    const workspace = realFolder(given);
    const repository = await this.#repository(team, workspace);
    if (!repository) return undefined;
    makeDataFolder(this.#data);
    const run = { nonce, workspace, team: { ...team, file: team.file && realOrGiven(team.file) } };
    return new RunFiles(run, repository, realOrGiven(this.#data), this.#turns);
  }
}
