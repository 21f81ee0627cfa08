import type { RunEntry } from "../../schemas/types.ts";

/** All that changes in a run's entry, other than `seq` and `updatedAt`. A log stores the entry again only when this does. */
export const listingOf = ({ status, live, openQuestions, team, dueAt, awaits, childTeams }: RunEntry): string =>
  `${status} ${live} ${openQuestions} ${team} ${dueAt} ${awaits?.for} ${awaits?.until} ${childTeams}`;
