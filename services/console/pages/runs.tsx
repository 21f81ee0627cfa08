import { Search, Workflow } from "lucide-react";
import { type ReactNode, useCallback, useState } from "react";
import { maySomewhere } from "../../../schemas/rights.ts";
import { hasEnded, type RunEntry, type RunFilter, type RunPage, RunStatus } from "../../../schemas/summary.ts";
import { useCaller } from "../api/caller.ts";
import { loadRuns, loadTeams } from "../api/gateway.ts";
import { useResource } from "../api/use-resource.ts";
import { formatAgo, formatCount, formatDate, formatDuration, plural } from "../format.ts";
import { href } from "../route.ts";
import { Page } from "../ui/page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Badge, StatusBadge, StoppedBadge } from "../ui/status.tsx";

const REFRESH_MS = 2500;
const RUNS_PER_PAGE = 100;
const MAX_SOUGHT_CHARS = 256;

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
          {until && <span className="clipped">waits until {formatDate(until)}</span>}
        </div>
      </td>
      <td>{isStopped ? <StoppedBadge /> : <StatusBadge status={run.status} />}</td>
      <td className="wide-only">{run.team}</td>
      <td className="wide-only muted" title={formatDate(run.startedAt)}>
        {formatAgo(run.startedAt)}
      </td>
      <td className="wide-only number muted">{formatDuration(endMs - Date.parse(run.startedAt))}</td>
      <td className="wide-only number muted">{formatCount(run.seq)}</td>
    </tr>
  );
}

type Filter = Omit<RunFilter, "context">;

interface FiltersProps {
  readonly filter: Filter;
  readonly runs: readonly RunEntry[];
  readonly onChange: (change: Filter) => void;
}

function Filters({ filter, runs, onChange }: FiltersProps): ReactNode {
  const served = useResource(loadTeams).value?.teams ?? [];
  // A run may be of a team that this server does not have.
  const teams = new Set([
    ...served.map(({ name }) => name),
    ...runs.map(({ team }) => team),
    ...(filter.team ? [filter.team] : []),
  ]);
  return (
    <div className="row wrap filters">
      <fieldset className="segments" aria-label="Status">
        {[undefined, ...RunStatus.options].map((status) => (
          <button
            key={status ?? "all"}
            type="button"
            aria-pressed={status === filter.status}
            onClick={() => onChange({ status })}
          >
            {status ?? "all"}
          </button>
        ))}
      </fieldset>
      <select aria-label="Team" value={filter.team ?? ""} onChange={({ target }) => onChange({ team: target.value })}>
        <option value="">All teams</option>
        {[...teams].sort().map((team) => (
          <option key={team}>{team}</option>
        ))}
      </select>
      <input
        type="search"
        aria-label="Filter runs"
        placeholder="Request or id"
        maxLength={MAX_SOUGHT_CHARS}
        value={filter.q ?? ""}
        onChange={({ target }) => onChange({ q: target.value })}
      />
    </div>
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

export function RunsPage(): ReactNode {
  const mayStart = maySomewhere(useCaller(), "start");
  const [count, setCount] = useState(RUNS_PER_PAGE);
  const [filter, setFilter] = useState<Filter>({});
  const load = useCallback(
    async (signal: AbortSignal) => ({
      ...(await loadRuns(filter, count, signal)),
      isFiltered: Object.values(filter).some(Boolean),
    }),
    [filter, count],
  );
  const refine = (change: Filter): void => {
    setFilter({ ...filter, ...change });
    setCount(RUNS_PER_PAGE);
  };
  return (
    <Page title="Runs" about="Each run is one request given to one team.">
      <Loaded resource={useResource(load, REFRESH_MS)} what="the runs">
        {(page) =>
          page.runs.length > 0 || page.isFiltered ? (
            <>
              <Filters filter={filter} runs={page.runs} onChange={refine} />
              <RunTable page={page} onMore={() => setCount(count + RUNS_PER_PAGE)} />
            </>
          ) : (
            <Empty icon={Workflow} title="No runs yet">
              {mayStart ? (
                <a className="button primary" href={href(["new"])}>
                  Start a run
                </a>
              ) : (
                <p>Those that you may read will appear here.</p>
              )}
            </Empty>
          )
        }
      </Loaded>
    </Page>
  );
}
