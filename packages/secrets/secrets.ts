import { stat } from "node:fs/promises";
import { dirname, join, relative } from "node:path";
import { CREDENTIAL_GLOBS, secrecyOf } from "../core/toolset/secret-files.ts";
import { gitFoldersOf, type ReadGit, repositoryAround } from "./git-folders.ts";
import { Remembered } from "./remembered.ts";

/** By index file. */
const trackedCredentials = new Remembered<Set<string>>();

async function isTracked(git: ReadGit, file: string): Promise<boolean> {
  const top = await repositoryAround(dirname(file));
  const folders = top && (await gitFoldersOf(top));
  if (!top || !folders) return false;
  const place = [`--git-dir=${folders.own}`, `--work-tree=${top}`];
  const globs = CREDENTIAL_GLOBS.map((glob) => `:(icase)${glob}`);
  const list = async (): Promise<Set<string>> => new Set(await git([...place, "ls-files", "-z", "--", ...globs], top));
  return (await trackedCredentials.of(join(folders.own, "index"), list)).has(relative(top, file));
}

/** Whether a path in `folder`, which need not exist, is out of agents' sight. If git cannot tell, it is. */
export async function isSecret(git: ReadGit, folder: string, path: string): Promise<boolean> {
  const secrecy = secrecyOf(path);
  if (secrecy !== "untracked") return secrecy === "always";
  const file = join(folder, path);
  if ((await stat(file).catch(() => undefined))?.isDirectory()) return false;
  return !(await isTracked(git, file).catch(() => false));
}

export async function secretsAmong(git: ReadGit, folder: string, paths: readonly string[]): Promise<Set<string>> {
  const suspects = paths.filter(secrecyOf);
  const areSecret = await Promise.all(suspects.map((path) => isSecret(git, folder, path)));
  return new Set(suspects.filter((_, index) => areSecret[index]));
}
