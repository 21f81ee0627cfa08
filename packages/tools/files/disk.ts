import { constants } from "node:fs";
import { type FileHandle, mkdir, open, readlink, rename, rm, rmdir } from "node:fs/promises";
import { dirname, join } from "node:path";
import { quote } from "../../core/text.ts";
import { draftName } from "../../core/toolset/drafts.ts";
import { codeOf, Refusal } from "../refusal.ts";
import type { FileCall } from "./file-call.ts";
import { lookAt } from "./paths.ts";

export const MAX_FILE_BYTES = 32 * 1024 * 1024;

/** A command that runs meanwhile could swap a folder for a link after the path was checked. Linux can tell. */
async function confirmPlace(file: FileHandle, path: string): Promise<void> {
  const opened = await readlink(`/proc/self/fd/${file.fd}`).catch(() => path);
  if (opened !== path && opened !== `${path} (deleted)`) throw new Refusal("The path changed while in use. Try again.");
}

/** `path` has its links resolved; `name` is for messages. */
export async function readBytes(path: string, name: string): Promise<Buffer> {
  // Without O_NONBLOCK, opening a named pipe waits for a writer.
  const file = await open(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    await confirmPlace(file, path);
    const stats = await file.stat();
    if (stats.isDirectory()) throw new Refusal(`${quote(name)} is a folder. Use list_files to see what is in it.`);
    if (!stats.isFile()) throw new Refusal(`${quote(name)} is not a regular file.`);
    if (stats.size > MAX_FILE_BYTES)
      throw new Refusal(
        `${quote(name)} is too large: ${stats.size} bytes, where file tools take ${MAX_FILE_BYTES}. Use a command on it.`,
      );
    return await file.readFile();
  } finally {
    await file.close();
  }
}

/** As `readBytes`, but undefined if there is no such file. */
export const readIfThere = (path: string, name: string): Promise<Buffer | undefined> =>
  readBytes(path, name).catch((error: unknown) => {
    if (codeOf(error) === "ENOENT") return undefined;
    throw error;
  });

async function syncFolder(path: string): Promise<void> {
  const folder = await open(path, constants.O_RDONLY | constants.O_DIRECTORY);
  // Some network file systems cannot sync a folder, and the file is in place all the same.
  await folder.sync().catch(() => {});
  await folder.close();
}

/** A reader, or a crash, finds the old content or the new. It is on disk before the log says so. */
export async function writeAtomically(
  { nonce, seq = 0 }: FileCall,
  path: string,
  content: Buffer,
  name: string,
): Promise<void> {
  const before = await lookAt(path);
  if (before && !before.isFile())
    throw new Refusal(`${quote(name)} is ${before.isDirectory() ? "a folder" : "not a regular file"}. Name a file.`);
  const folder = dirname(path);
  const firstMade = await mkdir(folder, { recursive: true });
  const draft = join(folder, draftName(nonce, seq));
  await rm(draft, { force: true });
  const file = await open(draft, "wx");
  try {
    await confirmPlace(file, draft);
    if (before) {
      // Only root may give a file away; anyone else's write makes it theirs, as an editor's does.
      await file.chown(before.uid, before.gid).catch(() => {});
      await file.chmod(before.mode & 0o777);
    }
    await file.writeFile(content);
    await file.sync();
    await rename(draft, path);
  } catch (error) {
    await rm(draft, { force: true });
    for (let made = folder; firstMade && made.length >= firstMade.length; made = dirname(made))
      await rmdir(made).catch(() => {});
    throw error;
  } finally {
    await file.close();
  }
  await syncFolder(folder);
}
