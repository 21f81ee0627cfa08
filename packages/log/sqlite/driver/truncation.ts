import { existsSync, rmSync, statSync, writeFileSync } from "node:fs";
import { ArtelError } from "../../../../schemas/errors.ts";

/** SQLite's smallest page. It takes a shorter file for a new database. */
const MIN_BYTES = 512;

const markOf = (path: string): string => `${path}-new`;
const sizeOf = (path: string): number | undefined => statSync(path, { throwIfNoEntry: false })?.size;

/** Call it before a file is opened. A new one gets a mark beside it, which tells it from one that has been emptied. */
export function refuseTruncated(path: string): void {
  const size = sizeOf(path);
  if (size === undefined) writeFileSync(markOf(path), "");
  // The size is read again, since another process may have finished making the file meanwhile.
  else if (size < MIN_BYTES && !existsSync(markOf(path)) && (sizeOf(path) ?? 0) < MIN_BYTES)
    throw new ArtelError(
      "log_damaged",
      `${path} is damaged: it has been cut to ${size} ${size === 1 ? "byte" : "bytes"}.`,
      "Nothing was changed. Restore it from a copy. If you delete it to start afresh, its runs are forgotten, and may act again.",
    );
}

export const markCreated = (path: string): void => rmSync(markOf(path), { force: true });
