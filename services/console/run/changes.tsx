import { FileDiff, Redo2, Undo2 } from "lucide-react";
import { type ReactNode, useCallback, useState } from "react";
import { useMay } from "../api/caller.ts";
import { loadChangeList } from "../api/changes.ts";
import { undoRun } from "../api/runs.ts";
import { useResource } from "../api/use-resource.ts";
import { plural } from "../format.ts";
import type { RunView } from "../model/run-feed.ts";
import { amendQuery } from "../route.ts";
import { FormDialog } from "../ui/form-dialog.tsx";
import { Empty, Loading, Problem } from "../ui/states.tsx";
import { ChangedFiles } from "./changed-files.tsx";
import type { ViewProps } from "./view-props.ts";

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
]);

function UndoButtons({ run }: { readonly run: string }): ReactNode {
  const [opened, setOpened] = useState<"undo" | "redo">();
  const [said, setSaid] = useState<string>();
  const redo = opened === "redo";
  const submit = async (_: unknown, key: string): Promise<void> => {
    const { files, notes } = await undoRun(run, { redo }, key);
    const count = plural(files.length, "file");
    const done = redo ? `Put back ${count}.` : `Undid the changes to ${count}. Redo puts them back.`;
    setSaid([files.length > 0 ? done : `There was nothing to ${opened}.`, ...notes].join(" "));
  };
  return (
    <>
      <button type="button" className="button" onClick={() => setOpened("undo")}>
        <Undo2 /> Undo
      </button>
      <button type="button" className="button" onClick={() => setOpened("redo")}>
        <Redo2 /> Redo
      </button>
      <span role="status">{said}</span>
      {opened && (
        <FormDialog
          title={redo ? "Put this run's changes back?" : "Undo this run's changes?"}
          action={redo ? "Redo changes" : "Undo changes"}
          onSubmit={submit}
          onClose={() => setOpened(undefined)}
        >
          <p>
            What was edited since is kept. If such an edit overlaps the run's, no file is changed. Commits stay as they
            are.
          </p>
        </FormDialog>
      )}
    </>
  );
}

function TaskChoice({ view: { history, state }, step }: { view: RunView; step: string | undefined }): ReactNode {
  const writers = history.events.flatMap(
    ({ type, seq, task }) => (type === "workspace.changed" && seq <= state.seq && task) || [],
  );
  const tasks = new Set(step === undefined ? writers : [...writers, step]);
  if (tasks.size === 0) return null;
  return (
    <select
      aria-label="Whose changes"
      value={step ?? ""}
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
export function Changes({ view, selected }: ViewProps): ReactNode {
  const { history, state, isReplay } = view;
  const { id, hasEnded, tasks } = state;
  const maySteer = useMay("steer", history.state);
  const step = selected !== undefined && tasks.has(selected) ? selected : undefined;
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
      return { ...(await loadChangeList(id, asked, signal)), asked };
    },
    [id, step, at, version],
  );
  const { value, error } = useResource(load);
  if (!value) return error ? <Problem text={error} /> : <Loading what="the changes" />;
  const { files, notes, asked } = value;
  const who = asked.step ?? "The run";
  const when = asked.at === undefined ? "" : " up to this event";
  return (
    <div className="sheet stack" aria-busy={asked.step !== step || asked.at !== at}>
      <Problem text={error} />
      <div className="row wrap">
        <TaskChoice view={view} step={step} />
        {maySteer && hasEnded && !isReplay && step === undefined && files.length > 0 && <UndoButtons run={id} />}
      </div>
      {notes.map((text) => (
        <p key={text} className="problem plain-text" data-tone="warn">
          {text}
        </p>
      ))}
      {files.length === 0 ? (
        <Empty icon={FileDiff} title="No changes">
          <p>{`${who} has no recorded change to a file${when}.`}</p>
        </Empty>
      ) : (
        <section className="stack tight">
          <h2 className="plain-text">{`${who} changed ${plural(files.length, "file")}${when}`}</h2>
          <ChangedFiles run={id} asked={asked} files={files} />
        </section>
      )}
    </div>
  );
}
