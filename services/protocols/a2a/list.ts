import { type ListTasksRequest, type ListTasksResponse, TaskState } from "@a2a-js/sdk";
import { RequestMalformedError } from "@a2a-js/sdk/errors";
import { API_CAPS } from "../../../schemas/api.ts";
import { A2A_CONTEXT_KEY } from "../../../schemas/context.ts";
import { type RunEntry, RunFilter, type RunPage, RunStatus } from "../../../schemas/summary.ts";
import { checked, type ServedTeams } from "../served-teams.ts";
import { stateOf, taskOf } from "./task.ts";

/** Both are the protocol's. */
const PAGE_TASKS = 50;
const MOST_PAGE_TASKS = 100;

/** A token begins with one of these for each status that has been gone through. */
const NEXT_STATUS = "+";

/** The runs of each status in turn, since a working task is a run that is running or waiting. */
async function pageOf(
  served: ServedTeams,
  filter: RunFilter,
  [status, ...later]: readonly (RunStatus | undefined)[],
  limit: number,
  token: string,
): Promise<RunPage> {
  const isPassed = later.length > 0 && token.startsWith(NEXT_STATUS);
  const { runs, next } = isPassed
    ? { runs: [] }
    : await served.list({ ...filter, status, limit, cursor: token || undefined });
  if (next !== undefined || later.length === 0) return { runs, next };
  if (runs.length === limit) return { runs, next: NEXT_STATUS };
  const rest = await pageOf(served, filter, later, limit - runs.length, isPassed ? token.slice(1) : "");
  return { runs: [...runs, ...rest.runs], next: rest.next && NEXT_STATUS + rest.next };
}

export async function listTasks(
  served: ServedTeams,
  team: string,
  query: ListTasksRequest,
): Promise<ListTasksResponse> {
  const { contextId, pageSize = PAGE_TASKS, pageToken, statusTimestampAfter, includeArtifacts } = query;
  if (!(pageSize >= 1 && pageSize <= MOST_PAGE_TASKS))
    throw new RequestMalformedError(`pageSize is out of range. Give 1 to ${MOST_PAGE_TASKS}.`);
  const sinceMs = statusTimestampAfter ? Date.parse(statusTimestampAfter) : 0;
  if (Number.isNaN(sinceMs))
    throw new RequestMalformedError("statusTimestampAfter is no time. Write it like 2026-01-31T12:00:00Z.");
  if (query.status === TaskState.UNRECOGNIZED)
    throw new RequestMalformedError("status is no state of a task. Write it like TASK_STATE_WORKING.");
  const isPossible = (status: RunStatus): boolean => [0, 1].some((asked) => stateOf(status, asked) === query.status);
  const statuses = query.status ? RunStatus.options.filter(isPossible) : [undefined];
  if (statuses.length === 0) return { tasks: [], nextPageToken: "", pageSize, totalSize: 0 };

  const asks = query.status === TaskState.TASK_STATE_INPUT_REQUIRED || undefined;
  const filter = checked(RunFilter, { team, asks, ...(contextId && { context: { [A2A_CONTEXT_KEY]: contextId } }) });
  const fits = ({ updatedAt, status, openQuestions }: RunEntry): boolean =>
    Date.parse(updatedAt) >= sinceMs && (!query.status || stateOf(status, openQuestions) === query.status);
  const page = await pageOf(served, filter, statuses, pageSize, pageToken);
  // No store counts its runs, so the total goes only as far as the longest page.
  const all = pageToken || page.next ? await pageOf(served, filter, statuses, API_CAPS.pageEntries, "") : page;
  const summaries = await Promise.all(page.runs.filter(fits).map(({ id }) => served.summary(id)));
  const tasks = summaries.map((summary) => taskOf(summary, served.mayReply));
  return {
    tasks: includeArtifacts ? tasks : tasks.map((task) => ({ ...task, artifacts: [] })),
    nextPageToken: page.next ?? "",
    pageSize,
    totalSize: all.runs.filter(fits).length,
  };
}
