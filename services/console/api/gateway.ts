import { Client } from "../../../packages/client/index.ts";
import { API_CAPS, type TeamList } from "../../../schemas/api.ts";
import { ArtelError, hasCode } from "../../../schemas/errors.ts";
import type { RunEntry, RunFilter, RunPage } from "../../../schemas/types.ts";
import { currentToken, GATEWAY_URL, onRefused, renewToken } from "./sign-in.ts";

/** The gateway that serves this page, in the name of whoever is signed in. `signal` aborts the requests. */
export const gateway = (signal?: AbortSignal): Client =>
  new Client({ url: GATEWAY_URL, findToken: currentToken, renewToken, onRefused, signal });

/** Whether the request was not refused for what it asked, so that it may succeed later, or even has. */
export const mayPass = (error: unknown): boolean =>
  error instanceof ArtelError &&
  !hasCode(error, "invalid_team", "invalid_request", "unauthorized", "not_found", "conflict", "run_busy");

/** What is gone already counts as removed: the answer to an earlier try may have been lost. */
export function unlessGone(error: unknown): void {
  if (!hasCode(error, "not_found")) throw error;
}

export const loadTeams = (signal: AbortSignal): Promise<TeamList> => gateway(signal).teams();

/** The newest runs that fit, as one page however many it took. */
export async function loadRuns(filter: RunFilter, count: number, signal?: AbortSignal): Promise<RunPage> {
  const runs: RunEntry[] = [];
  let next: string | undefined;
  for (let asked = 0; asked < count; asked += API_CAPS.pageEntries) {
    const page = await gateway(signal).list({ ...filter, limit: count - asked, cursor: next });
    runs.push(...page.runs);
    next = page.next;
    if (next === undefined) break;
  }
  return { runs, next };
}
