import { join } from "node:path";
import { type Change, type Entry, parseEntries, type Version } from "../git/entries.ts";
import { mergeFile } from "../git/merge-file.ts";
import { type GitIn, hasRepository } from "../git/repository.ts";
import { asInput, fields } from "../git/run-git.ts";
import { parentsOf, readable, type TreePath, toTreePath } from "../paths.ts";
import type { RunFiles } from "../run-files.ts";

export interface Branch {
  readonly git: GitIn;
  readonly head: string | undefined;
  /** The names of the filters that a file may not be committed without. */
  readonly required: ReadonlySet<string>;
}

export interface CommitPlan {
  /** Against the branch's head, in the repository's own paths and ids. */
  readonly changes: readonly Change[];
  /** Files that stay uncommitted, each with the reason. */
  readonly leftOut: ReadonlyMap<TreePath, string>;
}

/** Adds stored files to the repository's objects as `git add` would, with its line endings and modes. */
function translate(files: RunFiles, { git, head }: Branch, versions: Version[]): Promise<Map<TreePath, string>> {
  return files.store.inScratch(async (scratch) => {
    const present = versions.filter(([, entry]) => entry !== null);
    if (present.length === 0) return new Map();
    const cwd = join(scratch, "tree");
    await files.store.checkOut(present, cwd);
    const options = { cwd, env: { GIT_INDEX_FILE: join(scratch, "index"), GIT_WORK_TREE: cwd } };
    if (head) await git(["read-tree", head], options);
    const input = asInput(present.map(([path]) => path));
    await git(["update-index", "--add", "--replace", "-z", "--stdin"], { ...options, input });
    return parseEntries(await git(["ls-files", "-s", "-z"], options));
  });
}

export async function uncommittable(top: string, branch: Branch, paths: TreePath[]): Promise<Map<TreePath, string>> {
  const reasons = new Map<TreePath, string>();
  for (const path of paths)
    if (parentsOf(path).some((parent) => hasRepository(join(top, readable(parent)))))
      reasons.set(path, "it lies in another repository");
  // With `./`, no name is read as a pathspec's magic.
  const input = asInput(paths.filter((path) => !reasons.has(path)).map((path) => `./${path}`));
  for (const path of fields(await branch.git(["check-ignore", "-z", "--stdin"], { input, mayFail: true })))
    reasons.set(path.slice(2), "git ignores it");
  if (branch.required.size === 0) return reasons;
  const answers = fields(await branch.git(["check-attr", "-z", "--stdin", "filter"], { input: asInput(paths) }));
  for (const [index, path] of paths.entries()) {
    const filter = answers[3 * index + 2] ?? "";
    if (branch.required.has(filter)) reasons.set(path, `it needs the filter ${filter}`);
  }
  return reasons;
}

/** Round n holds the nth edit of each file. */
function inRounds(edits: readonly Change[]): Change[][] {
  const rounds: Change[][] = [];
  const counts = new Map<TreePath, number>();
  for (const edit of edits) {
    const round = counts.get(edit.path) ?? 0;
    counts.set(edit.path, round + 1);
    rounds[round] ??= [];
    rounds[round].push(edit);
  }
  return rounds;
}

/** Applies the edits alone to the branch's head: the user's own changes to the same files stay uncommitted. */
export async function planCommit(files: RunFiles, branch: Branch, noted: readonly Change[]): Promise<CommitPlan> {
  const { git, head } = branch;
  const prefix = toTreePath(files.repository.prefix);
  const edits = noted.map((edit) => ({ ...edit, path: prefix + edit.path }));
  const paths = [...new Set(edits.map(({ path }) => path))];
  const committed = head ? parseEntries(await git(["ls-tree", "-r", "-z", head])) : new Map<TreePath, string>();
  const leftOut = await uncommittable(files.repository.top, branch, paths);
  const result = new Map<TreePath, Entry>(paths.map((path) => [path, committed.get(path) ?? null]));
  for (const all of inRounds(edits)) {
    const round = all.filter(({ path }) => !leftOut.has(path));
    const unlike = round.filter(({ path, before }) => before !== result.get(path));
    const bases = await translate(
      files,
      branch,
      unlike.map(({ path, before }) => [path, before]),
    );
    const afters = await translate(
      files,
      branch,
      round.map(({ path, after }) => [path, after]),
    );
    for (const { path, before, after } of round) {
      const current = result.get(path) ?? null;
      const base = before === current ? current : before && (bases.get(path) ?? null);
      const merged = await mergeFile(files.store, git, {
        current,
        base,
        incoming: after && (afters.get(path) ?? null),
      });
      if (merged.kind === "clean") result.set(path, merged.entry);
      else leftOut.set(path, "its change cannot be told apart from other uncommitted work");
    }
  }
  const changes = [...result].map(([path, after]) => ({ path, before: committed.get(path) ?? null, after }));
  return { changes: changes.filter(({ path, before, after }) => before !== after && !leftOut.has(path)), leftOut };
}
