import { randomBytes } from "node:crypto";
import { constants } from "node:fs";
import { type FileHandle, mkdir, open, readlink, rename, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { quote } from "../../core/text.ts";
import { Refusal } from "../refusal.ts";
import { lookAt } from "./paths.ts";

const MAX_FILE_BYTES = 32 * 1024 * 1024;
/** As far as git looks to tell text from binary. */
const SNIFFED_BYTES = 8000;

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

/** For showing: bytes that are not valid become U+FFFD. Undefined for a binary file. */
export function decodeText(bytes: Buffer): string | undefined {
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return new TextDecoder("utf-16le").decode(bytes);
  if (bytes[0] === 0xfe && bytes[1] === 0xff) return new TextDecoder("utf-16be").decode(bytes);
  return bytes.subarray(0, SNIFFED_BYTES).includes(0) ? undefined : new TextDecoder().decode(bytes);
}

/** For changing: the text gives back the very same bytes, a BOM included. */
export function decodeExactly(bytes: Buffer, name: string): string {
  const text = bytes.toString();
  if (bytes.subarray(0, SNIFFED_BYTES).includes(0) || !bytes.equals(Buffer.from(text)))
    throw new Refusal(`${quote(name)} is binary, or text that is not UTF-8, so it cannot be changed in part.`);
  return text;
}

async function syncFolder(path: string): Promise<void> {
  const folder = await open(path, constants.O_RDONLY | constants.O_DIRECTORY);
  // Some network file systems cannot sync a folder, and the file is in place all the same.
  await folder.sync().catch(() => {});
  await folder.close();
}

/** A reader, or a crash, finds the old content or the new. It is on disk before the log says so. */
export async function writeAtomically(path: string, content: string, name: string): Promise<void> {
  const before = await lookAt(path);
  if (before && !before.isFile())
    throw new Refusal(`${quote(name)} is ${before.isDirectory() ? "a folder" : "not a regular file"}. Name a file.`);
  const folder = dirname(path);
  await mkdir(folder, { recursive: true });
  const draft = join(folder, `.artel-${randomBytes(6).toString("hex")}.tmp`);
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
    throw error;
  } finally {
    await file.close();
  }
  await syncFolder(folder);
}
