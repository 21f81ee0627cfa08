import { createHash } from "node:crypto";
import { existsSync, lstatSync, realpathSync, type Stats } from "node:fs";
import { resolve, sep } from "node:path";

/** Relative, with `/`, and one character for each byte: a file's name need not be UTF-8. */
export type TreePath = string;

export const toTreePath = (text: string): TreePath => Buffer.from(text.replaceAll(sep, "/")).toString("latin1");
export const readable = (path: TreePath): string => Buffer.from(path, "latin1").toString();

export const onDisk = (folder: string, path: TreePath): Buffer =>
  Buffer.concat([Buffer.from(folder + sep), Buffer.from(path, "latin1")]);

/** The folders that lead to `path`, outermost first. */
export const parentsOf = (path: TreePath): TreePath[] =>
  [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));

export const isAtOrUnder = (folder: TreePath, path: TreePath): boolean =>
  path === folder || path.startsWith(`${folder}/`);

/** Whether `path` is `folder` or lies under it. Both are absolute and normal. */
export const isWithin = (folder: string, path: string): boolean =>
  path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);

/** Undefined if nothing is there, or if the way there leads through a link or a file. */
export function statIn(folder: string, path: TreePath): Stats | undefined {
  const look = (part: TreePath): Stats | undefined => lstatSync(onDisk(folder, part), { throwIfNoEntry: false });
  return parentsOf(path).every((parent) => look(parent)?.isDirectory()) ? look(path) : undefined;
}

/** A file name for any text, which differs from that of other texts even where the file system ignores case. */
export const nameFor = (text: string): string => createHash("sha256").update(text).digest("hex").slice(0, 16);

export const realOrGiven = (path: string): string => (existsSync(path) ? realpathSync.native(path) : resolve(path));

/** What a package manager fills. */
export const isAmongPackages = (path: TreePath): boolean => /(^|\/)(node_modules|\.?venv|site-packages)\//.test(path);

const MAX_NAMED_FILES = 20;

/** For a message. */
export function listed(paths: readonly TreePath[], most: number = MAX_NAMED_FILES): string {
  const names = paths.slice(0, most).map((path) => JSON.stringify(readable(path)));
  return names.join(", ") + (paths.length > names.length ? ` and ${paths.length - names.length} more` : "");
}
