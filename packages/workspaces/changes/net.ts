import type { Change } from "../git/entries.ts";
import { mergeFile } from "../git/merge-file.ts";
import type { Store } from "../git/store.ts";
import type { TreePath } from "../paths.ts";
import type { Step } from "./history.ts";
import { standing } from "./standing.ts";

export interface Net {
  /** From each file without the steps' edits, to the file as they left it. */
  readonly changes: readonly Change[];
  /** Files in which someone else changed the same lines between two of the steps. Those edits are in `changes` too. */
  readonly entangled: readonly TreePath[];
  readonly gaps: readonly string[];
}

export const gapsIn = (steps: readonly Step[]): string[] => [
  ...new Set(steps.flatMap(({ task, gap }) => (gap ? `Not all that "${task}" changed was recorded. ${gap}` : []))),
];

/** What the steps come to. Their edits are taken out of each file from the last to the first, so that others' stay. */
export async function netOf(store: Store, steps: readonly Step[]): Promise<Net> {
  const net = new Map<TreePath, Change>();
  const entangled = new Set<TreePath>();
  for (const edit of standing(steps)
    .steps.flatMap(({ changes }) => changes)
    .reverse()) {
    const { path, before: current, after } = net.get(edit.path) ?? { ...edit, before: edit.after };
    const sides = { current, base: edit.after, incoming: edit.before };
    let merged = await mergeFile(store, store.git, sides);
    if (merged.kind !== "clean") entangled.add(path);
    if (merged.kind === "marked") merged = await mergeFile(store, store.git, sides, "--theirs");
    net.set(path, { path, before: merged.kind === "clean" ? merged.entry : edit.before, after });
  }
  return {
    changes: [...net.values()]
      .filter(({ before, after }) => before !== after)
      .sort((a, b) => (a.path < b.path ? -1 : 1)),
    entangled: [...entangled],
    gaps: gapsIn(steps),
  };
}
