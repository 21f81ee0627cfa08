import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { inflateSync } from "node:zlib";

function holds(path: string, marker: string) {
  try {
    const bytes = readFileSync(path);
    return (/objects\/\w\w\/\w{38}$/.test(path) ? inflateSync(bytes) : bytes).includes(marker);
  } catch (error) {
    if (["ENOENT", "EISDIR"].includes((error as NodeJS.ErrnoException).code ?? "")) return false;
    throw error;
  }
}

/** The files under a folder whose bytes hold the marker. Git's loose objects are unpacked first. */
export const filesWith = (folder: string, marker: string) =>
  readdirSync(folder, { recursive: true, encoding: "utf8" }).filter(
    // To close one of these would drop this process's locks on it.
    (name) => !/\.lock$|-shm$/.test(name) && holds(join(folder, name), marker),
  );
