import { Slots } from "../../runtime/slots.ts";
import type { TreePath } from "../paths.ts";
import type { Worktree } from "./worktree.ts";

interface Place {
  readonly paths: ReadonlySet<TreePath>;
  readonly giveBack: (() => void)[];
}

/**
 * The order in which a run's tasks merge the same files. A task keeps its place while it resolves a conflict, or the
 * next would overtake it and give it another. Each run has a line of its own, since runs wait for each other's turns.
 */
export class MergeLine {
  readonly #slots: Slots = new Slots();
  /** By the worktree's folder. */
  readonly #places: Map<string, Place> = new Map();

  /** Resolves once no task before this one has any of these files to merge. */
  async join({ files, site, outerSite }: Worktree, paths: readonly TreePath[], signal: AbortSignal): Promise<void> {
    const held = this.#places.get(site.folder);
    if (held && paths.every((path) => held.paths.has(path))) return;
    // Files are taken in one order and from empty hands, so no two tasks wait for each other.
    this.leave(site.folder);
    const place: Place = { paths: new Set(paths), giveBack: [] };
    this.#places.set(site.folder, place);
    for (const path of paths.toSorted()) {
      const giveBack = await this.#slots.take(`${files.folder}\0${outerSite.folder}\0${path}`, 1, signal);
      if (!giveBack) throw signal.reason;
      place.giveBack.push(giveBack);
    }
  }

  leave(folder: string): void {
    for (const giveBack of this.#places.get(folder)?.giveBack ?? []) giveBack();
    this.#places.delete(folder);
  }
}
