// Every command loads this file, so it imports only Node's own modules.
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";

export const DEFAULT_TEAM_FILE = "artel.yaml";
export const DEFAULT_DATA_FOLDER = ".artel";

/** A folder and those above it, up to the top of its repository. Outside a repository, only the folder. */
export function foldersUpToTop(start: string): string[] {
  const folders: string[] = [];
  // A repository of the home folder holds settings, and is not the project of all that lies below it.
  for (let folder = resolve(start); folder !== homedir() && !folders.includes(folder); folder = dirname(folder)) {
    folders.push(folder);
    if (existsSync(join(folder, ".git"))) return folders;
  }
  return [resolve(start)];
}

/** Its paths are absolute. */
export interface Project {
  readonly teamFile: string | undefined;
  readonly data: string;
  readonly workspace: string;
}

/** What a command that is given in `start` works with, unless it is told otherwise. */
export function findProject(start: string): Project {
  const here = resolve(start);
  const folders = foldersUpToTop(here);
  const holderOf = (name: string): string | undefined => folders.find((folder) => existsSync(join(folder, name)));
  const ofTeam = holderOf(DEFAULT_TEAM_FILE);
  const ofData = holderOf(DEFAULT_DATA_FOLDER);
  const workspace = ofData === here ? here : (ofTeam ?? folders.at(-1) ?? here);
  return {
    teamFile: ofTeam && join(ofTeam, DEFAULT_TEAM_FILE),
    data: join(ofData ?? workspace, DEFAULT_DATA_FOLDER),
    workspace,
  };
}
