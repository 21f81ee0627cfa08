import { dirname, relative, resolve } from "node:path";
import type { ListedServer } from "../../schemas/server-list.ts";
import { isWithin, lookAt, resolveLinks } from "../tools/files/paths.ts";
import { fillIn } from "../tools/mcp/variables.ts";
import type { Environment } from "../tools/process/environment.ts";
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

/** The files that the servers' commands name, as paths from the list's folder. A folder may be all the project, so none counts. */
export async function filesOfServers({ file, entries }: Listed, env: Environment): Promise<string[]> {
  const folder = await resolveLinks(dirname(file));
  const names = new Set<string>();
  for (const path of [...entries.values()].flatMap((entry) => pathsIn(entry, folder, env))) {
    const real = await resolveLinks(path).catch(() => path);
    const inside = [path, real].find((each) => isWithin(folder, each));
    if (inside === undefined) continue;
    const name = relative(folder, inside);
    const stats = await lookAt(real);
    if (stats ? stats.isFile() : SCRIPT.test(name)) names.add(name);
  }
  return [...names];
}
