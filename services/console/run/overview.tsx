import { CircleAlert, Flag } from "lucide-react";
import type { ReactNode } from "react";
import { headingOf } from "../../../packages/core/debugging/describe-event.ts";
import { taskStatus } from "../../../packages/core/index.ts";
import { childRunStatus } from "../../../packages/core/projections/status.ts";
import { undonePart } from "../../../packages/core/state/undo.ts";
import type { Summary } from "../../../schemas/types.ts";
import { formatCount } from "../format.ts";
import { rowLabel, stepWaitOf } from "../model/activity.ts";
import { hasRow } from "../model/folding.ts";
import type { RunView } from "../model/run-feed.ts";
import { isWithin, stepsWithin, tasksWithin } from "../model/scope.ts";
import { StatusIcon } from "../ui/status.tsx";
import { Output, Verbatim } from "../ui/text.tsx";
import { Amendments } from "./amendments.tsx";
import { Assumptions } from "./brief.tsx";
import { ChildRuns } from "./child-runs.tsx";
import { Effects } from "./effects.tsx";
import { Findings } from "./findings.tsx";
import { Messages } from "./messages.tsx";
import { openQuestionsOf, RunQuestion } from "./open-questions.tsx";
import { TaskLink } from "./task-link.tsx";
import type { ViewProps } from "./view-props.ts";
import { Waits } from "./waits.tsx";

const MAX_LISTED = 12;
const UNDONE = {
  all: "This run has been undone, so its changes are no longer in the files.",
  part: "Part of this run has been undone, so some of its changes are no longer in the files.",
} as const;

function outcomeOf({ state, within }: RunView): Pick<Summary, "output" | "error"> {
  if (within === undefined) return state.context;
  const step = state.tasks.get(within);
  const hasFailed = step && childRunStatus(state, step) === "failed";
  return { output: step?.result?.output, error: hasFailed ? (step.context.error ?? state.context.error) : undefined };
}

/** What the side panel shows while no task is chosen. */
export function Overview({ feed, view, isStopped }: ViewProps): ReactNode {
  const { history, state, isReplay, within } = view;
  const { output, error } = outcomeOf(view);
  const undone = undonePart(state);
  const tasks = stepsWithin(state, within);
  const completed = tasks.filter((task) => taskStatus(state, task) === "completed").length;
  const notable = tasksWithin(state, within)
    .filter((task) => (task.isActive || task.state === "failed") && !stepWaitOf(state, task))
    .filter((task) => task.takesBack || (task.plan && hasRow(task, within)))
    .slice(0, MAX_LISTED);
  const reworks = history.milestones
    .filter((event) => event.type === "task.sent_back")
    .filter(({ seq, task = "" }) => seq <= state.seq && isWithin(within, state.tasks.get(task)));
  return (
    <div className="side-body stack">
      {openQuestionsOf(view).map((question) => (
        <RunQuestion key={question.id} feed={feed} state={state} question={question} />
      ))}
      {!isReplay && state.isDormant && !state.hasEnded && (
        <p className="card tinted" data-tone="busy">
          This fork does no work until you resume it.
        </p>
      )}
      {!isReplay && isStopped && !state.isDormant && (
        <p className="card tinted" data-tone="warn">
          No process works on this run. It goes on from here once it is resumed.
        </p>
      )}
      {undone && (
        <p className="card tinted" data-tone="warn">
          {UNDONE[undone]}
        </p>
      )}
      {state.isEnding && state.compensation?.isActive && (
        <p className="card tinted" data-tone="warn">
          The run {state.phase === "failing" ? "fails" : "is cancelled"} once its calls have been taken back, newest
          first.
        </p>
      )}
      <Waits view={view} />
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
        <section className="card stack tight" data-tone={error || undone ? "plain" : "good"} aria-label="Result">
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
            <TaskLink task={task.id}>{task.kind.title(task)}</TaskLink>
            <span className={task.kind.hasParts ? "muted fill" : "muted clipped"}>
              {rowLabel(state, task, isStopped && !isReplay)}
            </span>
          </div>
        ))}
        <p className="muted small">Choose a task to read its conversation.</p>
      </section>
      <Messages view={view} />
      <ChildRuns view={view} />
      <Effects view={view} />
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
        <Assumptions view={view} />
      </section>
    </div>
  );
}
