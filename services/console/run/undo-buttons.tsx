import { Redo2, Undo2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { RunState } from "../../../packages/core/index.ts";
import { followUpsOf, undonePart } from "../../../packages/core/state/undo.ts";
import { gateway } from "../api/gateway.ts";
import { plural } from "../format.ts";
import type { RunFeed } from "../model/run-feed.ts";
import { FormDialog } from "../ui/form-dialog.tsx";

const UNDONE = {
  all: "Its changes have been undone. Redo puts back what the latest undo took out.",
  part: "Some of its changes have been undone. Redo puts back what the latest undo took out.",
} as const;

export function UndoButtons({ feed, state }: { readonly feed: RunFeed; readonly state: RunState }): ReactNode {
  const [opened, setOpened] = useState<"undo" | "redo">();
  const [said, setSaid] = useState<{ readonly text: string; readonly undos: number }>();
  const redo = opened === "redo";
  const undone = undonePart(state);
  const submit = async (field: (name: string) => string, key: string): Promise<void> => {
    const before = state.undos.length;
    const { files, notes } = await gateway().undo(state.id, { redo, last: field("last") !== "" }, key);
    const count = plural(files.length, "file");
    const done = redo ? `Put back ${count}.` : `Undid the changes to ${count}. Redo puts them back.`;
    const text = [files.length > 0 ? done : `There was nothing to ${opened}.`, ...notes].join(" ");
    // It holds until somebody undoes or redoes again.
    setSaid({ text, undos: files.length > 0 ? before + 1 : before });
    feed.catchUp();
  };
  return (
    <>
      {undone !== "all" && (
        <button type="button" className="button" onClick={() => setOpened("undo")}>
          <Undo2 /> Undo
        </button>
      )}
      {undone && (
        <button type="button" className="button" onClick={() => setOpened("redo")}>
          <Redo2 /> Redo
        </button>
      )}
      <span role="status">{said && said.undos >= state.undos.length ? said.text : undone && UNDONE[undone]}</span>
      {opened && (
        <FormDialog
          title={redo ? "Put back what the latest undo took out?" : "Undo this run's changes?"}
          action={redo ? "Redo changes" : "Undo changes"}
          onSubmit={submit}
          onClose={() => setOpened(undefined)}
        >
          <p>
            What was edited since is kept. If such an edit overlaps the run's, no file is changed. Commits stay as they
            are.
          </p>
          {!redo && followUpsOf(state).length > 1 && (
            <label className="row">
              <input type="checkbox" name="last" /> Only the latest follow-up
            </label>
          )}
        </FormDialog>
      )}
    </>
  );
}
