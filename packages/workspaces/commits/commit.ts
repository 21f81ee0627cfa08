import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { ArtelError } from "../../../schemas/errors.ts";
import type { Claim } from "../../core/index.ts";
import { type Change, idOf, indexInfo, parseEntries } from "../git/entries.ts";
import { type GitIn, headOf, identity, withoutFilters } from "../git/repository.ts";
import { gitFailure } from "../git/run-git.ts";
import { dropStaleLocks } from "../git/stale-locks.ts";
import type { RunFiles } from "../run-files.ts";
import { type PendingCommit, pendingSince, readLedger, settle, writePending } from "./ledger.ts";
import { messageFor } from "./message.ts";
import { type Branch, type CommitPlan, planCommit } from "./plan-commit.ts";

/** An editor or the user may be holding the index, or moving the branch. */
const MAX_TRIES = 20;
const RETRY_MS = 250;
const UNDER_WAY = ["MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply"];

export function refuseMidMerge(gitDir: string): void {
  if (!UNDER_WAY.some((name) => existsSync(join(gitDir, name)))) return;
  throw new ArtelError(
    "workspace_unusable",
    "The repository is in the middle of a merge or a rebase, so nothing can be committed.",
    "Finish or abort that first.",
  );
}

function setInIndex(changes: readonly Change[]): Buffer {
  const someEntry = changes[0]?.before ?? changes[0]?.after ?? "";
  return indexInfo(
    changes.map(({ path, after }) => [path, after]),
    idOf(someEntry).length,
  );
}

function writeCommit(files: RunFiles, { git, head }: Branch, claim: Claim, plan: CommitPlan): Promise<string> {
  return files.store.inScratch(async (scratch) => {
    const env = { GIT_INDEX_FILE: join(scratch, "index") };
    if (head) await git(["read-tree", head], { env });
    await git(["update-index", "-z", "--index-info"], { env, input: setInIndex(plan.changes) });
    const tree = (await git(["write-tree"], { env })).text;
    const options = { input: messageFor(claim, plan), env: await identity(git) };
    return (await git(["commit-tree", tree, ...(head ? ["-p", head] : [])], options)).text;
  });
}

/** The index follows the branch, or the commit would look undone. Where the user has staged something, that stays. */
async function updateIndex(git: GitIn, changes: readonly Change[]): Promise<void> {
  for (let tries = 1; ; tries++) {
    const staged = parseEntries(await git(["ls-files", "-s", "-z"]));
    const behind = changes.filter(({ path, before }) => (staged.get(path) ?? null) === before);
    if (behind.length === 0) return;
    const { ok, error } = await git(["update-index", "-z", "--index-info"], {
      input: setInIndex(behind),
      mayFail: true,
    });
    if (ok) return;
    if (tries === MAX_TRIES) throw gitFailure("update-index", error);
    await sleep(RETRY_MS);
  }
}

async function conclude(files: RunFiles, git: GitIn, { changes, settles, through }: PendingCommit): Promise<void> {
  await updateIndex(git, changes);
  settle(files, { settles, through });
}

async function recover(files: RunFiles, git: GitIn): Promise<void> {
  const { pending } = readLedger(files);
  if (!pending) return;
  const begunMs = pendingSince(files);
  dropStaleLocks(files.repository, begunMs, begunMs + MAX_TRIES * RETRY_MS * 2);
  const isOnBranch = (await git(["merge-base", "--is-ancestor", pending.id, "HEAD"], { mayFail: true })).ok;
  if (isOnBranch) await conclude(files, git, pending);
  else writePending(files, undefined);
}

/** Leaves the repository in order, if a crash fell in the middle of a commit. */
export async function recoverCommit(files: RunFiles): Promise<void> {
  if (!readLedger(files).pending) return;
  const { git } = await withoutFilters(files.repository);
  await files.alone("ledger", () => recover(files, git));
}

/** Returns git's complaint if the branch could not be moved. */
async function tryCommit(files: RunFiles, claim: Claim): Promise<string | undefined> {
  const { git, required } = await withoutFilters(files.repository);
  await recover(files, git);
  const { edits, through } = readLedger(files);
  const paths = new Set(edits.filter(({ tasks }) => tasks.includes(claim.task)).map(({ path }) => path));
  if (paths.size === 0) return undefined;
  refuseMidMerge(files.repository.gitDir);
  const branch = { git, required, head: await headOf(git) };
  // Where unfinished tasks have edited the same file, their edits come along: this task's may build on them.
  const plan = await planCommit(
    files,
    branch,
    edits.filter(({ path }) => paths.has(path)),
  );
  if (plan.changes.length === 0) {
    settle(files, { settles: [...paths], through });
    return undefined;
  }
  const pending = {
    id: await writeCommit(files, branch, claim, plan),
    changes: plan.changes,
    settles: [...paths],
    through,
  };
  writePending(files, pending);
  const move = ["update-ref", "-m", `artel: ${claim.task}`, "HEAD", pending.id, branch.head ?? ""];
  const { ok, error } = await git(move, { mayFail: true, env: await identity(git) });
  if (!ok) return error;
  await conclude(files, git, pending);
  return undefined;
}

/** Commits the task's noted edits, if it has any. After a crash it finishes the commit, and never makes it twice. */
export async function commit(files: RunFiles, claim: Claim): Promise<void> {
  for (let tries = 1; readLedger(files).edits.some(({ tasks }) => tasks.includes(claim.task)); tries++) {
    const complaint = await files.turns.during(`committing to ${files.repository.gitDir}`, undefined, () =>
      files.alone("ledger", () => tryCommit(files, claim)),
    );
    if (complaint === undefined) return;
    if (tries === MAX_TRIES) throw gitFailure("update-ref", complaint);
    await sleep(RETRY_MS);
  }
}
