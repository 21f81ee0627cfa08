import { existsSync } from "node:fs";
import { lstat, mkdir, readdir, readFile, stat, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { choices, quote } from "../../packages/core/text.ts";
import { ArtelError, messageOf } from "../../schemas/errors.ts";
import { DEFAULT_TEAM_FILE } from "./team-options.ts";

/** Each folder here that has a team file is a template. */
const EXAMPLES = fileURLToPath(new URL("../../../examples", import.meta.url));
/** What trying an example in place leaves behind. */
const LEFTOVERS = [".artel", "node_modules"];

async function filesIn(root: string, folder: string = ""): Promise<string[]> {
  const entries = (await readdir(join(root, folder), { withFileTypes: true })).filter(
    ({ name }) => !LEFTOVERS.includes(name),
  );
  const nested = entries.map((entry) =>
    entry.isDirectory() ? filesIn(root, join(folder, entry.name)) : [join(folder, entry.name)],
  );
  return (await Promise.all(nested)).flat().sort();
}

/** npm leaves a `.gitignore` out of a package, so a template has it under another name. */
const nameOfCopy = (file: string): string => file.replace(/_gitignore$/, ".gitignore");

/** A link that leads nowhere takes the name too, and so does a file where a folder is needed. */
const isTaken = (path: string): Promise<boolean> =>
  lstat(path).then(
    () => true,
    (error: NodeJS.ErrnoException) => error.code === "ENOTDIR",
  );

/** Copies a template into the current folder, all of it or none. Returns the paths that it wrote. */
export async function copyTemplate(template: string): Promise<string[]> {
  const names = (await readdir(EXAMPLES)).filter((name) => existsSync(join(EXAMPLES, name, DEFAULT_TEAM_FILE)));
  if (!names.includes(template)) {
    throw new ArtelError("invalid_request", `There is no template ${quote(template)}.`, choices(template, names));
  }
  const source = join(EXAMPLES, template);
  const originals = await filesIn(source);
  const files = originals.map(nameOfCopy);
  const taken = (await Promise.all(files.map(async (file) => ((await isTaken(file)) ? [file] : [])))).flat();
  if (taken.length > 0) {
    const problem = `This folder already has ${taken.join(", ")}, so nothing was written.`;
    throw new ArtelError("conflict", problem, "Use an empty folder, or move what is in the way.");
  }
  try {
    for (const file of originals) {
      await mkdir(dirname(file), { recursive: true });
      // The package may be installed read-only, and the copy is for editing.
      const mode = (await stat(join(source, file))).mode | 0o200;
      await writeFile(nameOfCopy(file), await readFile(join(source, file)), { flag: "wx", mode });
    }
  } catch (error) {
    const remedy = "Use a folder that you may write to.";
    throw new ArtelError("storage_failed", `The template could not be written (${messageOf(error)}).`, remedy);
  }
  return files;
}
