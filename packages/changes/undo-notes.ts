import type { ChangedFile } from "../../schemas/types.ts";
import type { RunState } from "../core/index.ts";
import type { Step } from "../workspaces/changes/history.ts";
import { changedFile } from "../workspaces/changes/patch.ts";
import type { UndoPlan } from "../workspaces/changes/undo.ts";
import { isAtOrUnder, listed, readable, statIn } from "../workspaces/paths.ts";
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
    // A file that is moved on at once was never there for the person.
    if (!files.delete(readable(from)) || statIn(folder, from)) add({ path: readable(from), change: "deleted" });
    add({ path: readable(to), change: "added" });
  }
  for (const change of changes) add(changedFile(change));
  return [...files.values()];
}

/** Names the files of these steps that were never stored, and that an undo so cannot put where they were. */
export function unstoredNotes({ workspace: { folder } }: WorkspaceFiles, steps: readonly Step[]): string[] {
  const lost = [...new Set(steps.flatMap((step) => step.lost ?? []))].filter((path) => !statIn(folder, path));
  const kept = steps
    .flatMap(({ brought = [], moves = [] }) => brought.filter((path) => !moves.some(({ to }) => isAtOrUnder(to, path))))
    .filter((path) => statIn(folder, path));
  return [
    ...(lost.length > 0
      ? [`A command removed these, which git ignores, so they cannot be brought back: ${listed(lost)}.`]
      : []),
    ...(kept.length > 0
      ? [`A command moved these in from elsewhere, and they stay, since there may be no other copy: ${listed(kept)}.`]
      : []),
  ];
}

/** What the person should know of an undo that is about to be written. */
export function notesOn({ id, team }: RunState, { step, steps, stuck }: UndoPlan): string[] {
  const { changes, isRedo } = step;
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
