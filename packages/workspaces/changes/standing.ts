import type { Change } from "../git/entries.ts";
import type { Step } from "./history.ts";

/** An undo that has not been redone, with the steps that it took back. */
export interface OpenUndo {
  readonly undo: Step;
  readonly takenBack: readonly Step[];
}

export interface Standing {
  /** The tasks' steps whose work is in the files, in the order in which it got there. */
  readonly steps: readonly Step[];
  /** The latest last. */
  readonly undone: readonly OpenUndo[];
}

/** The steps that a redo brings back. Where it had to merge a file, what it wrote counts for that file's last step. */
function broughtBack({ undo, takenBack }: OpenUndo, redo: Step): Step[] {
  const undone = new Map(undo.changes.map((change) => [change.path, change]));
  const isExact = ({ path, before, after }: Change): boolean =>
    undone.get(path)?.after === before && undone.get(path)?.before === after;
  const merged = new Map(redo.changes.flatMap((change) => (isExact(change) ? [] : [[change.path, change] as const])));
  const lastSteps = new Map(takenBack.flatMap((step) => step.changes.map(({ path }) => [path, step] as const)));
  return takenBack.map((step) => ({
    ...step,
    changes: step.changes.flatMap((change) => {
      const written = merged.get(change.path);
      if (!written) return change;
      return lastSteps.get(change.path) === step ? written : [];
    }),
  }));
}

/** What is left of the steps once the undos and redos among them have been followed. */
export function standing(all: readonly Step[]): Standing {
  let steps: Step[] = [];
  const undone: OpenUndo[] = [];
  for (const step of all) {
    const { undoesFrom, isRedo } = step;
    if (undoesFrom !== undefined) {
      const isTaken = ({ seq, within }: Step): boolean => seq >= undoesFrom && within === undefined;
      undone.push({ undo: step, takenBack: steps.filter(isTaken) });
      steps = steps.filter((each) => !isTaken(each));
    } else if (isRedo) {
      const latest = undone.pop();
      if (latest) steps = steps.concat(broughtBack(latest, step));
    } else steps.push(step);
  }
  return { steps, undone };
}
