import { existsSync, mkdirSync } from "node:fs";
import { dirname } from "node:path";
import Driver from "libsql";
import { isBusy, storageError } from "./errors.ts";
import { makePrivateFile } from "./private-file.ts";

export interface FileLock {
  release(): void;
}

/** Garbage collection of a connection would free its lock. */
const locks = new Set<Driver.Database>();

/**
 * Takes a lock that the operating system frees the moment its process dies, or returns undefined if it is taken, in
 * this process or another. Node has no `flock`, so it is an exclusive transaction on an empty SQLite file.
 */
export function tryLock(path: string): FileLock | undefined {
  let connection: Driver.Database | undefined;
  try {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    makePrivateFile(path);
    connection = new Driver(path);
    connection.exec("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE");
  } catch (error) {
    connection?.close();
    if (isBusy(error)) return undefined;
    throw storageError(path, error);
  }
  const holder = connection;
  locks.add(holder);
  return {
    release() {
      if (!locks.has(holder)) return;
      locks.delete(holder);
      holder.exec("ROLLBACK");
      holder.close();
    },
  };
}

/** It only reads the file, so any number of processes may ask at once. */
export function isLocked(path: string): boolean {
  if (!existsSync(path)) return false;
  const connection = new Driver(path);
  try {
    connection.exec("SELECT 1 FROM sqlite_schema");
    return false;
  } catch (error) {
    if (isBusy(error)) return true;
    throw storageError(path, error);
  } finally {
    connection.close();
  }
}
