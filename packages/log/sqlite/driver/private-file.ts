import { existsSync, writeFileSync } from "node:fs";

/**
 * SQLite would make the file readable by all, and gives its `-wal` and `-shm` the same mode. One that exists is not
 * opened, since to close it would drop this process's locks on it.
 */
export function makePrivateFile(path: string): void {
  if (!existsSync(path)) writeFileSync(path, "", { flag: "a", mode: 0o600 });
}
