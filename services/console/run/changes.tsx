import { FileDiff, Redo2, Undo2 } from "lucide-react";
import { type ReactNode, useCallback, useMemo, useState } from "react";
import { sliceWhole } from "../../../packages/core/text.ts";
import type { Changes as RunChanges } from "../../../schemas/api.ts";
import { useMay } from "../api/caller.ts";
import { loadChanges, undoRun } from "../api/runs.ts";
import { useResource } from "../api/use-resource.ts";
import { formatCount, plural } from "../format.ts";
import { FormDialog } from "../ui/form-dialog.tsx";
import { QuestionText } from "../ui/question-card.tsx";
import { Empty, Loading, Problem } from "../ui/states.tsx";
import type { ViewProps } from "./view-props.ts";

const FIRST_CHARS = 100_000;

function readable(patch: RunChanges["patch"]): string {
  const text =
    typeof patch === "string"
      ? patch
      : new TextDecoder().decode(Uint8Array.from(atob(patch.base64), (char) => char.charCodeAt(0)));
  return text.replace(/^GIT binary patch\n(?:(?!diff --git ).*\n)*/gm, "Binary files differ\n");
}

function Patch({ patch }: Pick<RunChanges, "patch">): ReactNode {
  const text = useMemo(() => readable(patch), [patch]);
  const [shownChars, setShownChars] = useState(FIRST_CHARS);
  return (
    <>
      <QuestionText text={sliceWhole(text, 0, shownChars).replace(/\n$/, "")} />
      {text.length > shownChars && (
        <button type="button" className="button small" onClick={() => setShownChars(shownChars * 4)}>
          Show more ({formatCount(text.length - shownChars)} characters left)
        </button>
      )}
    </>
  );
}

function UndoButtons({ run }: { readonly run: string }): ReactNode {
  const [opened, setOpened] = useState<"undo" | "redo">();
  const [said, setSaid] = useState<string>();
  const redo = opened === "redo";
  const submit = async (): Promise<void> => {
    const { files, notes } = await undoRun(run, { redo });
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

/** What the run, or the selected task, has changed by now. It does not follow the slider. */
export function Changes({ view: { history }, selected }: ViewProps): ReactNode {
  const { id, hasEnded, tasks } = history.state;
  const maySteer = useMay("steer", history.state);
  const step = selected !== undefined && tasks.has(selected) ? selected : undefined;
  const version = hasEnded
    ? history.events.length
    : history.events.findLastIndex(({ type }) => type === "workspace.changed");
  // A new version is what loads them again.
  const { value, error } = useResource(useCallback((signal) => loadChanges(id, step, signal), [id, step, version]));
  if (!value) return error ? <Problem text={error} /> : <Loading what="the changes" />;
  const { files, patch, notes } = value;
  const who = step === undefined ? "The run" : step;
  return (
    <div className="sheet stack">
      <Problem text={error} />
      {notes.map((text) => (
        <p key={text} className="problem" data-tone="warn">
          {text}
        </p>
      ))}
      {files.length === 0 ? (
        <Empty icon={FileDiff} title="No changes">
          <p>{who} has no recorded change to a file.</p>
        </Empty>
      ) : (
        <>
          <div className="row wrap">
            <h2>{`${who} changed ${plural(files.length, "file")}`}</h2>
            {maySteer && hasEnded && step === undefined && <UndoButtons run={id} />}
          </div>
          <Patch patch={patch} />
        </>
      )}
    </div>
  );
}
