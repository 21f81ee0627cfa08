import { existsSync, realpathSync, statSync } from "node:fs";
import { rm } from "node:fs/promises";
import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { ArtelError, messageOf } from "../../schemas/errors.ts";
import type { FilesChanged, Folder, RunStatus, Team } from "../../schemas/types.ts";
import type { Claim, EquipmentRequest, Landing, Origin, Place, ToolInvocation, ToolOutcome } from "../core/index.ts";
import { kept } from "../core/kept.ts";
import type { BranchCommit } from "../core/projections/branch-commit.ts";
import { draftName } from "../core/toolset/drafts.ts";
import { makeDataFolder } from "../log/sqlite/driver/index.ts";
import type { Lease, SetUp, Tracked, Workspaces } from "../runtime/ports.ts";
import { commitBranch } from "./branches/commit.ts";
import { History, noticeOf, stepsOf } from "./changes/history.ts";
import { forgetBaselines } from "./changes/look.ts";
import { packOldVersions } from "./changes/packing.ts";
import { diffToRead } from "./changes/patch.ts";
import { stepsToReview } from "./changes/review.ts";
import { forgetSurvey } from "./changes/survey.ts";
import { closeAbandonedCalls, openCalls, track } from "./changes/tracking.ts";
import { dropUndo, settleUndo } from "./changes/undo-record.ts";
import { isUnconfined, namedFile, watchFor } from "./changes/watch.ts";
import { gitSetting, refuseDirty, withoutGit } from "./check.ts";
import { commit, recoverCommit } from "./commits/commit.ts";
import { describeFolder } from "./describe.ts";
import { holdOrigins } from "./git/holds.ts";
import { pruneRun } from "./git/prune.ts";
import { openRepository, type Repository, startRepository, topOf } from "./git/repository.ts";
import { storeFolder } from "./git/store.ts";
import { inPlainCopy, inWorktree } from "./isolation/found-files.ts";
import { noteIntent } from "./isolation/intents.ts";
import { keepUnfinished, Landings } from "./isolation/landings.ts";
import { ensure, finishMerges, startAttempt, withdrawMerges } from "./isolation/merge.ts";
import { hasWorktrees, Worktree } from "./isolation/worktree.ts";
import { isAmongPackages, isWithin, realOrGiven } from "./paths.ts";
import type { Home } from "./run-files.ts";
import { filesOfTeam, type Run, RunFiles, runFolder, WorkspaceFiles } from "./run-files.ts";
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
  /** For work on what runs have recorded, by whoever does not own them. */
  readonly isVisitor?: boolean | undefined;
  /** Holds folders that only stand in for runs' workspaces. What changes there is no run's, and is not recorded. */
  readonly standIns?: string | undefined;
}

const MAX_REMEMBERED_REPOSITORIES = 256;
/** Starting git blocks the process, so an agent's request leaves first. No model answers within this. */
const REQUEST_FIRST_MS = 25;

function realFolder(workspace: string): string {
  if (existsSync(workspace) && statSync(workspace).isDirectory()) return realpathSync.native(workspace);
  const problem = `The workspace ${workspace} ${existsSync(workspace) ? "is not a folder" : "does not exist"}.`;
  throw new ArtelError("workspace_unusable", problem, "Create that folder, or name another.", {
    means: [{ setting: "workspace" }],
  });
}

export class LocalWorkspaces implements Workspaces {
  readonly #data: string;
  readonly #isShared: boolean;
  readonly #isVisitor: boolean;
  readonly #standIns: string | undefined;
  readonly #turns: Turns;
  readonly #repositories: Map<string, Promise<Repository | string>> = new Map();
  readonly #landings: Landings = new Landings();
  /** By nonce. A rework may bring a run back to life while its folder is still being removed. */
  readonly #tidying: Map<string, Promise<void>> = new Map();
  /** By folder. The items of a list begin together, and share one look. */
  readonly #describing: Map<string, Promise<Folder>> = new Map();

