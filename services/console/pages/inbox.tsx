import { Inbox as InboxIcon } from "lucide-react";
import { type ReactNode, useCallback, useEffect } from "react";
import type { RunEntry } from "../../../schemas/types.ts";
import { loadRuns, loadSummary, replyTo } from "../api/runs.ts";
import { type Resource, useResource } from "../api/use-resource.ts";
import { formatAgo, formatCount } from "../format.ts";
import { href } from "../route.ts";
import { Page } from "../ui/page.tsx";
import { QuestionCard } from "../ui/question-card.tsx";
import { Empty, Loaded } from "../ui/states.tsx";

const MAX_RUNS_SEARCHED = 1000;
const MAX_RUNS_SHOWN = 50;

export interface Inbox {
  /** Those with open questions. */
  readonly runs: readonly RunEntry[];
  readonly isPartial: boolean;
}

export async function loadInbox(signal: AbortSignal): Promise<Inbox> {
  const { runs, next } = await loadRuns(MAX_RUNS_SEARCHED, signal);
  return { runs: runs.filter((run) => run.openQuestions > 0), isPartial: next !== undefined };
}

function RunQuestions({ run, onReplied }: { readonly run: RunEntry; readonly onReplied: () => void }): ReactNode {
  // The questions are loaded again when the run has moved on.
  const load = useCallback((signal: AbortSignal) => loadSummary(run.id, signal), [run.id, run.seq]);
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
        {({ questions }) =>
          questions.map((question) => (
            <QuestionCard
              key={question.id}
              run={run.id}
              ownership={run}
              question={question}
              asker={<a href={href(["runs", run.id], { task: question.task })}>{question.task}</a>}
              onReply={(reply) => replyTo(run.id, question.id, reply).finally(onReplied)}
            />
          ))
        }
      </Loaded>
    </section>
  );
}

export function InboxPage({ inbox }: { readonly inbox: Resource<Inbox> }): ReactNode {
  useEffect(inbox.reload, []);
  return (
    <Page title="Inbox" about="Questions and approvals that wait for a person, from all runs." isNarrow>
      <Loaded resource={inbox} what="the inbox">
        {({ runs, isPartial }) => (
          <>
            {runs.length === 0 && (
              <Empty icon={InboxIcon} title="Nothing waits for you">
                <p>When an agent asks a question or needs an approval, it appears here.</p>
              </Empty>
            )}
            {runs.slice(0, MAX_RUNS_SHOWN).map((run) => (
              <RunQuestions key={run.id} run={run} onReplied={inbox.reload} />
            ))}
            {runs.length > MAX_RUNS_SHOWN && <p className="muted">More appear as you answer these.</p>}
            {isPartial && <p className="muted">The inbox covers the newest {formatCount(MAX_RUNS_SEARCHED)} runs.</p>}
          </>
        )}
      </Loaded>
    </Page>
  );
}
