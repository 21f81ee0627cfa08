import { rmSync } from "node:fs";
import { join } from "node:path";
import { ArtelError } from "../../../schemas/errors.ts";
import { modesRemoved, modesSince } from "../changes/modes.ts";
import { keepUnmerged, unmergedIn } from "../changes/unmerged.ts";
import { CONFLICT_MARKER, readText } from "../git/merge-file.ts";
import type { RunFiles } from "../run-files.ts";
import { restoreIntents } from "./intents.ts";
import { type MergePlan, type Offer, offerOf, planMerge } from "./plan-merge.ts";
import { type Conflict, SET_ASIDE, Worktree, type WorktreeState } from "./worktree.ts";
import { takeBack, writeFiles, writtenOf } from "./write-files.ts";

/** A merge starts over when someone edits one of its files between its plan and its writing. */
const MAX_MERGE_TRIES = 5;

/** Keeps a copy from being taken of a folder that is half merged. Unlike a turn on the folder, it is always short. */
const whileStill = <Result>(worktree: Worktree, work: () => Promise<Result>): Promise<Result> =>
  worktree.files.turns.during(`merging into ${worktree.outerSite.folder}`, undefined, work);

/** Writes what the journal holds. Returns whether all of it was written; the rest is merged anew. */
async function carryOut(worktree: Worktree, { journal, ...state }: WorktreeState): Promise<boolean> {
  if (!journal) return true;
  const { files } = worktree;
  const isOutward = journal.into === "outer";
  const { folder } = isOutward ? worktree.outerSite : worktree.site;
  const noted = modesRemoved(folder, journal.changes);
  const strayed = await writeFiles(files.store, folder, journal.changes);
  const written = journal.changes.filter(({ path }) => !strayed.has(path));
  if (isOutward) {
    const within = worktree.outer?.task;
    const modes = modesSince(folder, noted, [], [], 0);
    files.history.add({ task: worktree.task, seq: journal.seq ?? 0, within, isMerge: true, changes: written, modes });
  }
  const old = strayed.size > 0 ? await files.store.entries(state.base) : undefined;
  const base = await files.store.amend(
    journal.base,
    [...strayed].map((path) => [path, old?.get(path) ?? null]),
  );
  worktree.write({ ...state, base });
  return strayed.size === 0;
}

/** Ends a merge that is not going to be finished now: it stands if all of it is written, and is taken back otherwise. */
async function withdraw(worktree: Worktree, state: WorktreeState): Promise<void> {
  const { journal, ...rest } = state;
  // Half of a catching up would look like the task's own work.
  if (journal?.into !== "outer") {
    await carryOut(worktree, state);
    return;
  }
  const { folder } = worktree.outerSite;
  const written = await writtenOf(folder, journal.changes);
  if (written.length === journal.changes.length) {
    await carryOut(worktree, state);
    return;
  }
  await takeBack(worktree.files.store, folder, journal.changes);
  worktree.write(rest);
}

async function begin(worktree: Worktree, state: WorktreeState): Promise<boolean> {
  worktree.write(state);
  try {
    return await carryOut(worktree, state);
  } catch (error) {
    // If even this fails, the journal stays, for the run's end or its next attempt.
    await withdraw(worktree, state).catch(() => {});
    throw error;
  }
}

/** Brings the worktree up to date with the folder that it came from. The task's changes stay on top. */
async function catchUp(worktree: Worktree, state: WorktreeState, plan: MergePlan): Promise<void> {
  const { store } = worktree.files;
  const merged = await store.amend(plan.current, [
    ...plan.changes.map(({ path, after }) => [path, after] as const),
    ...plan.clashing.map(({ path, after }) => [`${SET_ASIDE}/${path}`, after] as const),
  ]);
  const changes = await worktree.overSetup(await store.changes(plan.incoming, merged));
  if (plan.clashing.length > 0) rmSync(join(worktree.site.folder, SET_ASIDE), { recursive: true, force: true });
  const earlier = state.conflicts.filter(({ path }) => !plan.conflicts.some((conflict) => conflict.path === path));
  const conflicts = [...earlier, ...plan.conflicts];
  await begin(worktree, { ...state, conflicts, journal: { into: "worktree", changes, base: plan.current } });
}

