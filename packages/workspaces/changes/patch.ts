import { encodingOf } from "../../../schemas/encoding.ts";
import type { ChangedFile } from "../../../schemas/types.ts";
import { type Change, type Entry, idOf, modeOf } from "../git/entries.ts";
import { fields, type GitResult, outputOf } from "../git/run-git.ts";
import { EMPTY_TREE, type Store } from "../git/store.ts";
import { listed, readable } from "../paths.ts";
import type { WorkspaceFiles } from "../run-files.ts";
import { secretTreePaths } from "../secrets/left-out.ts";
import type { Step } from "./history.ts";
import { netOf } from "./net.ts";

const MAX_SHOWN_BYTES = 1024 * 1024;
const FOR_READING = { "core.quotePath": "false", "core.bigFileThreshold": String(MAX_SHOWN_BYTES) };
/** Git would keep all of a pack that it has read. */
export const IN_LITTLE_MEMORY: Readonly<Record<string, string>> = {
  "core.packedGitWindowSize": "1m",
  "core.packedGitLimit": "16m",
  "core.deltaBaseCacheLimit": "16m",
};
/** Each file that is tried costs a few processes. */
const MAX_DECODED_FILES = 50;

export const changedFile = ({ path, before, after }: Change): ChangedFile => ({
  path: readable(path),
  change: before === null ? "added" : after === null ? "deleted" : "changed",
});

export async function diffCommand(
  store: Store,
  changes: readonly Change[],
  flags: readonly string[],
): Promise<string[]> {
  const treeOf = (side: "before" | "after"): Promise<string> =>
    store.amend(
      EMPTY_TREE,
      changes.flatMap((change) => (change[side] ? [[change.path, change[side]] as const] : [])),
    );
  return ["diff-tree", "-r", ...flags, ...(await Promise.all([treeOf("before"), treeOf("after")]))];
}

const diff = async (
  store: Store,
  changes: readonly Change[],
  flags: readonly string[],
  config = {},
): Promise<GitResult> => store.git(await diffCommand(store, changes, flags), { config });

/**
 * Gives the function that reads the patch. Content that is missing shows here, before any of it has been sent.
 * `prefix` leads from the top of the repository to the workspace: `git apply` passes over any other path in silence.
 */
export async function patchToApply(
  store: Store,
  changes: readonly Change[],
  prefix: string,
): Promise<() => AsyncGenerator<Buffer, void>> {
  const flags = ["-p", "--binary", "--no-renames", `--src-prefix=a/${prefix}`, `--dst-prefix=b/${prefix}`];
  const command = await diffCommand(store, changes, flags);
  return async function* () {
    if (changes.length > 0) yield* outputOf((options) => store.git(command, { ...options, config: IN_LITTLE_MEMORY }));
  };
}

export async function withoutSecrets(
  { workspace }: WorkspaceFiles,
  changes: readonly Change[],
): Promise<{ shown: Change[]; notes: string[] }> {
  const secrets = await secretTreePaths(
    workspace.folder,
    changes.map(({ path }) => path),
  );
  return {
    shown: changes.filter(({ path }) => !secrets.has(path)),
    notes:
      secrets.size > 0
        ? [`These changed too, and are not shown as they may hold secrets: ${listed([...secrets])}.`]
        : [],
  };
}

/** A version in UTF-16, stored anew as UTF-8. Undefined for any other. */
async function fromUtf16(store: Store, entry: string): Promise<{ entry: Entry; encoding: string } | undefined> {
  const isTooLarge = Number((await store.git(["cat-file", "-s", idOf(entry)])).text) > MAX_SHOWN_BYTES;
  if (isTooLarge) return undefined;
  const bytes = Buffer.from((await store.git(["cat-file", "blob", idOf(entry)])).bytes, "latin1");
  const encoding = encodingOf(bytes);
  if (encoding === "utf-8") return undefined;
  const text = new TextDecoder(encoding).decode(bytes);
  if (text.includes("\ufffd")) return undefined;
  return { entry: `${modeOf(entry)} ${await store.put(Buffer.from(text))}`, encoding };
}

/** Git takes UTF-16 for binary. A file whose encoding changed stays as it is, or that change would not show. */
export async function decoded(store: Store, changes: readonly Change[]): Promise<Change[]> {
  const counts = fields(await diff(store, changes, ["--numstat", "-z", "--no-renames"], FOR_READING));
  const binary = counts.flatMap((line) => (line.startsWith("-\t-\t") ? line.slice(4) : []));
  const tried = new Set(binary.slice(0, MAX_DECODED_FILES));
  const decode = async (change: Change): Promise<Change> => {
    const [before, after] = await Promise.all(
      [change.before, change.after].map((it) => (it === null ? null : fromUtf16(store, it))),
    );
    if (before === undefined || after === undefined || (before && after && before.encoding !== after.encoding))
      return change;
    return { path: change.path, before: before?.entry ?? null, after: after?.entry ?? null };
  };
  const result: Change[] = [];
  for (const change of changes) result.push(tried.has(change.path) ? await decode(change) : change);
  return result;
}

/** For a reviewer: binary and very large files are only named, and a moved file is not spelled out twice. */
export async function diffToRead(files: WorkspaceFiles, steps: readonly Step[]): Promise<string> {
  const { store } = files;
  const { changes, gaps } = await netOf(store, steps);
  const { shown, notes } = await withoutSecrets(files, changes);
  const read = async (each: readonly Change[]): Promise<string> =>
    `${(await diff(store, each, ["-p", "-M"], FOR_READING)).text}\n`;
  let patch = shown.length > 0 ? await read(shown) : "";
  if (/^Binary files /m.test(patch)) patch = await read(await decoded(store, shown));
  return [...gaps, ...notes, patch.replace(/^index [0-9a-f]+\.\.[0-9a-f]+( \d+)?\n/gm, "")].join("\n");
}
