import { kept } from "../kept.ts";
import type { Change } from "../state/file-log.ts";
import { bullets, quote, shortList } from "../text.ts";

const MAX_AUTHORS = 20;
const MAX_PATHS = 20;

/** A line for each author. */
export function whoChangedWhat(changes: readonly Change[]): string {
  const byAuthor = new Map<string, Change[]>();
  for (const change of changes) {
    const author = typeof change.by === "string" ? change.by : quote(change.by.id);
    kept(byAuthor, author, (): Change[] => []).push(change);
  }
  const lines = [...byAuthor].slice(0, MAX_AUTHORS).map(([author, own]) => {
    const paths = [...new Set(own.flatMap((change) => change.paths))].map(quote);
    if (paths.length === 0) return `${author} may have changed files`;
    const isPartial = own.some((change) => change.isPartial);
    return `${author} changed ${shortList(paths, MAX_PATHS)}${isPartial ? ", and maybe others" : ""}`;
  });
  if (byAuthor.size > MAX_AUTHORS) lines.push(`and ${byAuthor.size - MAX_AUTHORS} more tasks`);
  return bullets(lines);
}
