import { Inbox as InboxIcon } from "lucide-react";
import { type ReactNode, useCallback, useEffect, useState } from "react";
import type { RunEntry } from "../../../schemas/types.ts";
import { gateway, loadRuns } from "../api/gateway.ts";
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
  // A run asks while it goes on with other tasks, too.
  const running = await loadRuns({ status: "running" }, MAX_RUNS_SEARCHED, signal);
  const waiting = await loadRuns({ status: "waiting" }, MAX_RUNS_SEARCHED, signal);
  const runs = new Map([...running.runs, ...waiting.runs].map((run) => [run.id, run]));
  return {
    runs: [...runs.values()]
      .filter((run) => run.openQuestions > 0)
      .sort((a, b) => b.startedAt.localeCompare(a.startedAt)),
    isPartial: (running.next ?? waiting.next) !== undefined,
  };
}

/** A run that begins to ask goes to the end, so that it does not push aside the card that is being read. */
function useInOrderOfArrival(runs: readonly RunEntry[]): RunEntry[] {
  const [places] = useState(() => new Map<string, number>());
  for (const { id } of runs) if (!places.has(id)) places.set(id, places.size);
  return runs.toSorted((a, b) => (places.get(a.id) ?? 0) - (places.get(b.id) ?? 0));
}

function RunQuestions({ run, onReplied }: { readonly run: RunEntry; readonly onReplied: () => void }): ReactNode {
  // The questions are loaded again when the run has moved on.
  const load = useCallback((signal: AbortSignal) => gateway(signal).summary(run.id), [run.id, run.seq]);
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
        {({ questions, tasks }) =>
          questions.map((question) => (
            <QuestionCard
              key={question.id}
              run={run.id}
              ownership={run}
              question={question}
              asker={<a href={href(["runs", run.id], { task: question.task })}>{question.task}</a>}
              isToolStep={tasks.some(({ id, tool }) => id === question.task && tool !== undefined)}
              onReply={(reply, key) => gateway().reply(run.id, question.id, reply, key).finally(onReplied)}
            />
          ))
        }
      </Loaded>
    </section>
  );
}

export function InboxPage({ inbox }: { readonly inbox: Resource<Inbox> }): ReactNode {
  useEffect(inbox.reload, []);
  const runs = useInOrderOfArrival(inbox.value?.runs ?? []);
  return (
    <Page title="Inbox" about="Questions and approvals that wait for a person, from all runs." isNarrow>
      <Loaded resource={inbox} what="the inbox">
        {({ isPartial }) => (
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
            {isPartial && (
              <p className="muted">
                The inbox covers the newest {formatCount(MAX_RUNS_SEARCHED)} runs that wait, and as many that are
                running.
              </p>
            )}
          </>
        )}
      </Loaded>
    </Page>
  );
}
