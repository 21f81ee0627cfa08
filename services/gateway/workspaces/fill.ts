import { createWriteStream, type Stats } from "node:fs";
import { lstat, mkdir, readdir, readFile, symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { isEnvFile } from "../../../packages/core/toolset/secret-files.ts";
import { toTreePath } from "../../../packages/workspaces/paths.ts";
import { linkTarget, namesItsPlace, relocated } from "../../../packages/workspaces/relocate.ts";
import { secretsIn } from "../../../packages/workspaces/secrets/left-out.ts";
import { ArtelError } from "../../../schemas/errors.ts";
import { isAbsence, openResolved } from "./paths.ts";

const PERMISSION_BITS = 0o777;

/** A person's folder may be their whole home. */
const PERSONAL = { entries: 200_000, bytes: 2 * 1024 ** 3 };

export interface CopyOptions {
  /** Real paths to leave out. */
  readonly except: readonly string[];
  /** It is a person's own folder: its repository and secret files stay behind, and one that is huge is refused. */
  readonly isPersonal?: boolean;
}

export async function pathsIn(
  from: string,
  { except, isPersonal }: CopyOptions,
): Promise<[path: string, stats: Stats][]> {
  const found: [string, Stats][] = [];
  const folders = [""];
  let bytes = 0;
  for (const folder of folders) {
    for (const name of (await readdir(join(from, folder)).catch(folder ? unlessAbsent : undefined)) ?? []) {
      const path = join(folder, name);
      if (except.includes(join(from, path)) || (isPersonal && (name === ".git" || isEnvFile(name)))) continue;
      const stats = await lstat(join(from, path)).catch(unlessAbsent);
      if (!stats) continue;
      if (stats.isDirectory()) folders.push(path);
      bytes += stats.size;
      found.push([path, stats]);
      if (found.length > PERSONAL.entries && isPersonal) throw tooLarge(from);
      if (bytes > PERSONAL.bytes && isPersonal) throw tooLarge(from);
    }
  }
  if (!isPersonal) return found;
  const secrets = await secretsIn(
    from,
    found.map(([path]) => path),
  );
  return found.filter(([path]) => !secrets.has(path));
}

const tooLarge = (folder: string): ArtelError =>
  new ArtelError(
    "invalid_request",
    `${folder} is too large to copy for a fork: it has over 200,000 files or 2 GB.`,
    "Fork it in its data folder. The fork then works in the same folder, or on files restored to a new one.",
    { means: [{ action: "fork" }, { setting: "restore" }] },
  );

function unlessAbsent(error: unknown): undefined {
  if (!isAbsence(error)) throw error;
}

/**
 * Copies the content of the real path `from` into the empty folder `to`. Links stay links, so nothing from outside is
 * brought in. Links and launchers that name the original are made to name the copy, or it would work through them on the
 * original. Pipes, sockets, and what vanishes meanwhile are left out.
 */
export async function copyTree(from: string, to: string, options: CopyOptions): Promise<void> {
  for (const [path, stats] of await pathsIn(from, options)) {
    const source = join(from, path);
    const target = join(to, path);
    try {
      if (stats.isDirectory()) await mkdir(target);
      else if (stats.isSymbolicLink()) await symlink(linkTarget(from, to, toTreePath(path)), target);
      else if (stats.isFile()) {
        await copyFile(source, target);
        const content = namesItsPlace(toTreePath(path), stats) && relocated(await readFile(target), from, to);
        if (content) await writeFile(target, content);
      }
    } catch (error) {
      unlessAbsent(error);
    }
  }
}

async function copyFile(source: string, target: string): Promise<void> {
  const file = await openResolved(source);
  // The original may be mounted read-only, and the copy is there to be worked on.
  const mode = ((await file.stat()).mode & PERMISSION_BITS) | 0o200;
  await pipeline(file.createReadStream(), createWriteStream(target, { flags: "wx", mode }));
}
