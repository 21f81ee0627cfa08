import { Search, Workflow } from "lucide-react";
import { type ReactNode, useCallback, useMemo, useState } from "react";
import { maySomewhere } from "../../../schemas/rights.ts";
import { hasEnded, type RunEntry, type RunPage } from "../../../schemas/summary.ts";
import { useCaller } from "../api/caller.ts";
import { loadRuns } from "../api/gateway.ts";
import { useResource } from "../api/use-resource.ts";
import { formatAgo, formatCount, formatDate, formatDuration, plural } from "../format.ts";
import { href, type Route } from "../route.ts";
import { ContextLine } from "../ui/context-facts.tsx";
import { Page } from "../ui/page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Badge, StatusBadge, UndoneBadge } from "../ui/status.tsx";
import { ResumeMany } from "./resume-many.tsx";
import { filterIn, picksSome, RunFilters } from "./run-filters.tsx";

const REFRESH_MS = 2500;
const RUNS_PER_PAGE = 100;

function RunRow({ run }: { readonly run: RunEntry }): ReactNode {
  const isStopped = run.status === "running" && run.live === false;
  const until = run.status === "waiting" && run.openQuestions === 0 && run.dueAt;
  const endMs = hasEnded(run.status) || isStopped ? Date.parse(run.updatedAt) : Date.now();
  return (
    <tr>
      <td className="fill">
        <a className="row-link" href={href(["runs", run.id])}>
          {run.title}
        </a>
        <div className="row muted small">
          <span className="mono clipped">{run.id}</span>
          {run.openQuestions > 0 && <Badge tone="ask">{plural(run.openQuestions, "question")}</Badge>}
          <UndoneBadge undone={run.undone} />
          {run.error && <span className="mono">{run.error}</span>}
          {until && <span className="clipped">waits until {formatDate(until)}</span>}
        </div>
        <ContextLine context={run.context} />
      </td>
      <td>
        <StatusBadge status={isStopped ? "stopped" : run.status} />
      </td>
      <td className="wide-only">{run.team}</td>
      <td className="wide-only muted" title={formatDate(run.startedAt)}>
        {formatAgo(run.startedAt)}
      </td>
      <td className="wide-only number muted">{formatDuration(endMs - Date.parse(run.startedAt))}</td>
      <td className="wide-only number muted">{formatCount(run.seq)}</td>
    </tr>
  );
}

function RunTable({
  page: { runs, next },
  onMore,
}: {
  readonly page: RunPage;
  readonly onMore: () => void;
}): ReactNode {
  return (
    <>
      {runs.length === 0 ? (
        <Empty icon={Search} title="No run matches" />
      ) : (
        <div className="card flush">
          <table className="table">
            <thead>
              <tr>
                <th>Request</th>
                <th>Status</th>
                <th className="wide-only">Team</th>
                <th className="wide-only">Started</th>
                <th className="wide-only number">Time</th>
                <th className="wide-only number">Events</th>
              </tr>
            </thead>
            <tbody>
              {runs.map((run) => (
                <RunRow key={run.id} run={run} />
              ))}
            </tbody>
          </table>
        </div>
      )}
      {next !== undefined && (
        <button type="button" className="button centred" onClick={onMore}>
          Load older runs
        </button>
      )}
    </>
  );
}

function NoRuns(): ReactNode {
  return (
    <Empty icon={Workflow} title="No runs yet">
      {maySomewhere(useCaller(), "start") ? (
        <a className="button primary" href={href(["new"])}>
          Start a run
        </a>
      ) : (
        <p>Those that you may read will appear here.</p>
      )}
    </Empty>
  );
}

export function RunsPage({ query }: Pick<Route, "query">): ReactNode {
  const filter = useMemo(() => filterIn(query), [query]);
  const [more, setMore] = useState({ filter, count: RUNS_PER_PAGE });
  const count = more.filter === filter ? more.count : RUNS_PER_PAGE;
  const load = useCallback(
    async (signal: AbortSignal) => ({ ...(await loadRuns(filter, count, signal)), filter }),
    [filter, count],
  );
  const resource = useResource(load, REFRESH_MS);
  const runs = resource.value?.runs ?? [];
  const hasFilters =
    runs.length > 0 || filter.q !== undefined || picksSome(filter) || picksSome(resource.value?.filter ?? {});
  return (
    <Page title="Runs" about="Each run is one request given to one team.">
      {hasFilters && <RunFilters query={query} runs={runs} />}
      <ResumeMany filter={filter} shown={runs} onResumed={resource.reload} />
      <Loaded resource={resource} what="the runs">
        {(page) =>
          hasFilters ? (
            <RunTable page={page} onMore={() => setMore({ filter, count: count + RUNS_PER_PAGE })} />
          ) : (
            <NoRuns />
          )
        }
      </Loaded>
    </Page>
  );
}
