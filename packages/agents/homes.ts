import { constants } from "node:fs";
import { copyFile, mkdir, realpath, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { AgentWork } from "../core/index.ts";
import { makeDataFolder } from "../log/sqlite/driver/index.ts";
import { isWithin, nameFor } from "../workspaces/paths.ts";

/** Codex runs commands in a login shell, where the system's profile resets PATH. */
const PROFILE = 'export PATH="$ARTEL_PATH:$PATH"\n';

export const homesOf = (data: string, nonce: string): string => join(data, "homes", nameFor(nonce));

/** A task's own, with the team's settings copied in afresh. Its sessions lie there, and outlive a crash. */
export async function makeHome(data: string, { nonce, task, agent }: AgentWork): Promise<string> {
  makeDataFolder(data);
  const wanted = join(homesOf(data, nonce), nameFor(task));
  await mkdir(wanted, { recursive: true, mode: 0o700 });
  const home = await realpath(wanted);
  for (const name of [".profile", ".zprofile"]) {
    await rm(join(home, name), { force: true, recursive: true });
    await writeFile(join(home, name), PROFILE, { flag: "wx" });
  }
  for (const [path, source] of Object.entries(agent.files ?? {})) {
    const target = join(home, path);
    // The agent has had this folder, and could have left links that lead out of it.
    for (const folder of foldersDown(home, dirname(target))) {
      const isReplaced = (await realpath(folder).catch(() => "")) !== folder;
      if (isReplaced) await rm(folder, { force: true });
      await mkdir(folder, { recursive: true });
    }
    await rm(target, { force: true });
    await copyFile(source, target, constants.COPYFILE_EXCL);
  }
  return home;
}

const foldersDown = (top: string, folder: string): string[] =>
  folder !== top && isWithin(top, folder) ? [...foldersDown(top, dirname(folder)), folder] : [];
