import type { Stats } from "node:fs";
import { lstat, readdir, readlink, realpath } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { quote } from "../../core/text.ts";
import { asTyped } from "../../core/toolset/typed-name.ts";
import { codeOf, Refusal } from "../refusal.ts";

const MAX_LINKS = 40;

/** What is at a path, a link not followed. Undefined if nothing can be found there. */
export const lookAt = (path: string): Promise<Stats | undefined> => lstat(path).catch(() => undefined);

/**
 * An absolute path as the disk spells it, which may not be as a model types it.
 * A part that exists as written, or in no form, stays as it is.
 */
export async function asStored(path: string): Promise<string> {
  const isThere = dirname(path) === path || (await lookAt(path));
  if (isThere) return path;
  const folder = await asStored(dirname(path));
  const name = basename(path);
  const isThereAsSpelt = await lookAt(join(folder, name));
  if (isThereAsSpelt) return join(folder, name);
  const names = await readdir(folder).catch((): string[] => []);
  const typed = asTyped(name);
  const alike = names.filter((other) => asTyped(other) === typed);
  const same = alike.find((other) => other.normalize() === name.normalize());
  if (same === undefined && alike.length > 1)
    throw new Refusal(
      `${quote(name)} could mean ${alike.map(spelledOut).join(" or ")}. Give the very characters of one.`,
    );
  return join(folder, same ?? alike[0] ?? name);
}

const spelledOut = (name: string): string =>
  JSON.stringify(name).replace(/[\x80-\uffff]/g, (each) => `\\u${each.charCodeAt(0).toString(16).padStart(4, "0")}`);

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
