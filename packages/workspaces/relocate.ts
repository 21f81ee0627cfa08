import { readlinkSync, type Stats } from "node:fs";
import { posix } from "node:path";
import { isAtOrUnder, onDisk, type TreePath, toTreePath } from "./paths.ts";

const MAX_BYTES = 1024 * 1024;
/** Where package managers write the workspace's absolute path: launchers, and the pointers of editable installs. */
const NAMES_ITS_PLACE =
  /(^|\/)(\.?bin\/[^/]+|pyvenv\.cfg|[^/]+\.(pth|egg-link)|__editable__[^/]*\.py|direct_url\.json)$/;

/** A link that led to a place in the original leads to the same place in the copy, and any other to where it did. */
export function linkTarget(from: string, to: string, path: TreePath): Buffer {
  const [old, written] = [toTreePath(from), readlinkSync(onDisk(from, path), "latin1")];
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
  const [text, old] = [content.toString("latin1"), toTreePath(from)];
  if (text.includes("\0") || !text.includes(old)) return undefined;
  const whole = new RegExp(`(?<![\\w.-])${old.replace(/[^\w/]/g, "\\$&")}(?![\\w.-])`, "g");
  return Buffer.from(
    text.replace(whole, () => toTreePath(to)),
    "latin1",
  );
}
