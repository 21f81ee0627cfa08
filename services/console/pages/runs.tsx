import { Search, Workflow } from "lucide-react";
import { type ReactNode, useCallback, useState } from "react";
import { maySomewhere } from "../../../schemas/rights.ts";
import { hasEnded, type RunEntry, type RunPage, RunStatus } from "../../../schemas/summary.ts";
import { useCaller } from "../api/caller.ts";
import { loadRuns } from "../api/runs.ts";
import { useResource } from "../api/use-resource.ts";
import { formatAgo, formatCount, formatDate, formatDuration, plural } from "../format.ts";
import { href } from "../route.ts";
import { Page } from "../ui/page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Badge, StatusBadge } from "../ui/status.tsx";

const REFRESH_MS = 2500;
const RUNS_PER_PAGE = 100;
const FILTERS = ["all", ...RunStatus.options] as const;

function RunRow({ run }: { readonly run: RunEntry }): ReactNode {
  const endMs = hasEnded(run.status) ? Date.parse(run.updatedAt) : Date.now();
  return (
    <tr>
      <td className="fill">
        <a className="row-link" href={href(["runs", run.id])}>
          {run.title}
        </a>
        <div className="row muted small">
          <span className="mono clipped">{run.id}</span>
          {run.openQuestions > 0 && <Badge tone="ask">{plural(run.openQuestions, "question")}</Badge>}
        </div>
      </td>
      <td>
        <StatusBadge status={run.status} />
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

function RunTable({ page, onMore }: { readonly page: RunPage; readonly onMore: () => void }): ReactNode {
  const [filter, setFilter] = useState<(typeof FILTERS)[number]>("all");
  const [sought, setSought] = useState("");
  const runs = page.runs.filter(
    ({ id, team, title, status }) =>
      (filter === "all" || status === filter) && `${id} ${team} ${title}`.toLowerCase().includes(sought.toLowerCase()),
  );
  return (
    <>
      <div className="row wrap spread">
        <fieldset className="segments" aria-label="Status">
          {FILTERS.map((each) => (
            <button key={each} type="button" aria-pressed={each === filter} onClick={() => setFilter(each)}>
              {each}
            </button>
          ))}
        </fieldset>
        <input
          type="search"
          aria-label="Filter runs"
          placeholder="Filter by request, id or team"
          value={sought}
          onChange={(event) => setSought(event.target.value)}
        />
      </div>
      {runs.length === 0 ? (
        <Empty icon={Search} title={`None of the newest ${plural(page.runs.length, "run")} matches`} />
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
      {page.next !== undefined && (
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
  const load = useCallback((signal: AbortSignal) => loadRuns(count, signal), [count]);
  return (
    <Page title="Runs" about="Each run is one request given to one team.">
      <Loaded resource={useResource(load, REFRESH_MS)} what="the runs">
        {(page) =>
          page.runs.length > 0 ? (
            <RunTable page={page} onMore={() => setCount(count + RUNS_PER_PAGE)} />
          ) : (
            <Empty icon={Workflow} title="No runs yet">
              {mayStart ? (
                <>
                  <p>
                    Start one here, or with <code>artel run</code> in a terminal.
                  </p>
                  <a className="button primary" href={href(["new"])}>
                    Start a run
                  </a>
                </>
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
