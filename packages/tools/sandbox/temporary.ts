import { mkdirSync, mkdtempSync, realpathSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";

/** A new folder that any sandbox can show. On a Mac, Colima shares only the home folder with its containers. */
export function shareableFolder(prefix: string): string {
  const parent = process.platform === "darwin" ? join(homedir(), "Library", "Caches", "artel") : tmpdir();
  mkdirSync(parent, { recursive: true });
  return realpathSync(mkdtempSync(join(parent, prefix)));
}
