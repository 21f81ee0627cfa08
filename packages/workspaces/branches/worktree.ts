import { existsSync, mkdirSync, rmSync } from "node:fs";
import { rm } from "node:fs/promises";
import { relative, resolve } from "node:path";
import { ArtelError } from "../../../schemas/errors.ts";
import type { Team } from "../../../schemas/types.ts";
import { withItsTeams } from "../../core/team/child-teams.ts";
import { quote } from "../../core/text.ts";
import {
  type GitIn,
  gitIn,
  headOf,
  identity,
  openRepository,
  type Repository,
  topOf,
  withoutFilters,
} from "../git/repository.ts";
import { fields, gitOrRefusal } from "../git/run-git.ts";
import { lendIgnored } from "../isolation/lend.ts";
import { isWithin, onDisk, realOrGiven, type TreePath, toTreePath } from "../paths.ts";
import { type BranchHome, branchesIn, refOf } from "./record.ts";

export const branchTaken = (branch: string, why: string): ArtelError =>
  new ArtelError("conflict", `The branch ${quote(branch)} ${why}.`, "Choose another name.");

export async function repositoryAt(workspace: string): Promise<Repository> {
  const top = existsSync(workspace) ? topOf(workspace) : undefined;
  const found = top === undefined ? "there is none" : await openRepository(top, workspace);
  if (typeof found !== "string") return found;
  const problem = `A run on a branch needs a git repository at ${workspace}, but ${found}.`;
  throw new ArtelError("workspace_unusable", problem, "Run `git init` there, and commit your files.");
}

const tipOf = async (git: GitIn, branch: string): Promise<string> =>
  (await git(["rev-parse", "-q", "--verify", refOf(branch)], { mayFail: true })).text;

/** Returns the commit to begin at. */
async function refuseUnfit(git: GitIn, branch: string): Promise<string> {
  const { ok } = await git(["check-ref-format", refOf(branch)], { mayFail: true });
  if (!ok || branch.startsWith("-") || branch === "HEAD" || branch === "@") {
    const problem = `Git does not allow ${quote(branch)} as the name of a branch.`;
    throw new ArtelError("invalid_request", problem, "Choose one such as fix/login.");
  }
  const names = (await git(["for-each-ref", "--format=%(refname:strip=2)", "refs/heads"])).text.split("\n");
  const other = names.find((name) => `${branch}/`.startsWith(`${name}/`) || name.startsWith(`${branch}/`));
  if (other) throw branchTaken(branch, other === branch ? "exists" : `cannot be made beside ${quote(other)}`);
  const head = await headOf(git);
  if (head) return head;
  throw new ArtelError("workspace_unusable", "The repository has no commit to branch from.", "Commit your files.");
}

/** Copies the repository's ignored files into the worktree, and returns their paths. */
async function lend(from: Repository, to: Repository, data: string, team: Team): Promise<TreePath[]> {
  const { top, prefix } = from;
  const inTop = (paths: string[]): TreePath[] =>
    paths.filter((path) => isWithin(top, path)).map((path) => toTreePath(relative(top, path)));
  const mounts = withItsTeams(team).flatMap(({ sandbox }) => sandbox.mounts);
  const uncovered = inTop(mounts.map((path) => resolve(top, prefix, path)));
  const { lent } = await lendIgnored({ folder: top, leftOut: inTop([data, branchesIn(data)]), uncovered }, to.top);
  const unignored = new Set(fields(await gitIn(to)(["ls-files", "-z", "--others", "--exclude-standard"])));
  for (const path of unignored) rmSync(onDisk(to.top, path));
  return lent.filter((path) => !unignored.has(path));
}

export interface NewBranch {
  readonly branch: string;
  readonly repository: Repository;
  readonly team: Team;
  readonly data: string;
}

/** Makes the branch at HEAD, with its worktree, and returns the folder to work in. */
export async function makeBranch(home: BranchHome, { branch, repository, team, data }: NewBranch): Promise<string> {
  const { git: _, ...origin } = repository;
  const { git } = await withoutFilters(repository);
  const base = await refuseUnfit(git, branch);
  const record = { branch, origin, base, lent: [] };
  home.write(record);
  await git(["worktree", "add", "--no-checkout", "--detach", home.tree, base]);
  const worktree = await repositoryAt(home.tree);
  const { git: inTree } = await withoutFilters(worktree);
  await inTree(["read-tree", "--reset", "-u", base]);
  home.write({ ...record, lent: await lend(repository, worktree, realOrGiven(data), team) });
  const env = await identity(git);
  await inTree(["update-ref", "-m", "artel: new branch", refOf(branch), base, ""], { env });
  await inTree(["symbolic-ref", "HEAD", refOf(branch)]);
  const workspace = resolve(home.tree, repository.prefix);
  mkdirSync(workspace, { recursive: true });
  return workspace;
}

/** The branch stays, unless its run never began. */
export async function removeWorktree(home: BranchHome, { hasBegun }: { readonly hasBegun: boolean }): Promise<void> {
  const record = home.read();
  const own = hasBegun ? undefined : await repositoryAt(home.tree).catch(() => undefined);
  const head = own?.top === home.tree ? await gitIn(own)(["symbolic-ref", "-q", "HEAD"], { mayFail: true }) : undefined;
  await rm(home.tree, { recursive: true, force: true, maxRetries: 3 });
  if (record && existsSync(record.origin.commonDir)) {
    const { branch, base, origin } = record;
    const program = gitOrRefusal(origin.top);
    // The worktree that the run was started in may be gone by now.
    const git: GitIn = (args, options) =>
      program(args, { cwd: origin.commonDir, env: { GIT_DIR: origin.commonDir }, ...options });
    // It may have been pruned already. Twice, since git locks a worktree while it makes it.
    await git(["worktree", "remove", "--force", "--force", home.tree], { mayFail: true });
    const isUnused = head?.text === refOf(branch) && (await tipOf(git, branch)) === base;
    if (isUnused) await git(["update-ref", "-d", refOf(branch), base]);
  }
  await rm(home.folder, { recursive: true, force: true, maxRetries: 3 });
}
