import type { Stats } from "node:fs";
import { lstat, readlink, realpath } from "node:fs/promises";
import { basename, dirname, join, resolve, sep } from "node:path";
import { codeOf } from "../refusal.ts";

const MAX_LINKS = 40;

/** Whether `path` is `folder` or lies under it. Both are absolute and normal. */
export const isWithin = (folder: string, path: string): boolean =>
  path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);

/** What is at a path, a link not followed. Undefined if nothing can be found there. */
export const lookAt = (path: string): Promise<Stats | undefined> => lstat(path).catch(() => undefined);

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
