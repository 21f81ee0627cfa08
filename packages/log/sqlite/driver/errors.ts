import { ArtelError, messageOf } from "../../../../schemas/errors.ts";

const describe = (error: unknown): string => `${(error as { code?: unknown } | undefined)?.code} ${messageOf(error)}`;

export const isBusy = (error: unknown): boolean => /SQLITE_BUSY|database is locked/.test(describe(error));

export const lockedOut = (path: string, cause?: unknown): ArtelError =>
  new ArtelError(
    "storage_failed",
    `Another process keeps ${path} locked.`,
    "Nothing recorded is lost. End or continue that process, and try again.",
    { cause },
  );

export function storageError(path: string, cause: unknown): ArtelError {
  if (cause instanceof ArtelError) return cause;
  const failure = (problem: string, remedy: string): ArtelError =>
    new ArtelError("storage_failed", problem, remedy, { cause });
  if (/SQLITE_FULL|ENOSPC|EDQUOT|disk is full/.test(describe(cause))) {
    return failure(
      `The disk that holds ${path} is full.`,
      "Nothing recorded is lost. Free some space, then resume the run.",
    );
  }
  if (/SQLITE_CORRUPT|SQLITE_NOTADB|malformed|not a database/.test(describe(cause))) {
    const remedy = "Nothing was changed. Restore it from a copy, or salvage it with the sqlite3 command `.recover`.";
    return new ArtelError("log_damaged", `${path} is damaged: ${messageOf(cause)}.`, remedy, { cause });
  }
  if (isBusy(cause)) return lockedOut(path, cause);
  return failure(
    `${path} cannot be used: ${messageOf(cause)}.`,
    "Nothing recorded is lost. Check that the disk has room and that you may write there, or choose another data folder.",
  );
}
