import { Inbox as InboxIcon } from "lucide-react";
import { type ReactNode, useCallback, useEffect, useState } from "react";
import type { RunEntry, Summary } from "../../../schemas/types.ts";
import { gateway, loadRuns } from "../api/gateway.ts";
import { type Resource, useResource } from "../api/use-resource.ts";
import { formatAgo, formatCount } from "../format.ts";
import { href } from "../route.ts";
import { Page } from "../ui/page.tsx";
import { QuestionCard } from "../ui/question-card.tsx";
import { Empty, Loaded } from "../ui/states.tsx";

const MAX_RUNS = 1000;
const MAX_RUNS_SHOWN = 50;

export interface Inbox {
  /** Those with open questions. */
  readonly runs: readonly RunEntry[];
  readonly isPartial: boolean;
}

export async function loadInbox(signal: AbortSignal): Promise<Inbox> {
  const { runs, next } = await loadRuns({ asks: true }, MAX_RUNS, signal);
  // The index knows nothing of a reply that still waits for a worker.
  return { runs: runs.filter((run) => run.openQuestions > 0), isPartial: next !== undefined };
}

type Asked = Summary["questions"][number] & { readonly isToolStep: boolean };

/** A summary gives a child team's questions to its step. The child's own says which of its tasks asks. */
async function loadQuestions(run: string, signal: AbortSignal): Promise<Asked[]> {
  const { questions, tasks } = await gateway(signal).summary(run);
  const found: Asked[] = [];
  for (const asker of new Set(questions.map(({ task }) => task))) {
    const task = tasks.find(({ id }) => id === asker);
    if (task?.run) {
      const inner = await loadQuestions(task.run, signal);
      found.push(...inner.map((question) => ({ ...question, task: `${asker}.${question.task}` })));
    } else {
      // The call of any other tool is its compensation.
      const isOwn = (tool = task?.tool): boolean => tool !== undefined && tool === task?.tool;
      const own = questions.filter((question) => question.task === asker);
      found.push(...own.map((question) => ({ ...question, isToolStep: isOwn(question.tool) })));
    }
  }
  return found;
}

/** A run that begins to ask goes to the end, so that it does not push aside the card that is being read. */
function useInOrderOfArrival(runs: readonly RunEntry[]): RunEntry[] {
  const [places] = useState(() => new Map<string, number>());
  for (const { id } of runs) if (!places.has(id)) places.set(id, places.size);
  return runs.toSorted((a, b) => (places.get(a.id) ?? 0) - (places.get(b.id) ?? 0));
}

function RunQuestions({ run, onReplied }: { readonly run: RunEntry; readonly onReplied: () => void }): ReactNode {
  // The questions are loaded again when the run has moved on.
  const load = useCallback((signal: AbortSignal) => loadQuestions(run.id, signal), [run.id, run.seq]);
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
          questions.map((question) => (
            <QuestionCard
              key={question.id}
              run={run.id}
              ownership={run}
              question={question}
              asker={<a href={href(["runs", run.id], { task: question.task })}>{question.task}</a>}
              isToolStep={question.isToolStep}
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
            {isPartial && <p className="muted">The inbox covers the newest {formatCount(MAX_RUNS)} runs that ask.</p>}
          </>
        )}
      </Loaded>
    </Page>
  );
}
