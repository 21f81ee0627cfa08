import { type Change, reversed } from "../git/entries.ts";
import type { Line, Step } from "./history.ts";

/** How the first releases noted that an undo was about to write, and that all of it was back. Neither had an event. */
export type OldUndo = { readonly undoes: readonly Change[] } | { readonly isRedone: true };

/** The seq of an old undo that no step follows: later than any event. */
export const UNLOGGED: number = Number.MAX_SAFE_INTEGER;

const joined = (first: readonly Change[], second: readonly Change[]): Change[] => [
  ...new Map([...first, ...second].map((change) => [change.path, change])).values(),
];

/** The steps among the lines. An old undo or redo counts from the step that came after it. */
export function stepsIn(lines: readonly Line[]): Step[] {
  const steps: Step[] = [];
  const logged = new Set<number>();
  let old: Step[] = [];
  let undone: readonly Change[] = [];
  for (const line of lines) {
    const isOpen = old.at(-1)?.undoesFrom !== undefined;
    if ("undoes" in line) {
      // An undo that was cut short was finished by the next.
      undone = joined(isOpen ? (old.pop()?.changes ?? []) : [], line.undoes);
      old.push({ task: "", seq: UNLOGGED, undoesFrom: 0, changes: undone });
    } else if ("isRedone" in line) {
      old.push({ task: "", seq: UNLOGGED, isRedo: true, changes: undone.map(reversed) });
    } else if ("task" in line && !(line.task === "" && logged.has(line.seq))) {
      // Two processes may both find that an undo has reached the log, and add its step.
      if (line.task === "") logged.add(line.seq);
      const begun = isOpen && line.undoesFrom !== undefined ? old.pop() : undefined;
      for (const step of old) steps.push({ ...step, seq: line.seq });
      steps.push(begun ? { ...line, changes: joined(begun.changes, line.changes) } : line);
      old = [];
    }
  }
  return steps.concat(old);
}
