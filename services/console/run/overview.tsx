import { CircleAlert, Flag } from "lucide-react";
import type { ReactNode } from "react";
import { headingOf } from "../../../packages/core/debugging/describe-event.ts";
import { taskStatus } from "../../../packages/core/index.ts";
import { formatCount } from "../format.ts";
import { rowLabel } from "../model/activity.ts";
import { hasRow } from "../model/folding.ts";
import { StatusIcon } from "../ui/status.tsx";
import { Output, Verbatim } from "../ui/text.tsx";
import { Amendments } from "./amendments.tsx";
import { Assumptions } from "./brief.tsx";
import { Effects } from "./effects.tsx";
import { Findings } from "./findings.tsx";
import { openQuestionsOf, RunQuestion } from "./open-questions.tsx";
import { TaskLink } from "./task-link.tsx";
import type { ViewProps } from "./view-props.ts";

const MAX_LISTED = 12;

/** What the side panel shows while no task is chosen. */
export function Overview({ feed, view }: ViewProps): ReactNode {
  const { history, state, isReplay } = view;
  const { output, error } = state.context;
  const tasks = state.steps;
  const completed = tasks.filter((task) => taskStatus(state, task) === "completed").length;
  const notable = tasks
    .filter((task) => (task.isActive || task.state === "failed") && hasRow(task))
    .slice(0, MAX_LISTED);
  const reworks = history.milestones
    .filter((event) => event.type === "task.sent_back")
    .filter(({ seq }) => seq <= state.seq);
  return (
    <div className="side-body stack">
      {!isReplay &&
        openQuestionsOf(state).map((question) => (
          <RunQuestion key={question.id} feed={feed} state={state} question={question} />
        ))}
      {!isReplay && state.isDormant && !state.hasEnded && (
        <p className="card tinted" data-tone="busy">
          This fork does no work until you resume it.
        </p>
      )}
      {error && (
        <section className="card tinted stack tight" data-tone="bad" aria-label="Error">
          <h2 className="card-title">
            <CircleAlert /> Failed: {error.code}
          </h2>
          <Verbatim text={error.message} isCode={false} />
        </section>
      )}
      <Findings feed={feed} view={view} />
      {output !== undefined && (
        <section className="card stack tight" data-tone={error ? "plain" : "good"} aria-label="Result">
          <h2 className="card-title">
            <Flag /> Result
          </h2>
          <Output value={output} />
        </section>
      )}
      <section className="stack tight">
        <div className="row spread">
          <h2 className="label">Tasks</h2>
          <span className="muted small figures">
            {formatCount(completed)} of {formatCount(tasks.length)} completed
          </span>
        </div>
        <div className="share" data-tone="good">
          <div style={{ width: `${(100 * completed) / (tasks.length || 1)}%` }} />
        </div>
        {notable.map((task) => (
          <div key={task.id} className="row">
            <StatusIcon status={taskStatus(state, task)} />
            <TaskLink task={task.id} />
            <span className={task.kind.hasParts ? "muted fill" : "muted clipped"}>{rowLabel(state, task)}</span>
          </div>
        ))}
        <p className="muted small">Choose a task to read its conversation.</p>
      </section>
      <Effects state={state} />
      <Amendments view={view} isLabel />
      {reworks.length > 0 && (
        <section className="stack tight">
          <h2 className="label">Rework</h2>
          <ul className="card flush list">
            {reworks.slice(-MAX_LISTED).map((rework) => (
              <li key={rework.seq}>
                <div className="fill">
                  <p className="row">
                    <TaskLink task={rework.task ?? ""} />
                    <span className="muted small clipped">{headingOf(rework)}</span>
                  </p>
                  <p className="plain-text few-lines">{rework.data.feedback}</p>
                </div>
              </li>
            ))}
          </ul>
        </section>
      )}
      <section className="stack tight">
        <h2 className="label">Assumptions</h2>
        <Assumptions state={state} />
      </section>
    </div>
  );
}
