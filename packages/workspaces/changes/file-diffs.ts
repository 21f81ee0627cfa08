import { isUtf8 } from "node:buffer";
import type { ReviewedFile } from "../../../schemas/api.ts";
import type { Change } from "../git/entries.ts";
import { fields, outputOf } from "../git/run-git.ts";
import type { Store } from "../git/store.ts";
import { readable, type TreePath } from "../paths.ts";
import { decoded, diffCommand, IN_LITTLE_MEMORY } from "./patch.ts";

/** Git takes a larger file for binary, and so does not compare its lines. */
const config = { ...IN_LITTLE_MEMORY, "core.bigFileThreshold": "16m", "core.quotePath": "false" };
const NO_FILE = "000000";

/** Bytes that are not UTF-8 are spelled out, so that two such names stay apart. */
export function shownName(path: TreePath): string {
  const isText = (name: TreePath): boolean => isUtf8(Buffer.from(name, "latin1"));
  const spelled = (name: TreePath): string =>
    name.replace(/[\x80-\xff]/g, (it) => `\\x${it.charCodeAt(0).toString(16)}`);
  return path.replace(/[^/]+/g, (name) => (isText(name) ? readable(name) : spelled(name)));
}

/** Reads the output of `--raw --numstat -z`: each file's versions and names, and then each file's counts. */
function parseFiles(parts: readonly string[]): ReviewedFile[] {
  const files: ReviewedFile[] = [];
  let at = 0;
  const next = (): string => parts[at++] ?? "";
  while (parts[at]?.startsWith(":")) {
    const [oldMode, newMode, oldId, newId, status = ""] = next().slice(1).split(" ");
    const from = status.startsWith("R") ? shownName(next()) : undefined;
    files.push({
      path: shownName(next()),
      change: from ? "renamed" : status === "A" ? "added" : status === "D" ? "deleted" : "changed",
      from,
      oldMode: oldMode === NO_FILE ? undefined : oldMode,
      newMode: newMode === NO_FILE ? undefined : newMode,
      version: `${oldId}..${newId}`,
    });
  }
  for (const file of files) {
    const [added, removed] = next().split("\t");
    if (file.from) at += 2;
    if (added !== "-") file.lines = { added: Number(added), removed: Number(removed) };
  }
  return files;
}

/** For a person: a moved file is one entry, and each has its counts of lines. */
export async function filesToReview(store: Store, changes: readonly Change[]): Promise<ReviewedFile[]> {
  const list = async (each: readonly Change[]): Promise<ReviewedFile[]> =>
    parseFiles(fields(await store.git(await diffCommand(store, each, ["--raw", "--numstat", "-z", "-M"]), { config })));
  const files = changes.length > 0 ? await list(changes) : [];
  return files.every(({ lines }) => lines) ? files : list(await decoded(store, changes));
}

/** Gives the function that reads their diff. It has no binary content, and UTF-16 as text, so it cannot be applied. */
export async function diffToReview(
  store: Store,
  changes: readonly Change[],
): Promise<() => AsyncGenerator<Buffer, void>> {
  const command = await diffCommand(store, await decoded(store, changes), ["-p", "-M"]);
  return () => outputOf((options) => store.git(command, { ...options, config }));
}
