import { ChevronLeft, ChevronRight, Inbox as InboxIcon, Search } from "lucide-react";
import { type ReactNode, useCallback, useEffect, useState } from "react";
import type { CallersListOptions } from "../../../packages/hosting/run-service.ts";
import { mayReplyTo } from "../../../schemas/rights.ts";
import type { RunEntry, RunPage } from "../../../schemas/types.ts";
import { useCaller } from "../api/caller.ts";
import { gateway, loadTeams } from "../api/gateway.ts";
import { type Asked, loadQuestions } from "../api/questions.ts";
import { useResource } from "../api/use-resource.ts";
import { formatAgo } from "../format.ts";
import { amendQuery, href, type Route } from "../route.ts";
import { Page } from "../ui/page.tsx";
import { QuestionCard } from "../ui/question-card.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { ContextFilter, contextIn } from "./run-filters.tsx";
import { TeamAndWords } from "./team-and-words.tsx";

export const INBOX_REFRESH_MS = 4000;
const RUNS_PER_PAGE = 20;
/** How many more a page holds, while newer runs come. */
const MAX_OVERTAKEN = 80;

type Query = Route["query"];

/** The cursors that have led to this page, so that there is a way back. */
const cursorsIn = ({ after }: Query): string[] => after?.split(",") ?? [];

function filterIn(query: Query): Omit<CallersListOptions, "limit"> {
  const whose = query.for === "all" ? ({ asks: true } as const) : ({ asksMe: true } as const);
  return {
    ...whose,
    team: query.team,
    q: query.q,
    context: contextIn(query.context ?? ""),
    cursor: cursorsIn(query).at(-1),
  };
}

/** Loads one page, again and again. A run that begins to ask goes to the end, and pushes no card aside or off the page. */
function pageLoader(query: Query): (signal: AbortSignal) => Promise<RunPage> {
  const filter = filterIn(query);
  const places = new Map<string, number>();
  let since: string | undefined;
  return async (signal) => {
    const client = gateway(signal);
    const { runs, next } = await client.list({ ...filter, limit: RUNS_PER_PAGE });
    const oldest = runs.at(-1)?.startedAt;
    if (oldest && (!since || oldest <= since)) since = oldest;
    else if (since && next)
      runs.push(...(await client.list({ ...filter, cursor: next, since, limit: MAX_OVERTAKEN })).runs);
    for (const { id } of runs) if (!places.has(id)) places.set(id, places.size);
    // The index knows nothing of a reply that still waits for a worker.
    const asking = runs.filter((run) => run.openQuestions > 0);
    return { runs: asking.sort((a, b) => (places.get(a.id) ?? 0) - (places.get(b.id) ?? 0)), next };
  };
}

interface RunQuestionsProps {
  readonly run: RunEntry;
  readonly showsAll: boolean;
  readonly onReplied: () => void;
}

function RunQuestions({ run, showsAll, onReplied }: RunQuestionsProps): ReactNode {
  const caller = useCaller();
  // The questions are loaded again when the run has moved on.
  const load = useCallback((signal: AbortSignal) => loadQuestions(run.id, signal), [run.id, run.seq]);
  const shownOf = (questions: Asked[]): Asked[] => {
    const own = questions.filter((question) => mayReplyTo(caller, run, question));
    // The entry of an earlier release does not say whom its run asks, so that run is in everybody's inbox.
    return showsAll || own.length === 0 ? [...new Set([...own, ...questions])] : own;
  };
  return (
    <section className="stack tight">
      <div>
        <h2 className="clipped">
          <a href={href(["runs", run.id])}>{run.title}</a>
        </h2>
        <p className="muted small">
          <span className="mono">{run.id}</span> · {run.team} · {formatAgo(run.updatedAt)}
        </p>
      </div>
      <Loaded resource={useResource(load)} what="its questions">
        {(questions) =>
          shownOf(questions).map((question) => (
            <QuestionCard
              key={question.id}
              run={run.id}
              ownership={run}
              question={question}
              asker={<a href={href(["runs", run.id], { question: question.id })}>{question.task}</a>}
              isToolStep={question.isToolStep}
              messages={question.messages}
              context={run.context}
              onReply={(reply, key) => gateway().reply(run.id, question.id, reply, key).finally(onReplied)}
            />
          ))
        }
      </Loaded>
    </section>
  );
}

function Filters({ query }: { readonly query: Query }): ReactNode {
  const { sub } = useCaller();
  const served = useResource(loadTeams).value?.teams ?? [];
  const teams = new Set([...served.map(({ name }) => name), ...(query.team ? [query.team] : [])]);
  const choose = (change: Query): void => amendQuery({ ...change, after: undefined });
  const showsAll = query.for === "all";
  return (
    <div className="row wrap filters">
      {/* Whoever holds the gateway's own token may reply to all. */}
      {sub !== undefined && (
        <fieldset className="segments" aria-label="Whose questions">
          <button type="button" aria-pressed={!showsAll} onClick={() => choose({ for: undefined })}>
            Yours
          </button>
          <button type="button" aria-pressed={showsAll} onClick={() => choose({ for: "all" })}>
            All
          </button>
        </fieldset>
      )}
      <TeamAndWords query={query} teams={teams} label="Filter the inbox" onChange={choose} />
    </div>
  );
}

function Pager({ query, next }: { readonly query: Query; readonly next: string | undefined }): ReactNode {
  const cursors = cursorsIn(query);
  const linkTo = (after: readonly string[]): string =>
    href(["inbox"], { ...query, after: after.join(",") || undefined });
  if (cursors.length === 0 && next === undefined) return null;
  return (
    <nav className="row end" aria-label="Pages">
      <span className="muted fill">Page {cursors.length + 1}</span>
      {cursors.length > 0 && (
        <a className="button" href={linkTo(cursors.slice(0, -1))}>
          <ChevronLeft /> Newer
        </a>
      )}
      {next !== undefined && (
        <a className="button" href={linkTo([...cursors, next])}>
          Older <ChevronRight />
        </a>
      )}
    </nav>
  );
}

function Nothing({ query }: { readonly query: Query }): ReactNode {
  if (query.after) return <Empty icon={InboxIcon} title="Nothing older waits" />;
  if (query.q || query.team || query.context) return <Empty icon={Search} title="No question matches" />;
  return (
    <Empty icon={InboxIcon} title={query.for === "all" ? "Nothing waits" : "Nothing waits for you"}>
      <p>When an agent asks a question or needs an approval, it appears here.</p>
    </Empty>
  );
}

interface InboxProps {
  readonly query: Query;
  /** The questions may have changed since they were counted. */
  readonly onChange: () => void;
}

function Questions({ query, onChange }: InboxProps): ReactNode {
  const [load] = useState(() => pageLoader(query));
  const page = useResource(load, INBOX_REFRESH_MS);
  const reload = (): void => {
    page.reload();
    onChange();
  };
  return (
    <Loaded resource={page} what="the inbox">
      {({ runs, next }) => (
        <>
          {runs.length === 0 && next === undefined && <Nothing query={query} />}
          {runs.map((run) => (
            <RunQuestions key={run.id} run={run} showsAll={query.for === "all"} onReplied={reload} />
          ))}
          <Pager query={query} next={next} />
        </>
      )}
    </Loaded>
  );
}

export function InboxPage({ query, onChange }: InboxProps): ReactNode {
  useEffect(onChange, []);
  return (
    <Page title="Inbox" about="Questions and approvals that wait for a person, from all runs." isNarrow>
      <Filters query={query} />
      <ContextFilter query={query} />
      <Questions key={href([], query)} query={query} onChange={onChange} />
    </Page>
  );
}
