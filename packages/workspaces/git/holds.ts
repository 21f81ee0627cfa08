import { randomUUID } from "node:crypto";
import { appendFileSync, existsSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { nameFor } from "../paths.ts";

// `holds/RUN` says what a run needs of the store, one to a line: the id of an object, or the name of a run that it was
// forked from. Runs share objects, so one can go only when no run holds it.

/** Holds all that was stored before runs had holds, since nothing says whose that is. */
export const EARLIER = "earlier";

export const isObjectId = (line: string): boolean => /^[0-9a-f]{40}$/.test(line);
export const holdsFile = (gitDir: string, name: string): string => join(gitDir, "holds", name);
export const namesIn = (folder: string): string[] => (existsSync(folder) ? readdirSync(folder) : []);

export function readHolds(gitDir: string, name: string): string[] {
  try {
    return readFileSync(holdsFile(gitDir, name), "utf8").split("\n").filter(Boolean);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return [];
    throw error;
  }
}

/** The line break comes first, so that a line which a crash tore spoils no other. */
export function addHold(gitDir: string, nonce: string, line: string): void {
  if (readHolds(gitDir, nameFor(nonce)).includes(line)) return;
  const file = holdsFile(gitDir, nameFor(nonce));
  mkdirSync(dirname(file), { recursive: true });
  appendFileSync(file, `\n${line}`, { flush: true });
}

/** A fork shows and restores what the runs before it recorded, so that stays for as long as the fork does. */
export function holdOrigins(gitDir: string, nonce: string, origins: readonly { readonly nonce: string }[]): void {
  for (const name of origins.map((origin) => nameFor(origin.nonce)))
    if (existsSync(holdsFile(gitDir, name))) addHold(gitDir, nonce, name);
}

/** Call it before anything is stored. */
export function holdEarlier(gitDir: string): void {
  const file = holdsFile(gitDir, EARLIER);
  if (existsSync(file)) return;
  const objects = join(gitDir, "objects");
  const changes = join(gitDir, "changes");
  const loose = namesIn(objects)
    .filter((start) => start.length === 2)
    .flatMap((start) => namesIn(join(objects, start)).map((rest) => start + rest));
  const recorded = namesIn(changes).flatMap((name) => [
    name.replace(/\.jsonl$/, ""),
    ...(readFileSync(join(changes, name), "utf8").match(/[0-9a-f]{40}/g) ?? []),
  ]);
  const draft = join(gitDir, `${EARLIER}-${randomUUID()}`);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(draft, [...new Set([...loose, ...recorded])].join("\n"), { flush: true });
  renameSync(draft, file);
}
