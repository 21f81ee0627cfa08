import type { ChangedFile } from "../../schemas/types.ts";
import type { RunState } from "../core/index.ts";
import type { Step } from "../workspaces/changes/history.ts";
import { changedFile } from "../workspaces/changes/patch.ts";
import type { UndoPlan } from "../workspaces/changes/undo.ts";
import { listed, readable, statIn } from "../workspaces/paths.ts";
import type { WorkspaceFiles } from "../workspaces/run-files.ts";

const COMMITS_STAY = "The run's commits stay, so the undo is an uncommitted change.";

/** What the step is about to do to each file. A moved folder stands for all that is in it. */
export function filesOf({ workspace: { folder } }: WorkspaceFiles, step: UndoPlan["step"]): ChangedFile[] {
  const { changes, modes = [], moves = [] } = step;
  const files = new Map<string, ChangedFile>();
  const add = (file: ChangedFile): unknown => files.set(file.path, file);
  for (const { path, before, after } of modes)
    if (before !== undefined && after !== undefined) add({ path: readable(path), change: "changed" });
  for (const { from, to } of moves) {
    if (!statIn(folder, from) && !files.delete(readable(from))) continue;
    if (statIn(folder, from)) add({ path: readable(from), change: "deleted" });
    add({ path: readable(to), change: "added" });
  }
  for (const change of changes) add(changedFile(change));
  return [...files.values()];
}

export function lostNotes({ workspace: { folder } }: WorkspaceFiles, steps: readonly Step[]): string[] {
  const lost = [...new Set(steps.flatMap((step) => step.lost ?? []))].filter((path) => !statIn(folder, path));
  if (lost.length === 0) return [];
  return [
    `A command removed these, which git ignores. They were not stored, and cannot be brought back: ${listed(lost)}.`,
  ];
}

/** What the person should know of an undo that is about to be written. */
export function notesOn({ id, team }: RunState, { workspace }: WorkspaceFiles, { step, steps }: UndoPlan): string[] {
  const { changes, moves = [], isRedo } = step;
  const removed = new Set(changes.flatMap(({ path, after }) => (after === null ? path : [])));
  const isTaken = (path: string): boolean =>
    statIn(workspace.folder, path)?.isDirectory() === false && !removed.has(path);
  const stuck = moves.filter(({ from, to }) => statIn(workspace.folder, from) && isTaken(to)).map(({ from }) => from);
  const notes = stuck.length > 0 ? [`These were not moved, since another file has their place: ${listed(stuck)}.`] : [];
  if (isRedo || changes.length === 0) return notes;
  const byCommand = new Set(steps.flatMap((each) => (each.isCommand ? each.changes.map(({ path }) => path) : [])));
  const doubtful = changes.flatMap(({ path, before }) => (before !== null && byCommand.has(path) ? path : []));
  if (doubtful.length > 0)
    notes.push(
      `These changed while a command ran, so anything that you saved in them just then is taken back too: ${listed(doubtful)}. It is kept, and \`artel undo ${id} --redo\` brings it back.`,
    );
  return team.commit ? [...notes, COMMITS_STAY] : notes;
}
