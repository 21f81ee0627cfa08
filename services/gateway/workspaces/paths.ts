import { constants } from "node:fs";
import { type FileHandle, open, readlink, realpath } from "node:fs/promises";
import { API_CAPS } from "../../../schemas/api.ts";
import { badField } from "../failures.ts";

const NAME_BYTES = 255;

/** The names in a path that a client gave. Joined to a folder, they stay inside it, links aside. */
export function namesIn(path: string, field: string): string[] {
  const names = path.replace(/^\.\//, "").split("/");
  const isPlain = (name: string): boolean =>
    !/^\.{0,2}$|^[a-z]:|[\\\p{Cc}]/iu.test(name) && Buffer.byteLength(name) <= NAME_BYTES;
  if (path.length <= API_CAPS.pathChars && names.every(isPlain)) return names;
  throw badField(
    field,
    "it is not a plain path inside the workspace",
    `Write it like docs/notes.md, with no '..' or backslash, in at most ${API_CAPS.pathChars} characters.`,
  );
}

/**
 * Opens the regular file at a path whose links are resolved. A running agent could since have put a link or a pipe in
 * its way, so this never blocks, and checks what it has really opened.
 */
export async function openResolved(path: string): Promise<FileHandle> {
  const file = await open(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    const opened = await readlink(`/proc/self/fd/${file.fd}`).catch(() => realpath(path));
    // Linux adds the suffix when the file has been replaced since it was opened.
    const isSameFile = (opened === path || opened === `${path} (deleted)`) && (await file.stat()).isFile();
    if (isSameFile) return file;
    throw Object.assign(new Error(`${path} changed while it was being opened`), { code: "ENOENT" });
  } catch (error) {
    await file.close();
    throw error;
  }
}

/** Whether a file system error only says that nothing readable lies at the path. */
export const isAbsence = (error: unknown): boolean =>
  ["ENOENT", "ENOTDIR", "ELOOP", "ENAMETOOLONG", "ENXIO"].includes((error as NodeJS.ErrnoException).code ?? "");
