import { rmSync } from "node:fs";
import type { Undone } from "../../../schemas/api.ts";
import type { UndoMark } from "../../core/state/undo.ts";
import { dropDrafts } from "../isolation/write-files.ts";
import { readRecord, writeRecord } from "../records.ts";
import type { WorkspaceFiles } from "../run-files.ts";
import type { History, Step } from "./history.ts";
import { UNLOGGED } from "./old-undos.ts";
import { unwrite } from "./writing.ts";

// An undo or a redo is noted, then written to the files, and counts once its event is in the log. Whoever finds the
// note after a crash makes it a step if the event is there, and otherwise takes back what was written.

export interface BegunUndo {
  readonly command: string;
  readonly step: Omit<Step, "seq">;
  readonly answer: Undone;
}

export const noteUndo = ({ undoFile }: History, begun: BegunUndo): void => writeRecord(undoFile, begun);

/** Adds the step of an undo that has reached the log. It needs no turn on the folder. */
export function followLog(history: History, logged: UndoMark | undefined): boolean {
  const begun = logged && readRecord<BegunUndo>(history.undoFile);
  if (!logged || begun?.command !== logged.command) return false;
  if (history.read().some((line) => "command" in line && line.command === logged.command)) return true;
  history.add({ ...begun.step, seq: logged.seq });
  history.add({ command: begun.command, answer: begun.answer });
  return true;
}

/** Leaves the files and the history as the log has them. The caller has the turn on the folder. */
export async function settleUndo(files: WorkspaceFiles, logged: UndoMark | undefined): Promise<void> {
  const { history } = files;
  const unlogged = followLog(history, logged) ? undefined : readRecord<BegunUndo>(history.undoFile);
  if (unlogged) await unwrite(files, unlogged.step);
  rmSync(history.undoFile, { force: true });
}

/** The first releases noted nothing by which to tell that an undo or a redo of theirs was killed. */
export function dropOldDrafts({ workspace }: WorkspaceFiles, steps: readonly Step[]): void {
  for (const { seq, changes } of steps) if (seq === UNLOGGED) dropDrafts(workspace.folder, changes);
}

/** For a run that is deleted, and has no log to go by. The files stay as they are, but for the drafts among them. */
export function dropUndo({ undoFile }: History, folder: string): void {
  dropDrafts(folder, readRecord<BegunUndo>(undoFile)?.step.changes ?? []);
  rmSync(undoFile, { force: true });
}
