import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { storageError } from "./errors.ts";

/** The data folder holds whole conversations and by default lies in the workspace, so it is private and ignored by git. */
export function makeDataFolder(path: string): void {
  try {
    if (mkdirSync(path, { recursive: true, mode: 0o700 }) !== undefined) writeFileSync(join(path, ".gitignore"), "*\n");
  } catch (error) {
    throw storageError(path, error);
  }
}
