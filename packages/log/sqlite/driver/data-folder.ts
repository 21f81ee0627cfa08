import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { storageError } from "./errors.ts";
import { ignoreIn } from "./git-ignore.ts";

const ALL = "*\n";
const HASH = `${"[0-9a-f]".repeat(8)}*`;

/**
 * All that Artel stores in a data folder, as git's patterns. They are narrow, since a user's own folder may have the
 * same name. Whatever makes one of these gives it a private mode.
 */
const STORED = [
  ...["log.db", "library.db", "agents.db"].flatMap((name) => [name, `${name}-*`]),
  "agents.db.lock",
  "owners/[0-9]*-*.lock",
  "unsettled/*-*-*-*-*",
  ...["HEAD", "config", "objects", "refs", "info", "indexes", "changes", "holds", "deleted", "gate", "scratch-*"].map(
    (name) => `snapshots/${name}`,
  ),
  ...["worktrees", "branches", "homes", "traces", "triggers"].map((name) => `${name}/${HASH}`),
  `set-aside/*-${HASH}`,
  "queues/[0-9]*-*-*-*-*-*",
  "kafka/*/runs-*.db*",
  "kafka/*/rebuilding*",
  "tokens/http*%3A*",
  "forks",
];

const secured = new Set<string>();

const fits = (name: string, glob: string): boolean =>
  new RegExp(`^${glob.replaceAll(".", "\\.").replaceAll("*", ".*")}$`).test(name);

function matches(path: string, [glob, ...rest]: readonly string[]): string[] {
  if (glob === undefined) return [path];
  const names = statSync(path, { throwIfNoEntry: false })?.isDirectory() ? readdirSync(path) : [];
  return names.filter((name) => fits(name, glob)).flatMap((name) => matches(join(path, name), rest));
}

/** Returns false if it is another user's, as a mounted volume may be. */
function makePrivate(path: string): boolean {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats || stats.uid !== process.getuid?.()) return false;
  if (stats.mode & 0o077) chmodSync(path, stats.mode & 0o7700);
  return true;
}

function secure(path: string): void {
  const rules = join(path, ".gitignore");
  const written = existsSync(rules) ? readFileSync(rules, "utf8") : undefined;
  const isStored = (name: string): boolean =>
    name === ".gitignore"
      ? !written || written === ALL
      : STORED.some((pattern) => fits(name, pattern.split("/")[0] ?? ""));
  // The present folder may be empty now, but people work there.
  const isShared = path === process.cwd() || !readdirSync(path).every(isStored);
  if (isShared || !makePrivate(path))
    for (const pattern of STORED) for (const entry of matches(path, pattern.split("/"))) makePrivate(entry);
  if (written === ALL) return;
  if (isShared) ignoreIn(path, STORED);
  else writeFileSync(rules, ALL);
}

/**
 * The data folder holds whole conversations and by default lies in the workspace, so it is private and ignored by git.
 * In a folder that has the user's files too, only what Artel stores is.
 */
export function makeDataFolder(given: string): void {
  const path = resolve(given);
  try {
    const isNew = mkdirSync(path, { recursive: true, mode: 0o700 }) !== undefined;
    if (isNew) writeFileSync(join(path, ".gitignore"), ALL);
    else if (!secured.has(path)) secure(path);
    secured.add(path);
  } catch (error) {
    throw storageError(path, error);
  }
}
