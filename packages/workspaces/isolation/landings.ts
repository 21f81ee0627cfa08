import type { Claim, Landing } from "../../core/index.ts";
import { closeAbandonedCalls } from "../changes/tracking.ts";
import { keepUnmerged } from "../changes/unmerged.ts";
import type { RunFiles } from "../run-files.ts";
import { conflictNote } from "./conflict-note.ts";
import { leftOutNote, leftOutOf, storeLeftOut } from "./left-out.ts";
import { ensure, finishMerges, merge } from "./merge.ts";
import { MergeLine } from "./merge-line.ts";
import { offerOf } from "./plan-merge.ts";
import { Worktree } from "./worktree.ts";

/** Takes the work of isolated tasks out of their worktrees. */
export class Landings {
  readonly #line: MergeLine = new MergeLine();
  /** The worktrees whose agents have been told of their conflicts, as far as this process knows. */
  readonly #told: Set<string> = new Set();

  /** `conclude` follows a merge, within the same turn on the folder. */
  async land(files: RunFiles, claim: Claim, signal: AbortSignal, conclude: () => Promise<Landing>): Promise<Landing> {
    const worktree = new Worktree(files, claim.isolation);
    const { folder } = worktree.site;
    if (worktree.outer) await ensure(worktree.outer);
    const base = worktree.read()?.base;
    const offer = base === undefined ? undefined : await offerOf(worktree, base);
    if (offer) {
      const leftOut = await leftOutOf(worktree, offer);
      if (leftOut.length > 0 && claim.warnsOfUnmerged) return { unmerged: leftOutNote(leftOut) };
      // Before the merge, since one that meets a conflict takes protected files back.
      keepUnmerged(files.history, { task: claim.task, seq: claim.seq, ...(await storeLeftOut(worktree, leftOut)) });
      const paths = offer.offered.map(({ path }) => path);
      await this.#line.join(worktree, paths, signal);
    }
    const mergeNow = async (): Promise<Landing> => {
      await closeAbandonedCalls(files);
      await finishMerges(files);
      const conflicts = await merge(worktree, offer, this.#told.has(folder), claim.seq);
      return conflicts.length > 0 ? { conflict: conflictNote(conflicts) } : conclude();
    };
    const endTurn = await files.turns.takeWithinRun(claim.nonce, worktree.outerSite.folder, signal);
    const landing = await mergeNow().finally(endTurn);
    if ("conflict" in landing) {
      this.#told.add(folder);
      return landing;
    }
    this.#line.leave(folder);
    // What cannot be removed now is of no use any more, and goes when the run ends.
    await worktree.remove().catch(() => {});
    return landing;
  }

  /** The worktree's task has ended or begun to wait, and must hold up no other. */
  letGo(folder: string): void {
    this.#told.delete(folder);
    this.#line.leave(folder);
  }
}

/** Stores all that the run's worktrees have not merged, after which they may go. */
export async function keepUnfinished(files: RunFiles): Promise<void> {
  for (const worktree of Worktree.allOf(files)) {
    const state = worktree.read();
    if (!state) continue;
    const offer = await offerOf(worktree, state.base);
    const leftOut = await storeLeftOut(worktree, await leftOutOf(worktree, offer, true));
    const unfinished = { base: state.base, changes: offer.offered, conflicts: state.conflicts };
    keepUnmerged(files.history, { task: worktree.task, ...leftOut, unfinished });
  }
}
