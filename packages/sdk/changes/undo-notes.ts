import type { ChangedFile } from "../../../schemas/types.ts";
import type { RunState } from "../../core/index.ts";
import type { Step } from "../../workspaces/changes/history.ts";
import { changedFile } from "../../workspaces/changes/patch.ts";
import type { UndoPlan } from "../../workspaces/changes/undo.ts";
import { isAtOrUnder, listed, readable, statIn, type TreePath } from "../../workspaces/paths.ts";
import type { WorkspaceFiles } from "../../workspaces/run-files.ts";

const COMMITS_STAY = "The run's commits stay, so the undo is an uncommitted change.";

/** What the step is about to do to each file. A moved folder stands for all that is in it. */
export function filesOf({ workspace: { folder } }: WorkspaceFiles, step: UndoPlan["step"]): ChangedFile[] {
  const { changes, modes = [], moves = [] } = step;
  const files = new Map<string, ChangedFile>();
  const add = (file: ChangedFile): unknown => files.set(file.path, file);
  for (const { path, before, after } of modes)
    if (before !== undefined && after !== undefined) add({ path: readable(path), change: "changed" });
  for (const { from, to } of moves) {
    // A file that is moved on at once was never there for the person.
    files.delete(readable(from));
    if (statIn(folder, from)) add({ path: readable(from), change: "deleted" });
    add({ path: readable(to), change: "added" });
  }
  const passed = moves.map(({ from, to }) => (step.isRedo ? to : from));
  for (const change of changes)
    if (statIn(folder, change.path) || !passed.some((place) => isAtOrUnder(place, change.path)))
      add(changedFile(change));
  for (const { to } of moves) if (statIn(folder, to)?.isFile()) add({ path: readable(to), change: "changed" });
  return [...files.values()];
}

const naming = (text: string, paths: readonly TreePath[]): string[] =>
  paths.length > 0 ? [`${text}: ${listed([...new Set(paths)])}.`] : [];

/** Names the files of these steps that were never stored, and that an undo so cannot put where they were. */
export function unstoredNotes({ workspace: { folder } }: WorkspaceFiles, steps: readonly Step[]): string[] {
  const lost = [...new Set(steps.flatMap((step) => step.lost ?? []))].filter((path) => !statIn(folder, path));
  const kept = steps
    .flatMap(({ brought = [], moves = [] }) => brought.filter((path) => !moves.some(({ to }) => isAtOrUnder(to, path))))
    .filter((path) => statIn(folder, path));
  const overwritten = steps.flatMap((step) => step.overwritten ?? []);
  return [
    ...naming("A command removed these, which were never stored, so they cannot be brought back", lost),
    ...naming("A command wrote over these, which git ignores, so what they held cannot be brought back", overwritten),
    ...naming("These stay, since they may hold what the run did not write, and there may be no other copy", kept),
  ];
}

/** What the person should know of an undo that is about to be written. */
export function notesOn({ team }: RunState, { step, steps, stuck }: UndoPlan): string[] {
  const { changes, isRedo } = step;
  const sources = listed(stuck.map(({ from }) => from));
  const places = listed(stuck.map(({ to }) => to));
  const notes =
    stuck.length > 0
      ? [`These were not moved, since another file has their place: ${sources}. They belong at: ${places}.`]
      : [];
  if (isRedo || changes.length === 0) return notes;
  const byCommand = new Set(steps.flatMap((each) => (each.isCommand ? each.changes.map(({ path }) => path) : [])));
  const doubtful = changes.flatMap(({ path, before }) => (before !== null && byCommand.has(path) ? path : []));
  if (doubtful.length > 0)
    notes.push(
      `These changed while a command ran, so anything that you saved in them just then is taken back too: ${listed(doubtful)}. It is kept, and a redo brings it back.`,
    );
  return team.commit ? [...notes, COMMITS_STAY] : notes;
}
