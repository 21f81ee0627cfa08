import { type ListTasksRequest, type ListTasksResponse, TaskState } from "@a2a-js/sdk";
import { RequestMalformedError } from "@a2a-js/sdk/errors";
import { API_CAPS } from "../../../schemas/api.ts";
import { A2A_CONTEXT_KEY } from "../../../schemas/context.ts";
import { type RunEntry, RunFilter, RunStatus } from "../../../schemas/summary.ts";
import { checked, type ServedTeams } from "../served-teams.ts";
import { STATES, taskOf } from "./task.ts";

/** Both are the protocol's. */
const PAGE_TASKS = 50;
const MOST_PAGE_TASKS = 100;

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
  const status = RunStatus.options.find((each) => STATES[each] === query.status);
  if (query.status && !status) return { tasks: [], nextPageToken: "", pageSize, totalSize: 0 };

  const filter = checked(RunFilter, { team, status, ...(contextId && { context: { [A2A_CONTEXT_KEY]: contextId } }) });
  const isRecent = ({ updatedAt }: RunEntry): boolean => Date.parse(updatedAt) >= sinceMs;
  const page = await served.list({ ...filter, limit: pageSize, cursor: pageToken || undefined });
  // No store counts its runs, so the total goes only as far as the longest page.
  const all = pageToken || page.next ? await served.list({ ...filter, limit: API_CAPS.pageEntries }) : page;
  const summaries = await Promise.all(page.runs.filter(isRecent).map(({ id }) => served.summary(id)));
  const tasks = summaries.map((summary) => taskOf(summary, served.mayReply));
  return {
    tasks: includeArtifacts ? tasks : tasks.map((task) => ({ ...task, artifacts: [] })),
    nextPageToken: page.next ?? "",
    pageSize,
    totalSize: all.runs.filter(isRecent).length,
  };
}
