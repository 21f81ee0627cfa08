import { readFileSync, readlinkSync, rmSync, type Stats, symlinkSync, writeFileSync } from "node:fs";
import { posix } from "node:path";
import { isAtOrUnder, onDisk, realOrGiven, statIn, type TreePath, toTreePath } from "./paths.ts";

const MAX_BYTES = 1024 * 1024;
/** Where package managers write the workspace's absolute path: launchers, and the pointers of editable installs. */
const NAMES_ITS_PLACE =
  /(^|\/)(\.?bin\/[^/]+|pyvenv\.cfg|[^/]+\.(pth|egg-link)|__editable__[^/]*\.py|direct_url\.json)$/;

/** A link that led to a place in the original leads to the same place in the copy, and any other to where it did. */
export function linkTarget(from: string, to: string, path: TreePath): Buffer {
  const old = toTreePath(from);
  const written = readlinkSync(onDisk(from, path), "latin1");
  const target = posix.resolve(old, posix.dirname(path), written);
  if (!isAtOrUnder(old, target)) return Buffer.from(target, "latin1");
  return Buffer.from(posix.isAbsolute(written) ? toTreePath(to) + target.slice(old.length) : written, "latin1");
}

export const namesItsPlace = (path: TreePath, { size }: Stats): boolean =>
  size <= MAX_BYTES && NAMES_ITS_PLACE.test(path);

/**
 * Such a file's content for a copy of the folder, if it must differ. Without this, the copy's `pip` would install into
 * the original, and its tests would import the original's code.
 */
export function relocated(content: Buffer, from: string, to: string): Buffer | undefined {
  const text = content.toString("latin1");
  const old = toTreePath(from);
  if (text.includes("\0") || !text.includes(old)) return undefined;
  const whole = new RegExp(`(?<![\\w.-])${old.replace(/[^\w/]/g, "\\$&")}(?![\\w.-])`, "g");
  return Buffer.from(
    text.replace(whole, () => toTreePath(to)),
    "latin1",
  );
}

function mendLink(originals: readonly string[], to: string, path: TreePath): void {
  const link = onDisk(to, path);
  const target = readlinkSync(link, "latin1");
  const old = originals.map(toTreePath).find((folder) => isAtOrUnder(folder, target));
  if (old === undefined) return;
  rmSync(link);
  symlinkSync(Buffer.from(toTreePath(to) + target.slice(old.length), "latin1"), link);
}

/** Makes the links and launchers among `paths` name the folder `to`. They were stored in one of the `folders`. */
export function mendPaths(folders: readonly string[], to: string, paths: readonly TreePath[]): void {
  // A fork's folder may lie inside its parent's.
  const originals = [...new Set(folders.map(realOrGiven))].sort((a, b) => b.length - a.length);
  for (const path of paths) {
    const stats = statIn(to, path);
    if (stats?.isSymbolicLink()) mendLink(originals, to, path);
    if (!stats?.isFile() || !namesItsPlace(path, stats)) continue;
    const content = readFileSync(onDisk(to, path));
    const mended = originals.map((from) => relocated(content, from, to)).find((each) => each && !each.equals(content));
    if (mended) writeFileSync(onDisk(to, path), mended);
  }
}
