import type { RunEntry } from "../../schemas/types.ts";

/** All that changes in a run's entry, other than `seq` and `updatedAt`. A log stores the entry again only when this does. */
export function listingOf(entry: RunEntry): string {
  const { status, live, openQuestions, team, dueAt, awaits, childTeams, error, share, outlay, usage } = entry;
  const questions = `${openQuestions} ${JSON.stringify(entry.askedOf)}`;
  const standing = `${status} ${error} ${live} ${questions} ${dueAt} ${awaits?.for} ${awaits?.until}`;
  const spent = `${usage?.inputTokens} ${usage?.outputTokens} ${JSON.stringify(outlay)}`;
  return `${standing} ${team} ${childTeams} ${share?.name} ${share?.limit} ${spent} ${entry.undone}`;
}
