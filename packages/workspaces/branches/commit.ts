import { ArtelError } from "../../../schemas/errors.ts";
import type { BranchCommit } from "../../core/projections/branch-commit.ts";
import { quote } from "../../core/text.ts";
import { isDraft } from "../../core/toolset/drafts.ts";
import { History } from "../changes/history.ts";
import { exposedFiles } from "../commits/ledger.ts";
import { messageFor } from "../commits/message.ts";
import { type Branch, uncommittable } from "../commits/plan-commit.ts";
import { parseChanges } from "../git/entries.ts";
import { headOf, identity, withoutFilters } from "../git/repository.ts";
import { asInput, fields } from "../git/run-git.ts";
import { type TreePath, toTreePath } from "../paths.ts";
import type { Run } from "../run-files.ts";
import { secretTreePaths } from "../secrets/left-out.ts";
import { Turns } from "../turns.ts";
import { BranchHome, type BranchRecord, refOf } from "./record.ts";
import { repositoryAt } from "./worktree.ts";

const turns = new Turns(true);

/** Stages all that differs from HEAD, and returns what it leaves out, with the reasons. `borrowed` are the user's ignored files. */
async function stage(top: string, branch: Branch, borrowed: readonly TreePath[]): Promise<Map<TreePath, string>> {
  const flags = ["--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=all"];
  const lines = fields(await branch.git(["status", ...flags]));
  const ignored = new Set(borrowed);
  // A name that ends in a slash is a repository of its own.
  const paths = lines
    .map((line) => line.slice(3))
    .filter((path) => !ignored.has(path) && !path.endsWith("/") && !isDraft(path.split("/").at(-1) ?? ""));
  if (paths.length === 0) return new Map();
  const leftOut = await uncommittable(top, branch, paths);
  for (const path of await secretTreePaths(top, paths)) leftOut.set(path, "it may hold credentials");
  const input = asInput(paths.filter((path) => !leftOut.has(path)));
  await branch.git(["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], { input });
  return leftOut;
}

async function commitFiles(top: string, record: BranchRecord, history: History, wanted: BranchCommit): Promise<void> {
  const { git, required } = await withoutFilters(await repositoryAt(top));
  const ref = refOf(record.branch);
  const head = await headOf(git);
  const current = await git(["symbolic-ref", "-q", "HEAD"], { mayFail: true });
  if (!head || current.text !== ref) {
    const problem = `The run's work is not committed: its worktree ${top} is no longer on the branch ${quote(record.branch)}.`;
    throw new ArtelError("workspace_unusable", problem, "Switch it back to that branch, then resume the run.");
  }
  const exposed = exposedFiles(history.read()).map((path) => toTreePath(record.origin.prefix) + path);
  const leftOut = await stage(top, { git, head, required }, [...record.lent, ...exposed]);
  const tree = (await git(["write-tree"])).text;
  const changes = parseChanges(await git(["diff-tree", "-r", "-z", head, tree]));
  if (changes.length === 0) return;
  const env = await identity(git);
  const commit = await git(["commit-tree", tree, "-p", head], { input: messageFor(wanted, { changes, leftOut }), env });
  await git(["update-ref", "-m", `artel: ${wanted.run}`, ref, commit.text, head], { env });
}

/** Commits the worktree's files, once for each completion or undo. A try after a crash finds nothing left to commit, or all of it. */
export async function commitBranch(data: string, { nonce, workspace }: Run, wanted: BranchCommit): Promise<void> {
  const home = BranchHome.around(data, workspace);
  if (!home) return;
  await turns.during(`committing in ${home.folder}`, undefined, async () => {
    const record = home.read();
    if (!record || record.resultSeq === wanted.resultSeq) return;
    await commitFiles(home.tree, record, new History(data, nonce), wanted);
    home.write({ ...record, resultSeq: wanted.resultSeq });
  });
}