  constructor({ data, sharedAcrossProcesses = true, isVisitor = false, standIns }: WorkspacesOptions) {
    this.#standIns = standIns && resolve(standIns);
    this.#isVisitor = isVisitor;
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
      await refuseDirty(repository, folder, [realOrGiven(this.#data), ...filesOfTeam(team)]);
  }

  async folder(place: Place): Promise<string> {
    await this.#tidying.get(place.nonce);
    const files = place.isolation.length > 0 ? await this.#filesOf(place) : undefined;
    if (!files) return realFolder(place.workspace);
    const worktree = new Worktree(files, place.isolation);
    await ensure(worktree);
    return worktree.site.folder;
  }

  async acquire(claim: Claim, signal: AbortSignal, setUp?: SetUp): Promise<Lease> {
    signal.throwIfAborted();
    await this.#tidying.get(claim.nonce);
    await this.#settleUndo(claim, claim.lastUndo, signal);
    if (setUp && claim.isFresh) await this.#setUpWorkspace(claim, setUp, signal);
    const isolated = claim.mode === "isolated";
    const files = await this.#filesOf(claim);
    if (files && claim.isolation.length > 0) await finishMerges(files);
    const worktree = files && isolated ? new Worktree(files, claim.isolation) : undefined;
    const isNewCopy = worktree !== undefined && !worktree.exists && !worktree.outer;
    const folder = await this.folder(claim);
    const end = claim.mode === "shared" ? undefined : await this.#turns.takeWithinRun(claim.nonce, folder, signal);
    try {
      await this.#closeCalls(claim);
      const release = async (): Promise<void> => {
        if (isolated) this.#landings.letGo(folder);
        await this.#closeCalls(claim).finally(end);
      };
      if (!files) return { release };
      files.store.resumeCopying();
      await finishMerges(files);
      if (worktree) await startAttempt(worktree, claim.attempt);
      const isInPlace = claim.isolation.length === 0;
      if (isInPlace && !claim.isFollower) {
        const capturing = sleep(claim.role === undefined ? 0 : REQUEST_FIRST_MS).then(() => takeSnapshot(files));
        return { capturing, release: () => capturing.then(release) };
      }
      const found = async (): Promise<string | undefined> => (isNewCopy ? worktree.read()?.base : takeSnapshot(files));
      const snapshot = claim.isFollower ? undefined : await found();
      if (setUp && claim.isolation.length > 0) {
        // A fork may begin with a task that works inside another's worktree, which is then new.
        const inside = new Worktree(files, claim.isolation);
        await files.alone(`setting up ${folder}`, () => inside.setUp(setUp), signal);
      }
      signal.throwIfAborted();
      return { snapshot, lacks: worktree?.read()?.lacks, release };
    } catch (error) {
      end?.();
      throw error;
    }
  }

  async keepFolder({ nonce, workspace }: Run, signal: AbortSignal): Promise<void> {
    await this.#turns.shareUntil(nonce, realFolder(workspace), signal);
  }

  async snapshot(place: Place): Promise<string | undefined> {
    // On a server, and in a worktree, the folder is the run's alone.
    if (!this.#isShared || place.isolation.length > 0) return undefined;
    return takeSnapshot(await this.anyFilesOf(place));
  }

  async changedSince(place: Place, snapshot: string): Promise<FilesChanged> {
    const files = await this.anyFilesOf(place);
    const now = await takeSnapshot(files);
    if (!now) throw new Error("The files cannot be compared.");
    return noticeOf([{ task: place.task, changes: await files.store.changes(snapshot, now) }]);
  }

  async onFoundFiles(invocation: ToolInvocation, call: (folder: string) => Promise<ToolOutcome>): Promise<ToolOutcome> {
    const files = await this.#filesOf(invocation);
    const { nonce, task, onFoundFiles: { snapshot, origins = [] } = {} } = invocation;
    const copy =
      files && snapshot
        ? inWorktree(files, task, snapshot)
        : inPlainCopy(this.#plainFilesOf(invocation), task, stepsOf(this.#data, nonce, origins));
    try {
      await copy.fill();
      return await call(copy.folder);
    } finally {
      await copy.remove();
    }
  }

  async track(invocation: ToolInvocation, call: () => Promise<ToolOutcome>): Promise<Tracked> {
    const watch = watchFor(invocation);
    if (!watch || (this.#standIns && isWithin(this.#standIns, invocation.workspace))) return { result: await call() };
    const files = (await this.#filesOf(invocation)) ?? (watch !== "repository" && this.#plainFilesOf(invocation));
    if (!files) return { result: await call() };
    const { isolation, task, seq = 0 } = invocation;
    const worktree = files instanceof RunFiles && isolation.length > 0 ? new Worktree(files, isolation) : undefined;
    const site = worktree?.site ?? files.workspace;
    const path = watch === "file" ? namedFile(site.folder, invocation) : undefined;
    // What an isolated task does itself is recorded when it is merged.
    const tracked =
      worktree?.task === task || (watch === "file" && path === undefined)
        ? { result: await call() }
        : await track(
            files,
            site,
            {
              task,
              seq,
              within: worktree?.task,
              path,
              draft: draftName(invocation.nonce, seq),
              mayLock: watch !== "file" && isUnconfined(invocation),
            },
            call,
          );
    const { result } = tracked;
    const isFix = invocation.tool.name === "propose_fix";
    if (!worktree || path === undefined || result.status !== "ok" || (isFix && !invocation.approvedChange))
      return tracked;
    if (isFix || !(worktree.lent().has(path) || isAmongPackages(path))) noteIntent(worktree.files, path, invocation);
    return tracked;
  }

  async diff(request: EquipmentRequest): Promise<string> {
    try {
      const steps = stepsToReview(this.#data, request);
      return steps.length === 0 ? "" : await diffToRead(this.#plainFilesOf(request), steps);
    } catch (error) {
      return `The changes cannot be shown: ${messageOf(error)}`;
    }
  }

  async describe(request: EquipmentRequest): Promise<Folder | undefined> {
    try {
      const folder = await this.folder(request);
      const repository = request.isolation.length > 0 ? undefined : await this.#repository(request.team, folder);
      const look = (): Promise<Folder> =>
        describeFolder(folder, repository, realOrGiven(this.#data)).finally(() => this.#describing.delete(folder));
      const { path, ...rest } = await kept(this.#describing, folder, look);
      return request.describes === "copy" ? rest : { path, ...rest };
    } catch {
      // Whatever is wrong with the folder is reported when the task first works there.
      return undefined;
    }
  }

  /** The files of a run, for work on what was recorded. `use` gets them once it is this process's turn on the folder. */
  async inTurn<Result>(run: Run, use: (files: WorkspaceFiles) => Promise<Result>): Promise<Result> {
    const folder = realFolder(run.workspace);
    return this.#turns.during(folder, undefined, async () => use(await this.anyFilesOf(run)));
  }

  /** Whatever has become of the repository since the run. */
  async anyFilesOf(run: Run): Promise<WorkspaceFiles> {
    return (await this.#filesOf(run).catch(() => undefined)) ?? this.#plainFilesOf(run);
  }

  async land(claim: Claim, signal: AbortSignal): Promise<Landing> {
    const files = await this.#filesOf(claim);
    if (!files) return {};
    const conclude = async (): Promise<Landing> => {
      await closeAbandonedCalls(files);
      if (files.commits) await commit(files, claim);
      const merged = claim.mode === "isolated" ? files.history.steps().filter(({ seq }) => seq === claim.seq) : [];
      await packOldVersions(files, merged);
      return merged.length > 0 ? { changed: noticeOf(merged) } : {};
    };
    return claim.mode === "isolated" ? this.#landings.land(files, claim, signal, conclude) : conclude();
  }

  async tidy(run: Run, status: RunStatus, toBranch?: BranchCommit): Promise<void> {
    const folder = runFolder(this.#data, run.nonce);
    const isKept = status === "failed" && gitSetting(run.team) !== undefined;
    const clearing = existsSync(folder) ? this.#clear(run, folder, isKept) : Promise.resolve();
    const tidying = clearing.finally(() => toBranch && commitBranch(this.#data, run, toBranch));
    this.#tidying.set(
      run.nonce,
      tidying.catch(() => {}),
    );
    await tidying.finally(() => this.#tidying.delete(run.nonce));
  }

  /** Keeps what a new fork shares with the runs before it, even if those are deleted. */
  inherit(nonce: string, origins: readonly Origin[]): void {
    holdOrigins(storeFolder(this.#data), nonce, origins);
  }

  /** Removes a deleted run's worktrees, snapshots and record of changes. */
  async forget(run: Run): Promise<void> {
    await this.tidy(run, "cancelled");
    dropUndo(new History(this.#data, run.nonce), realOrGiven(run.workspace));
    await rm(runFolder(this.#data, run.nonce), { recursive: true, force: true, maxRetries: 3 });
    await pruneRun(this.#data, run.nonce, realOrGiven(run.workspace));
  }

  async #clear(run: Run, folder: string, isKept: boolean): Promise<void> {
    const files = await this.#filesOf(run).catch(() => undefined);
    await this.#closeCalls(run).catch(() => {});
    if (files) await withdrawMerges(files).catch(() => {});
    if (files?.commits) await recoverCommit(files).catch(() => {});
    // Once the run has ended, its snapshot must owe the repository nothing.
    files?.store.resumeCopying();
    await files?.store.settled();
    // A worktree whose work could not be stored is the only copy of it.
    const isStored = await (files ? keepUnfinished(files) : Promise.resolve()).then(
      () => files !== undefined || !hasWorktrees(folder),
      () => false,
    );
    forgetBaselines(folder);
    forgetSurvey(folder);
    if (isStored && !isKept) await rm(folder, { recursive: true, force: true, maxRetries: 3 });
    dropOldIndexes(this.#data);
  }

  /** The files of an undo that a crash cut off are neither as before nor as after. */
  async #settleUndo(run: Run, logged: Claim["lastUndo"], signal: AbortSignal): Promise<void> {
    if (!existsSync(new History(this.#data, run.nonce).undoFile)) return;
    const files = await this.anyFilesOf(run);
    const endTurn = await this.#turns.takeWithinRun(run.nonce, files.workspace.folder, signal);
    await settleUndo(files, logged).finally(endTurn);
  }

  async #closeCalls(run: Run): Promise<void> {
    if (openCalls(runFolder(this.#data, run.nonce)).length > 0) await closeAbandonedCalls(await this.anyFilesOf(run));
  }

  async #setUpWorkspace(claim: Claim, setUp: SetUp, signal: AbortSignal): Promise<void> {
    const files = this.#plainFilesOf(claim);
    const once = async (): Promise<void> => {
      if (files.history.read().some((line) => "isSetUp" in line)) return;
      await setUp(files.workspace.folder);
      files.history.add({ isSetUp: true });
    };
    await files.alone("setting up", once, signal);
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
    return new RunFiles({ nonce, workspace, team }, repository, this.#home());
  }

  #plainFilesOf({ nonce, team, workspace }: Run): WorkspaceFiles {
    return new WorkspaceFiles({ nonce, team, workspace: realOrGiven(workspace) }, undefined, this.#home());
  }

  #home(): Home {
    makeDataFolder(this.#data);
    return { data: realOrGiven(this.#data), turns: this.#turns, isVisitor: this.#isVisitor };
  }
}