/** A clash leaves no trace in the file, so only having been told of it settles it. */
async function unresolved(worktree: Worktree, { conflicts }: WorktreeState, wasTold: boolean): Promise<Conflict[]> {
  if (conflicts.length === 0) return [];
  const { store } = worktree.files;
  const entries = await store.entries(await worktree.capture());
  const left: Conflict[] = [];
  for (const conflict of conflicts) {
    const text = conflict.kind === "marked" ? await readText(store.git, entries.get(conflict.path) ?? null) : undefined;
    if (conflict.kind === "clash" ? !wasTold : CONFLICT_MARKER.test(text ?? "")) left.push(conflict);
  }
  return left;
}

/** A task that goes on after its worktree was removed finds its unfinished work again. */
async function create(worktree: Worktree): Promise<void> {
  const { files } = worktree;
  const { unfinished, leftOut = [] } = unmergedIn(files.history.read()).get(worktree.task) ?? {};
  if (!unfinished) return worktree.create(await whileStill(worktree, () => worktree.captureOuter()));
  restoreIntents(
    files,
    unfinished.changes.map(({ path }) => path),
  );
  await worktree.create(unfinished.base, { ...unfinished, changes: [...leftOut, ...unfinished.changes] });
}

/** Makes the worktree if it is missing, and first those that it lies in. */
export async function ensure(worktree: Worktree): Promise<void> {
  if (worktree.exists) return;
  const { outer } = worktree;
  if (outer) await ensure(outer);
  await worktree.files.alone(`making ${worktree.site.folder}`, async () => {
    if (!worktree.exists) await create(worktree);
  });
}

/** Within an attempt the files stay put, or an agent could overwrite a change that it has never seen. */
export async function startAttempt(worktree: Worktree, attempt: number): Promise<void> {
  const state = worktree.read();
  if (!state || state.attempt === attempt) return;
  if (state.attempt === undefined) return worktree.write({ ...state, attempt });
  const offer = await offerOf(worktree, state.base);
  // Catching up takes them back.
  keepUnmerged(worktree.files.history, { task: worktree.task, leftOut: offer.withheld, tooLarge: [] });
  await whileStill(worktree, async () => catchUp(worktree, { ...state, attempt }, await planMerge(worktree, offer)));
}

async function settleJournals(files: RunFiles, settle: typeof withdraw | typeof carryOut): Promise<void> {
  for (const worktree of Worktree.allOf(files)) {
    if (!worktree.read()?.journal) continue;
    await whileStill(worktree, async () => {
      const state = worktree.read();
      if (state) await settle(worktree, state);
    });
  }
}

/** Finishes every merge of the run that a crash cut short, so that nobody builds on half of one. */
export const finishMerges = (files: RunFiles): Promise<void> => settleJournals(files, carryOut);

/** For a run that has ended, which must add nothing more to anybody's files. */
export const withdrawMerges = (files: RunFiles): Promise<void> => settleJournals(files, withdraw);

/** Merges all of the task's changes, or none and returns the conflicts. The caller has the turn on the outer folder. */
export function merge(
  worktree: Worktree,
  offer: Offer | undefined,
  wasTold: boolean,
  seq: number,
): Promise<readonly Conflict[]> {
  return whileStill(worktree, async () => {
    for (let tries = 0; tries < MAX_MERGE_TRIES; tries++) {
      const found = worktree.read();
      if (!found) return [];
      const left = await unresolved(worktree, found, wasTold);
      if (left.length > 0) return left;
      const state = { ...found, conflicts: [] };
      const plan = await planMerge(worktree, offer?.base === state.base ? offer : await offerOf(worktree, state.base));
      if (plan.conflicts.length > 0) {
        await catchUp(worktree, state, plan);
        return plan.conflicts;
      }
      const hasBegun = await begin(worktree, {
        ...state,
        journal: { into: "outer", changes: plan.changes, base: plan.incoming, seq },
      });
      if (hasBegun) return [];
    }
    throw new ArtelError(
      "workspace_unusable",
      `The files of task ${worktree.task} kept changing in the workspace while they were being merged.`,
      "Stop what writes to them, then resume the run.",
    );
  });
}
