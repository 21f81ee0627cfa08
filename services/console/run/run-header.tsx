import { GitFork, Play, Square, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { entryOf } from "../../../packages/core/index.ts";
import { usageTotal } from "../../../packages/core/state/spending.ts";
import { useMay } from "../api/caller.ts";
import { formatCompact, formatCost, formatDate, formatDuration } from "../format.ts";
import { href } from "../route.ts";
import { ContextFacts } from "../ui/context-facts.tsx";
import { StatusBadge, UndoneBadge } from "../ui/status.tsx";
import { useNow } from "../ui/use-now.ts";
import { CancelDialog, DeleteDialog, ForkDialog, ResumeDialog } from "./dialogs.tsx";
import type { ViewProps } from "./view-props.ts";

/** A live worker may have set a run aside after a fault, so one that is quiet for this long is offered Resume too. */
const QUIET_MS = 15_000;
const DIALOGS = { cancel: CancelDialog, delete: DeleteDialog, fork: ForkDialog, resume: ResumeDialog } as const;

export function RunHeader({ feed, view, isStopped }: ViewProps): ReactNode {
  const { history, state, isReplay } = view;
  const [opened, setOpened] = useState<keyof typeof DIALOGS>();
  const { id, title, team, status, startedAt, startedBy, updatedAt, undone } = entryOf(state);
  const maySteer = useMay("steer", history.state);
  const mayDelete = useMay("admin", history.state);
  const isTicking = !isReplay && !state.hasEnded && !isStopped;
  const nowMs = useNow(isTicking);
  const elapsedMs = Math.max(isTicking ? nowMs : 0, Date.parse(updatedAt)) - Date.parse(startedAt);
  const { inputTokens, outputTokens, cost } = usageTotal(state.spending);
  const forked = history.events.findLast((event) => event.type === "run.forked");
  const { phase, hasEnded } = history.state;
  const needsResume = isStopped || phase === "failed" || (phase === "running" && history.state.isDormant);
  const isQuiet = !isReplay && status === "running" && nowMs - Date.parse(updatedAt) > QUIET_MS;
  const Dialog = opened && DIALOGS[opened];
  const button = (dialog: keyof typeof DIALOGS, icon: ReactNode, label: string, isPrimary = false): ReactNode => (
    <button type="button" className={isPrimary ? "button primary" : "button"} onClick={() => setOpened(dialog)}>
      {icon} {label}
    </button>
  );
  return (
    <header className="run-header">
      <div className="run-heading">
        <div className="row">
          <h1 className="clipped">{title}</h1>
          <span role="status" aria-label="Run status">
            <StatusBadge status={status} />
          </span>
          <UndoneBadge undone={undone} />
        </div>
        <ul className="facts">
          <li className="mono">{id}</li>
          <ContextFacts context={state.context.labels} />
          <li>team {team}</li>
          {startedBy !== undefined && <li>started by {startedBy}</li>}
          <li title={`Started ${formatDate(startedAt)}`}>{formatDuration(elapsedMs)}</li>
          <li>{formatCompact(inputTokens + outputTokens)} tokens</li>
          {cost !== null && <li>{formatCost(cost)}</li>}
          {forked && (
            <li>
              <a href={href(["runs", forked.data.from], { at: String(forked.data.at) })}>
                forked from {forked.data.from} at {forked.data.at}
              </a>
            </li>
          )}
        </ul>
      </div>
      <div className="row wrap">
        {maySteer && (needsResume || isQuiet) && button("resume", <Play />, "Resume", needsResume)}
        {maySteer && button("fork", <GitFork />, isReplay ? `Fork at ${state.seq}` : "Fork")}
        {maySteer && !hasEnded && phase !== "cancelling" && button("cancel", <Square />, "Cancel")}
        {mayDelete && hasEnded && button("delete", <Trash2 />, "Delete")}
      </div>
      {Dialog && <Dialog feed={feed} view={view} onClose={() => setOpened(undefined)} />}
    </header>
  );
}
