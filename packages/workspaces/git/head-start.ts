import { join } from "node:path";
import { type TreePath, toTreePath } from "../paths.ts";
import { type IndexEntry, IndexFile } from "./index-file.ts";
import { type GitIn, gitIn, type Repository } from "./repository.ts";
import { fields } from "./run-git.ts";
import type { Store } from "./store.ts";

/** Fewer files are simply read, which takes about as long. */
const MIN_FILES = 500;
/** A setting that converted files when they were checked out may be gone by now. This many files are tried for that. */
const SAMPLED_FILES = 64;

/** These may change a file's bytes and keep its size. A change of line endings shows in the size. */
const REWRITING = ["filter", "ident", "working-tree-encoding"];
const LINE_ENDINGS = ["text", "eol", "crlf"];

export interface HeadStart {
  /** Runs git in the store, with the repository's objects in reach. */
  readonly git: GitIn;
  readonly objects: string;
  /** Of the files that need not be read. */
  readonly sizes: readonly { readonly size: number }[];
}

async function withAnyOf(repository: Repository, attributes: readonly string[]): Promise<Set<TreePath>> {
  const unspecified = attributes.map((name) => `!${name}`).join(" ");
  return new Set(fields(await gitIn(repository)(["ls-files", "-z", "--", `:(exclude,attr:${unspecified})`])));
}

/** Those whose object is missing, or has another size than their file. */
async function ofOtherSize(git: GitIn, index: IndexFile, entries: readonly IndexEntry[]): Promise<IndexEntry[]> {
  if (entries.length === 0) return [];
  const input = entries.map((entry) => `${index.idOf(entry)}\n`).join("");
  const sizes = (await git(["cat-file", "--buffer", "--batch-check=%(objectsize)"], { input })).text.split("\n");
  return entries.filter((entry, at) => Number(sizes[at]) !== index.sizeOf(entry));
}

/** Leaves out the entries whose object may not be their file byte for byte. */
async function unconverted(
  git: GitIn,
  repository: Repository,
  index: IndexFile,
  entries: readonly IndexEntry[],
): Promise<readonly IndexEntry[]> {
  const gap = Math.ceil(entries.length / SAMPLED_FILES);
  // Git gives the size 0 to a file that it has to read again.
  const sample = entries.filter((entry, at) => at % gap === 0 && index.sizeOf(entry) > 0);
  const [marked, autocrlf, odd] = await Promise.all([
    withAnyOf(repository, [...REWRITING, ...LINE_ENDINGS]),
    gitIn(repository)(["config", "core.autocrlf"], { mayFail: true }),
    ofOtherSize(git, index, sample),
  ]);
  const doubtsAll = (autocrlf.ok && autocrlf.text !== "false") || odd.some(({ path }) => !marked.has(path));
  if (marked.size === 0 && !doubtsAll) return entries;
  const [rewritten, resized] = await Promise.all([
    marked.size > 0 ? withAnyOf(repository, REWRITING) : marked,
    ofOtherSize(git, index, doubtsAll ? entries : entries.filter(({ path }) => marked.has(path))),
  ]);
  const converted = new Set([...rewritten, ...resized.map(({ path }) => path)]);
  return entries.filter(({ path }) => !converted.has(path));
}

/**
 * Writes the first index of a workspace from that of its repository, so that a capture reads only the files that git
 * has not read already. Undefined where that is not worth it, or cannot be done.
 */
export async function headStart(
  store: Store,
  repository: Repository,
  file: string,
  maxFileBytes: number,
): Promise<HeadStart | undefined> {
  if (repository.isSha256 || !store.mayBorrow) return undefined;
  const index = new IndexFile(join(repository.gitDir, "index"));
  const prefix = toTreePath(repository.prefix);
  const inside = index.entries.filter(
    (entry) => entry.path.startsWith(prefix) && index.isOrdinary(entry) && index.sizeOf(entry) <= maxFileBytes,
  );
  if (!index.isWhole || inside.length < MIN_FILES) return undefined;
  const objects = join(repository.commonDir, "objects");
  const git = store.borrowing(objects);
  const entries = await unconverted(git, repository, index, inside);
  index.writePart(file, entries, prefix.length);
  return { git, objects, sizes: entries.map((entry) => ({ size: index.sizeOf(entry) })) };
}
