import { stat } from "node:fs/promises";
import { dirname, join, relative, resolve } from "node:path";
import type { ListedServer } from "../../schemas/server-list.ts";
import type { Team } from "../../schemas/types.ts";
import { gitOutside } from "../tools/files/git.ts";
import { lookAt, resolveLinks } from "../tools/files/paths.ts";
import { digestOfFile } from "../tools/mcp/consent.ts";
import { fillIn } from "../tools/mcp/variables.ts";
import type { Environment } from "../tools/process/environment.ts";
import { isWithin } from "../workspaces/paths.ts";
import type { Listed } from "./server-list.ts";

/** Of the words that name nothing yet, only these count: any other may be a key, and the team is recorded. */
const SCRIPT = /^[\w@. /-]+\.(?:[cm]?[jt]sx?|py|rb|php|pl|sh|jar)$/;
/** A file may be named within a word, as in `--config=x` or after `sh -c`. */
const BETWEEN_NAMES = /[\s="';&|]+/;

function pathsIn({ command, args, cwd = "." }: ListedServer, folder: string, env: Environment): string[] {
  if (command === undefined) return [];
  const start = resolve(folder, fillIn(cwd, folder, env));
  return [command, ...args]
    .flatMap((word) => [word, ...word.split(BETWEEN_NAMES)])
    .map((word) => resolve(start, fillIn(word, folder, env)));
}

/** The files that a server's command names, as paths from the list's folder. A folder may be all the project, so none counts. */
async function filesOf(entry: ListedServer, folder: string, env: Environment): Promise<string[]> {
  const names = new Set<string>();
  for (const path of pathsIn(entry, folder, env)) {
    const real = await resolveLinks(path).catch(() => path);
    const inside = [path, real].find((each) => isWithin(folder, each));
    if (inside === undefined) continue;
    const name = relative(folder, inside);
    const stats = await lookAt(real);
    if (stats ? stats.isFile() : SCRIPT.test(name)) names.add(name);
  }
  return [...names];
}

/** What git ignores and is no program, such as a server's database, changes with use, and never with a pull. */
async function isOwnData(name: string, folder: string, env: Environment): Promise<boolean> {
  const stats = await stat(join(folder, name)).catch(() => undefined);
  if (SCRIPT.test(name) || !stats || (stats.mode & 0o111) !== 0) return false;
  const args = ["--literal-pathspecs", "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--", name];
  const ignored = await gitOutside([folder], env)(args, folder).catch(() => []);
  return ignored.length > 0;
}

export interface ServerFiles {
  /** All the files that the servers' commands name. */
  readonly named: string[];
  /** The servers, each with the present content of its code. */
  readonly servers: Team["mcp"];
}

export async function filesOfServers(list: Listed, env: Environment): Promise<ServerFiles> {
  const folder = await resolveLinks(dirname(list.file));
  const named = new Set<string>();
  const servers = { ...list.servers };
  for (const [name, entry] of list.entries) {
    const code: [string, string][] = [];
    for (const file of await filesOf(entry, folder, env)) {
      named.add(file);
      const isData = await isOwnData(file, folder, env);
      if (!isData) code.push([file, await digestOfFile(join(folder, file))]);
    }
    const server = servers[name];
    if (server?.listed) servers[name] = { ...server, listed: { ...server.listed, code: Object.fromEntries(code) } };
  }
  return { named: [...named], servers };
}
