import { existsSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { delimiter, isAbsolute, join, relative } from "node:path";
import { branchFolders } from "../../workspaces/branches/record.ts";
import { isWithin, realOrGiven } from "../../workspaces/paths.ts";
import type { Launch } from "./groups.ts";
import { siteCustomize } from "./python-paths.ts";

type Move = readonly [from: string, to: string];

/** The folders that `folder` stands in for, each with its copy. The first that has a path counts. */
function movesTo(folder: string, workspace: string, data: string): Move[] {
  const branch = branchFolders(data, workspace);
  const own: Move[] = folder === workspace ? [] : [[workspace, folder]];
  if (!branch) return own;
  return [...own, [join(branch.top, relative(branch.tree, workspace)), folder], [branch.top, branch.tree]];
}

/** A folder that was too large to copy still serves where it is. */
function moved(entry: string, moves: readonly Move[]): string {
  if (!isAbsolute(entry)) return entry;
  const real = realOrGiven(entry);
  for (const [from, to] of moves) {
    if (isWithin(to, real)) break;
    const copy = join(to, relative(from, real));
    if (isWithin(from, real) && existsSync(copy)) return copy;
  }
  return entry;
}

/**
 * Makes a command that works in a copy of the user's folder find the copy's programs and Python packages. Otherwise an
 * active environment leads to the original, and a check passes on code that is not the run's.
 */
export async function intoCopy(
  launch: Launch,
  workspace: string,
  data: string,
  scratch: () => Promise<string>,
): Promise<Launch> {
  const moves = movesTo(realOrGiven(launch.cwd), realOrGiven(workspace), data);
  if (moves.length === 0) return launch;
  const folder = join(await scratch(), "python");
  await mkdir(folder, { recursive: true });
  await writeFile(join(folder, "sitecustomize.py"), siteCustomize(moves));
  const env = { ...launch.env };
  for (const name of ["PATH", "VIRTUAL_ENV"]) {
    const entries = env[name]?.split(delimiter);
    if (entries) env[name] = entries.map((entry) => moved(entry, moves)).join(delimiter);
  }
  env.PYTHONPATH = [folder, env.PYTHONPATH].filter(Boolean).join(delimiter);
  return { ...launch, env };
}
