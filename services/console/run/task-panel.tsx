import { Undo2, X } from "lucide-react";
import { type ReactNode, useState } from "react";
import { type Task, taskStatus } from "../../../packages/core/index.ts";
import { childRunId } from "../../../packages/core/projections/child-runs.ts";
import { canGoBack } from "../../../packages/core/run/commands/rework.ts";
import { usageTotal } from "../../../packages/core/state/spending.ts";
import { mayReplyTo } from "../../../schemas/rights.ts";
import { ownershipOf, useCaller, useMay } from "../api/caller.ts";
import { formatCompact, formatCost, plural } from "../format.ts";
import { modelsOf } from "../model/models.ts";
import { href } from "../route.ts";
import { StatusBadge } from "../ui/status.tsx";
import { Conversation } from "./conversation.tsx";
import { ReworkDialog } from "./dialogs.tsx";
import { openQuestionsOf } from "./open-questions.tsx";
import { selectTask, TaskLink } from "./task-link.tsx";
import type { ViewProps } from "./view-props.ts";
import { Why } from "./why.tsx";

export function TaskPanel({ task, ...props }: ViewProps & { readonly task: Task }): ReactNode {
  const { feed, view } = props;
  const { state, isReplay } = view;
  const maySteer = useMay("steer", view.history.state);
  const [isReworking, setReworking] = useState(false);
  const { inputTokens, outputTokens, cost } = usageTotal(task.spending);
  const [isExplaining, setExplaining] = useState(false);
  const child = childRunId(state, task);
  const { attempts } = task.context;
  const othersQuestions = openQuestionsOf(view).filter((question) => question.task !== task);
  const caller = useCaller();
  const own = othersQuestions.filter((question) => mayReplyTo(caller, ownershipOf(state), question));
  return (
    <>
      <header className="side-header">
        <div className="row">
          <h2 className="clipped">{task.kind.title(task)}</h2>
          <StatusBadge status={taskStatus(state, task)} />
          <span className="fill" />
          <button
            type="button"
            className="button small"
            aria-pressed={isExplaining}
            onClick={() => setExplaining(!isExplaining)}
          >
            Why?
          </button>
          {maySteer && !isReplay && !state.isEnding && canGoBack(task) && (
            <button type="button" className="button small" onClick={() => setReworking(true)}>
              <Undo2 /> Send back
            </button>
          )}
          <button type="button" className="button icon" aria-label="Close task" onClick={() => selectTask(undefined)}>
            <X />
          </button>
        </div>
        <ul className="facts">
          <li>{task.kind.doer(task.step)}</li>
          {state.roleOf(task) && <li>{modelsOf(view, [task]) || state.roleOf(task)?.model}</li>}
          {attempts > 1 && <li>{plural(attempts, "attempt")}</li>}
          {inputTokens > 0 && <li>{formatCompact(inputTokens + outputTokens)} tokens</li>}
          {cost !== null && <li>{formatCost(cost)}</li>}
          {task.parent && (
            <li>
              {task.step.item ? "an item of" : "for"} <TaskLink task={task.parent.id} />
            </li>
          )}
          {task.takesBack && (
            <li>
              for <TaskLink task={task.takesBack.task.id} />
            </li>
          )}
          {child && (
            <li>
              <a href={href(["runs", child])}>child run {child}</a>
            </li>
          )}
        </ul>
      </header>
      {othersQuestions.length > 0 && (
        <button type="button" className="side-notice" data-tone="ask" onClick={() => selectTask(undefined)}>
          Waiting for {own.length > 0 ? "you" : "someone else"}:{" "}
          {plural(own.length || othersQuestions.length, "question")}
        </button>
      )}
      {isExplaining ? <Why {...props} task={task.id} /> : <Conversation {...props} task={task} />}
      {isReworking && <ReworkDialog feed={feed} view={view} task={task} onClose={() => setReworking(false)} />}
    </>
  );
}
