import type { Stats } from "node:fs";
import { lstat, readdir, readlink, realpath } from "node:fs/promises";
import { basename, dirname, join, resolve, sep } from "node:path";
import { codeOf } from "../refusal.ts";

const MAX_LINKS = 40;

/** Whether `path` is `folder` or lies under it. Both are absolute and normal. */
export const isWithin = (folder: string, path: string): boolean =>
  path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);

/** What is at a path, a link not followed. Undefined if nothing can be found there. */
export const lookAt = (path: string): Promise<Stats | undefined> => lstat(path).catch(() => undefined);

/**
 * An absolute path as the disk spells it. A model types "é" as one character, and a name from a Mac may have it as two.
 * A part that exists as written, or in no form, stays as it is.
 */
export async function asStored(path: string): Promise<string> {
  if (!/[\x80-\uffff]/.test(path) || (await lookAt(path))) return path;
  const [folder, name] = [await asStored(dirname(path)), basename(path)];
  const names = await readdir(folder).catch((): string[] => []);
  const stored = names.includes(name) ? name : names.find((other) => other.normalize() === name.normalize());
  return join(folder, stored ?? name);
}

/** Like `realpath`, for a path whose end may not exist yet. A dangling link leads to where it points. */
export async function resolveLinks(path: string, linksLeft: number = MAX_LINKS): Promise<string> {
  try {
    return await realpath(path);
  } catch (error) {
    if (!["ENOENT", "ENOTDIR"].includes(codeOf(error) ?? "") || linksLeft === 0) throw error;
  }
  const parent = await resolveLinks(dirname(path), linksLeft);
  const here = join(parent, basename(path));
  const target = await readlink(here).catch(() => undefined);
  return target === undefined ? here : resolveLinks(resolve(parent, target), linksLeft - 1);
}
