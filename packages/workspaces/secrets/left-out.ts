import { fields, gitOrRefusal } from "../git/run-git.ts";
import { readable, type TreePath } from "../paths.ts";
import { secretsAmong } from "./index.ts";

/** Those of a folder's paths that are out of agents' sight. Paths are relative, and need not exist. */
export function secretsIn(folder: string, paths: readonly string[]): Promise<Set<string>> {
  const git = async (args: readonly string[], cwd: string): Promise<string[]> =>
    fields(await gitOrRefusal(folder)(args, { cwd })).map(readable);
  return secretsAmong(git, folder, paths);
}

export async function secretTreePaths(folder: string, paths: readonly TreePath[]): Promise<Set<TreePath>> {
  const secrets = await secretsIn(folder, paths.map(readable));
  return new Set(paths.filter((path) => secrets.has(readable(path))));
}
