import { stat } from "node:fs/promises";
import { dirname, join, relative } from "node:path";
import { CREDENTIAL_GLOBS, secrecyOf } from "../../core/toolset/secret-files.ts";
import { gitFoldersOf, isRepository, type ReadGit } from "./git-folders.ts";
import { Remembered } from "./remembered.ts";

/** By index file. */
const trackedCredentials = new Remembered<Set<string>>();

interface Tracked {
  readonly top: string;
  readonly names: ReadonlySet<string>;
}

/** Undefined if git cannot tell. */
async function trackedIn(git: ReadGit, top: string): Promise<Tracked | undefined> {
  const folders = await gitFoldersOf(top);
  if (!folders) return undefined;
  const place = [`--git-dir=${folders.own}`, `--work-tree=${top}`];
  const globs = CREDENTIAL_GLOBS.map((glob) => `:(icase)${glob}`);
  const list = async (): Promise<Set<string>> => new Set(await git([...place, "ls-files", "-z", "--", ...globs], top));
  const names = await trackedCredentials.of(join(folders.own, "index"), list).catch(() => undefined);
  return names && { top, names };
}

/** Those of the paths in `folder` that are out of agents' sight. They are relative, and need not exist. */
export async function secretsAmong(git: ReadGit, folder: string, paths: readonly string[]): Promise<Set<string>> {
  const byFolder = new Map<string, Promise<Tracked | undefined>>();
  const look = async (at: string): Promise<Tracked | undefined> => {
    const isTop = await isRepository(at);
    if (isTop) return trackedIn(git, at);
    return at === dirname(at) ? undefined : trackedAround(dirname(at));
  };
  const trackedAround = (at: string): Promise<Tracked | undefined> => {
    const found = byFolder.get(at) ?? look(at);
    byFolder.set(at, found);
    return found;
  };
  const isSecret = async (path: string): Promise<boolean> => {
    if (secrecyOf(path) === "always") return true;
    const file = join(folder, path);
    const tracked = await trackedAround(dirname(file));
    if (tracked?.names.has(relative(tracked.top, file))) return false;
    return !(await stat(file).catch(() => undefined))?.isDirectory();
  };
  const suspects = paths.filter(secrecyOf);
  const areSecret = await Promise.all(suspects.map(isSecret));
  return new Set(suspects.filter((_, index) => areSecret[index]));
}
