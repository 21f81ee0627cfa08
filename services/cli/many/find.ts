import type { BackendRuns } from "../../../packages/sdk/backends/backend.ts";
import { RunFilter } from "../../../schemas/summary.ts";
import type { RunEntry } from "../../../schemas/types.ts";
import { checkOptions } from "../commands/knowledge/open.ts";
import type { FilterOptions } from "../filter-options.ts";
import { contextOf } from "../work/brief.ts";

const PAGE_ENTRIES = 500;

export function filterOf({ team, status, context, search: q, since, until, error }: FilterOptions): RunFilter {
  return checkOptions(RunFilter, { team, status, context: context && contextOf(context), q, since, until, error });
}

/** Newest first. */
export async function findRuns(
  runs: BackendRuns,
  filter: RunFilter,
  { limit = Number.POSITIVE_INFINITY, withChildRuns = false } = {},
): Promise<RunEntry[]> {
  const entries: RunEntry[] = [];
  let cursor: string | undefined;
  do {
    const page = await runs.list({
      ...filter,
      limit: Math.min(PAGE_ENTRIES, limit - entries.length),
      cursor,
      withChildRuns,
    });
    entries.push(...page.runs);
    cursor = page.next;
  } while (cursor !== undefined && entries.length < limit);
  return entries;
}
