import type { Stats } from "node:fs";
import { setImmediate as pause } from "node:timers/promises";
import type { Change } from "../git/entries.ts";
import type { TreePath } from "../paths.ts";
import type { WorkspaceFiles } from "../run-files.ts";
import type { Step } from "./history.ts";
import { type Inventory, ignoredSince, inventoryOf, listIgnored, pathsIn, statOf, type Unstored } from "./ignored.ts";
import type { Look } from "./look.ts";
import { type Modes, modesSince, unusualMode } from "./modes.ts";

/** A workspace with more entries is walked once for each baseline. After that, git says which files were touched. */
const MAX_WALKED_AGAIN = 1000;
const ENTRIES_AT_ONCE = 2000;
const MAX_WALKS = 16;
/** Git tells times by the second, so it misses a new mode on a file that is younger than this. */
const YOUNG_MS = 1100;

/** What an undo needs to know of the workspace before a command, and git does not store. */
export interface Survey {
  readonly modes: Modes;
  readonly ignored: Inventory;
}

interface Walk {
  readonly isLarge: boolean;
  /** Those whose mode is looked at: all in a small workspace, and otherwise the unusual and the young. */
  readonly watched: readonly TreePath[];
  readonly modes: Modes;
  /** With the histories of nested repositories, which are not stored either. */
  readonly outermostIgnored: readonly TreePath[];
  /** By inode, which tells a file that was renamed and edited from one that came from elsewhere. */
  readonly places: Map<number, TreePath>;
}

/** By the run's folder, with the baseline that it goes with. */
const walks = new Map<string, Walk & Pick<Look, "tree">>();

export const forgetSurvey = (runFolder: string): unknown => walks.delete(runFolder);

/** Collects the unusual modes of the entries that it is shown, and the entries that are worth watching. */
function sifter(places: Walk["places"]): {
  modes: [TreePath, number][];
  notable: TreePath[];
  sift(path: TreePath, stats?: Stats): void;
} {
  const modes: [TreePath, number][] = [];
  const notable: TreePath[] = [];
  const youngFromMs = Date.now() - YOUNG_MS;
  const sift = (path: TreePath, stats?: Stats): void => {
    if (stats) places.set(stats.ino, path);
    const mode = unusualMode(stats);
    if (mode !== undefined) modes.push([path, mode]);
    if (mode !== undefined || (stats?.ctimeMs ?? 0) > youngFromMs) notable.push(path);
  };
  return { modes, notable, sift };
}

async function walk({ workspace }: WorkspaceFiles): Promise<Walk> {
  const { folder, leftOut } = workspace;
  const outermostIgnored = await listIgnored(workspace);
  const closed = new Set([...leftOut, ...outermostIgnored]);
  const paths = pathsIn(folder, "");
  const places = new Map<number, TreePath>();
  const { modes, notable, sift } = sifter(places);
  for (const [index, path] of paths.entries()) {
    const stats = statOf(folder, path);
    sift(path, stats);
    if (stats?.isDirectory() && !closed.has(path)) {
      for (const inner of pathsIn(folder, path)) paths.push(inner);
      if (statOf(folder, `${path}/.git`)?.isDirectory()) outermostIgnored.push(`${path}/.git`);
    }
    if ((index + 1) % ENTRIES_AT_ONCE === 0) await pause();
  }
  const isLarge = paths.length > MAX_WALKED_AGAIN;
  return { isLarge, watched: isLarge ? notable : paths, modes, outermostIgnored, places };
}

const touched = ({ versions = [] }: Look): TreePath[] => versions.map(([path]) => path);

function refreshed(folder: string, known: Walk, look: Look): Walk {
  const { modes, notable, sift } = sifter(known.places);
  for (const path of new Set([...known.watched, ...touched(look)])) sift(path, statOf(folder, path));
  return { ...known, modes, watched: notable };
}

/** Takes the survey beside a look that is under way. */
export async function withSurvey(files: WorkspaceFiles, looking: Promise<Look>): Promise<Look & { survey: Survey }> {
  const { folder } = files.workspace;
  const known = walks.get(files.folder);
  // The first look at a folder that is no repository may find it too large to go through.
  const isWalkedNow = known ? !known.isLarge : files.repository !== undefined;
  const [look, fresh] = await Promise.all([looking, isWalkedNow ? walk(files) : undefined]);
  const latest = fresh ?? (known && known.tree === look.tree ? refreshed(folder, known, look) : await walk(files));
  walks.delete(files.folder);
  for (const oldest of [...walks.keys()].slice(0, -MAX_WALKS)) walks.delete(oldest);
  walks.set(files.folder, { ...latest, tree: look.tree });
  return { ...look, survey: { modes: latest.modes, ignored: inventoryOf(folder, latest.outermostIgnored) } };
}

/** What a command that began at `startedAtMs` did besides `changes`. */
export async function sinceSurvey(
  files: WorkspaceFiles,
  survey: Survey,
  { look, changes, startedAtMs }: { look: Look; changes: readonly Change[]; startedAtMs: number },
): Promise<Pick<Step, "modes"> & Unstored> {
  const { workspace } = files;
  const known = walks.get(files.folder);
  const watched = [...(known?.watched ?? []), ...touched(look)];
  const modes = modesSince(workspace.folder, survey.modes, watched, changes, startedAtMs);
  return {
    ...(modes.length > 0 && { modes }),
    ...(await ignoredSince(workspace, survey.ignored, changes, startedAtMs, known?.places)),
  };
}
