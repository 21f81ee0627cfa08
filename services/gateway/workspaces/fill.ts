import { createWriteStream } from "node:fs";
import { lstat, mkdir, readdir, readlink, rm, symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import picomatch from "picomatch";
import type { FileContent } from "../../../schemas/api.ts";
import { badField } from "../failures.ts";
import { isAbsence, namesIn, openResolved } from "./paths.ts";

const PERMISSION_BITS = 0o777;

/**
 * Copies the content of the real path `from` into the empty folder `to`. Links stay links, so nothing from outside is
 * brought in. Pipes, sockets, the real paths in `except`, and what vanishes meanwhile are left out.
 */
export async function copyTree(from: string, to: string, except: readonly string[]): Promise<void> {
  for (const entry of await readdir(from, { withFileTypes: true })) {
    const [source, target] = [join(from, entry.name), join(to, entry.name)];
    if (except.includes(source)) continue;
    try {
      if (entry.isSymbolicLink()) await symlink(await readlink(source), target);
      else if (entry.isFile()) await copyFile(source, target);
      else if (entry.isDirectory()) {
        await mkdir(target);
        await copyTree(source, target, except);
      }
    } catch (error) {
      if (!isAbsence(error)) throw error;
    }
  }
}

async function copyFile(source: string, target: string): Promise<void> {
  const file = await openResolved(source);
  // The original may be mounted read-only, and the copy is there to be worked on.
  const mode = ((await file.stat()).mode & PERMISSION_BITS) | 0o200;
  await pipeline(file.createReadStream(), createWriteStream(target, { flags: "wx", mode }));
}

export interface Upload {
  readonly field: string;
  readonly names: readonly string[];
  readonly content: FileContent;
}

/** A client may no more replace a protected script, or plant a git hook, than an agent may. */
export function checkUploads(files: Readonly<Record<string, FileContent>>, protect: readonly string[]): Upload[] {
  const patterns = protect.map((pattern) => pattern.replace(/^\.?\/|\/$/g, "") || "**");
  const isProtected = picomatch(["**/.git", ...patterns], { dot: true, nocase: true });
  return Object.entries(files).map(([path, content]) => {
    const field = `files.${path}`;
    const names = namesIn(path, field);
    if (names.some((_, index) => isProtected(names.slice(0, index + 1).join("/"))))
      throw badField(field, "the path is protected", "Leave out .git, and what the team lists under `protect`.");
    return { field, names, content };
  });
}

/** Writes over the team's files, but never through one of their links. No one else knows of `folder` yet. */
export async function writeUpload(folder: string, { field, names, content }: Upload): Promise<void> {
  let path = folder;
  for (const [index, name] of names.entries()) {
    path = join(path, name);
    const isLast = index === names.length - 1;
    const stats = await lstat(path).catch(() => undefined);
    if (stats && stats.isDirectory() === isLast) {
      const fault = `${JSON.stringify(name)} is ${isLast ? "" : "not "}a folder`;
      throw badField(field, fault, "Choose a path that clashes with no other file of the request or the team.");
    }
    if (isLast) await rm(path, { force: true });
    else if (!stats) await mkdir(path);
  }
  const bytes = typeof content === "string" ? content : Buffer.from(content.base64, "base64");
  await writeFile(path, bytes, { flag: "wx", flush: true });
}
