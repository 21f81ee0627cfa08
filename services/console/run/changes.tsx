import { FileDiff } from "lucide-react";
import { lazy, type ReactNode, Suspense, useCallback } from "react";
import type { Task } from "../../../packages/core/state/task.ts";
import { lineOf } from "../../../packages/core/state/under-review.ts";
import { undonePart } from "../../../packages/core/state/undo.ts";
import { useMay } from "../api/caller.ts";
import { gateway } from "../api/gateway.ts";
import { useResource } from "../api/use-resource.ts";
import { plural } from "../format.ts";
import type { RunView } from "../model/run-feed.ts";
import { isWithin } from "../model/scope.ts";
import { amendQuery } from "../route.ts";
import { Empty, Loading, Problem } from "../ui/states.tsx";
import { UndoButtons } from "./undo-buttons.tsx";
import type { ViewProps } from "./view-props.ts";

/** It brings the diff viewer and its grammars, which no other page needs. */
const ChangedFiles = lazy(async () => ({ default: (await import("./changed-files.tsx")).ChangedFiles }));

/** The server makes each patch anew, so it is asked once the slider has stood still for this long. */
const SETTLE_MS = 150;
/** A change counts from the end of the call or merge that made it. */
const ENDINGS: ReadonlySet<string> = new Set([
  "workspace.changed",
  "tool.completed",
  "tool.in_doubt",
  "task.completed",
  "task.failed",
  "task.sent_back",
  "task.invalidated",
  "task.cancelled",
  "run.undone",
  "run.redone",
]);

function TaskChoice({
  view: { history, state, within },
  step,
}: {
  view: RunView;
  step: string | undefined;
}): ReactNode {
  const writers = history.events
    .flatMap(({ type, seq, task }) => (type === "workspace.changed" && seq <= state.seq && task) || [])
    .filter((task) => isWithin(within, state.tasks.get(task)));
  const chosen = step === within ? undefined : step;
  const tasks = new Set(chosen === undefined ? writers : [...writers, chosen]);
  if (tasks.size === 0) return null;
  return (
    <select
      aria-label="Whose changes"
      value={chosen ?? ""}
      onChange={({ target }) => amendQuery({ task: target.value || undefined })}
    >
      <option value="">The whole run</option>
      {[...tasks].map((task) => (
        <option key={task}>{task}</option>
      ))}
    </select>
  );
}

/** What the run, or the selected task, had changed by the event that the slider is on. */
export function Changes({ feed, view, selected }: ViewProps): ReactNode {
  const { history, state, isReplay, within } = view;
  const { id, hasEnded, tasks } = state;
  const maySteer = useMay("steer", history.state);
  const step = selected !== undefined && tasks.has(selected) ? selected : within;
  const at = isReplay
    ? (history.events.findLast(({ seq, type }) => seq <= state.seq && ENDINGS.has(type))?.seq ?? 1)
    : undefined;
  const version = isReplay
    ? at
    : hasEnded
      ? state.seq
      : history.events.findLastIndex(({ type }) => type === "workspace.changed");
  // A new version is what loads them again.
  const load = useCallback(
    async (signal: AbortSignal) => {
      if (at !== undefined) await new Promise((resolve) => setTimeout(resolve, SETTLE_MS));
      const asked = { step, at };
      return { ...(await gateway(signal).review(id, asked)), asked };
    },
    [id, step, at, version],
  );
  const { value, error } = useResource(load);
  if (!value) return error ? <Problem text={error} /> : <Loading what="the changes" />;
  const { files, notes, asked } = value;
  // A run that is undone has no changes left, and can still be redone.
  const hasWritten = files.length > 0 || history.events.some(({ type }) => type === "workspace.changed");
  const who = asked.step ?? "The run";
  const when = asked.at === undefined ? "" : " up to this event";
  const isAsked = (task: Task | undefined): boolean =>
    asked.step === undefined || (task !== undefined && lineOf(task).some((each) => each.id === asked.step));
  const hasMadeChanges = history.events.some(
    ({ type, seq, task = "" }) => type === "workspace.changed" && seq <= state.seq && isAsked(tasks.get(task)),
  );
  const whyNone =
    hasMadeChanges && undonePart(state)
      ? `${who}'s changes were undone.`
      : `${who} has no recorded change to a file${when}.`;
  return (
    <div className="sheet wide changes" aria-busy={asked.step !== step || asked.at !== at}>
      <Problem text={error} />
      <div className="row wrap">
        <TaskChoice view={view} step={step} />
        {maySteer && hasEnded && !isReplay && step === undefined && hasWritten && (
          <UndoButtons feed={feed} state={state} />
        )}
      </div>
      {notes.map((text) => (
        <p key={text} className="problem plain-text" data-tone="warn">
          {text}
        </p>
      ))}
      {files.length === 0 ? (
        <Empty icon={FileDiff} title="No changes">
          <p>{whyNone}</p>
        </Empty>
      ) : (
        <Suspense fallback={<Loading what="the changes" />}>
          <ChangedFiles
            title={`${who} changed ${plural(files.length, "file")}${when}`}
            run={id}
            asked={asked}
            files={files}
          />
        </Suspense>
      )}
    </div>
  );
}
