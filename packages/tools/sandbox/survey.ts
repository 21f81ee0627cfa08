import type { Dirent } from "node:fs";
import { chmod, lstat, readlink } from "node:fs/promises";
import { basename, dirname, resolve } from "node:path";
import { isEnvFile, secrecyOf } from "../../core/toolset/secret-files.ts";
import { isWithin } from "../../workspaces/paths.ts";
import { type FileAccess, isBulk, isGitFolder } from "../files/file-access.ts";
import { type Entry, readFolder, walk } from "../files/walk.ts";
import { codeOf } from "../refusal.ts";

/** What a workspace holds, at one moment, that a command must leave alone. */
export interface Survey {
  /** The topmost paths that agents may not write. For a link, where it points. */
  readonly guarded: ReadonlyMap<string, string | undefined>;
  /** The files and folders that by their names may be secret. */
  readonly suspects: readonly string[];
  /** Each `.git`. */
  readonly repositories: readonly string[];
}

/** A command could otherwise hide a folder from the survey, by taking away its own right to list it. */
async function readByForce(folder: string): Promise<Dirent[]> {
  try {
    return await readFolder(folder);
  } catch (error) {
    if (codeOf(error) !== "EACCES") throw error;
    await chmod(folder, (await lstat(folder)).mode | 0o500);
    return readFolder(folder);
  }
}

/** `targets` are its file access's linked targets, as they were before the command. */
export async function survey(fileAccess: FileAccess, targets: readonly string[]): Promise<Survey> {
  const { root, teamFiles, patterns } = fileAccess;
  const named = [...teamFiles, ...targets, ...patterns.map(({ base }) => resolve(root, base))];
  const leadsToNamed = (path: string): boolean => named.some((inner) => isWithin(path, inner));
  const isGuarded = ({ path, dirent }: Entry): boolean =>
    isGitFolder(basename(path)) ||
    teamFiles.includes(path) ||
    targets.includes(path) ||
    fileAccess.isHidden(path) ||
    fileAccess.isProtected(path) ||
    (dirent.isSymbolicLink() && leadsToNamed(path));
  const enters = ({ path, dirent: { name } }: Entry): boolean =>
    !fileAccess.isHidden(path) && (!(isBulk(name) || isEnvFile(name)) || leadsToNamed(path));

  const guarded = new Map<string, string | undefined>();
  const covered = new Set<string>();
  const suspects: string[] = [];
  const repositories: string[] = [];
  for await (const entry of walk(root, enters, readByForce)) {
    const { path, dirent } = entry;
    if (secrecyOf(dirent.name)) suspects.push(path);
    if (isGitFolder(dirent.name)) repositories.push(path);
    const isCovered = covered.has(dirname(path));
    if (!isCovered && !isGuarded(entry)) continue;
    if (dirent.isDirectory()) covered.add(path);
    if (!isCovered) guarded.set(path, dirent.isSymbolicLink() ? await readlink(path).catch(() => "") : undefined);
  }
  return { guarded, suspects, repositories };
}
