import type { ReactNode } from "react";
import { childRunId, idWithin } from "../../../packages/core/projections/child-runs.ts";
import { childRunStatus } from "../../../packages/core/projections/status.ts";
import { usageTotal } from "../../../packages/core/state/spending.ts";
import { formatCompact, formatCost, plural } from "../format.ts";
import { href } from "../route.ts";
import { ContextFacts } from "../ui/context-facts.tsx";
import { StatusBadge, StatusIcon } from "../ui/status.tsx";
import { TaskLink } from "./task-link.tsx";
import type { ViewProps } from "./view-props.ts";

const MAX_LISTED = 12;

type Props = Pick<ViewProps, "view">;

/** Those of this run's own steps. Each has its own in turn. */
export function ChildRuns({ view: { state, within } }: Props): ReactNode {
  const steps = state.teamSteps.filter(({ teamStep }) => teamStep?.id === within);
  if (steps.length === 0) return null;
  return (
    <section className="stack tight" aria-label="Child runs">
      <h2 className="label">Child runs</h2>
      {steps.slice(0, MAX_LISTED).map((step) => {
        const id = childRunId(state, step) ?? state.id;
        return (
          <div key={id} className="row">
            <StatusIcon status={childRunStatus(state, step)} />
            <a className="clipped" href={href(["runs", id])}>
              {id}
            </a>
            <span className="muted">for</span>
            <TaskLink task={step.id} />
          </div>
        );
      })}
      {steps.length > MAX_LISTED && (
        <p className="muted small">And {plural(steps.length - MAX_LISTED, "more run")}, each linked from its step.</p>
      )}
    </section>
  );
}

/** It has no buttons, since a child run is cancelled, forked and deleted with its parent. */
export function ChildRunHeader({ view: { history, state, within = "" } }: Props): ReactNode {
  const step = history.state.tasks.get(within);
  if (!step) return null;
  const then = state.teamSteps.find(({ id }) => id === within);
  const parent = (step.teamStep && childRunId(history.state, step.teamStep)) ?? state.id;
  const team = history.state.teamUnder(step).name;
  const usage = then && usageTotal(then.spending);
  return (
    <header className="run-header">
      <div className="run-heading">
        <div className="row">
          <h1 className="clipped">{step.step.task ?? team}</h1>
          <span role="status" aria-label="Run status">
            <StatusBadge status={then ? childRunStatus(state, then) : "pending"} />
          </span>
        </div>
        <ul className="facts">
          <li className="mono">{childRunId(history.state, step)}</li>
          <ContextFacts context={state.context.labels} />
          <li>team {team}</li>
          {usage && <li>{formatCompact(usage.inputTokens + usage.outputTokens)} tokens</li>}
          {usage && usage.cost !== null && <li>{formatCost(usage.cost)}</li>}
          <li>
            <a href={href(["runs", parent], { task: step.id })}>
              step {idWithin(step)} of {parent}
            </a>
          </li>
        </ul>
      </div>
    </header>
  );
}
