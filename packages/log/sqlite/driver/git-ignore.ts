import { appendFileSync, existsSync, mkdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";

const textOf = (path: string): string =>
  statSync(path, { throwIfNoEntry: false })?.isFile() ? readFileSync(path, "utf8") : "";

/** The nearest repository's file of rules that are not committed, and the folder that they start from. */
function ownRules(top: string): { file: string; top: string } | undefined {
  const gitDir = resolve(top, /^gitdir: (.+)/.exec(textOf(join(top, ".git")))?.[1]?.trim() ?? ".git");
  if (!existsSync(join(gitDir, "HEAD"))) return top === dirname(top) ? undefined : ownRules(dirname(top));
  return { file: resolve(gitDir, textOf(join(gitDir, "commondir")).trim(), "info", "exclude"), top };
}

/** Has git ignore these patterns in a user's folder. In a repository, that changes none of the user's files. */
export function ignoreIn(given: string, patterns: readonly string[]): void {
  const folder = realpathSync(given);
  const { file, top } = ownRules(folder) ?? { file: join(folder, ".gitignore"), top: folder };
  const way = relative(top, folder)
    .replace(/[\\*?[]/g, "\\$&")
    .replace(/[\r\n]/g, "?");
  const known = textOf(file).split(/\r?\n/);
  const missing = patterns.map((pattern) => join("/", way, pattern)).filter((rule) => !known.includes(rule));
  if (missing.length === 0) return;
  mkdirSync(dirname(file), { recursive: true });
  appendFileSync(file, `\n# Artel's data\n${missing.join("\n")}\n`);
}
