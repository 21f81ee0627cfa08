import { existsSync } from "node:fs";
import { lstat, mkdir, readdir, readFile, stat, writeFile } from "node:fs/promises";
import { dirname, join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import { Document, isMap, isScalar, visit } from "yaml";
import { choices, quote } from "../../packages/core/text.ts";
import { CODE_TEAM, codeTeam } from "../../packages/teams/code-team.ts";
import { assertModelName } from "../../packages/teams/model-name.ts";
import { DEFAULT_TEAM_FILE, findProject } from "../../packages/teams/project.ts";
import { ArtelError, messageOf } from "../../schemas/errors.ts";
import { likeliestModel } from "./built-in-team.ts";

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

interface NewFile {
  readonly path: string;
  readonly content: Buffer | string;
  readonly mode?: number;
}

async function copiesOf(template: string): Promise<NewFile[]> {
  const names = (await readdir(EXAMPLES)).filter((name) => existsSync(join(EXAMPLES, name, DEFAULT_TEAM_FILE)));
  if (!names.includes(template)) {
    const remedy = choices(template, [CODE_TEAM, ...names]);
    throw new ArtelError("invalid_request", `There is no template ${quote(template)}.`, remedy);
  }
  const source = join(EXAMPLES, template);
  const hasReadme = await isTaken("README.md");
  const copyOf = async (file: string): Promise<NewFile> => ({
    path: file === "README.md" && hasReadme ? "README.artel.md" : nameOfCopy(file),
    content: await readFile(join(source, file)),
    // The package may be installed read-only, and the copy is for editing.
    mode: (await stat(join(source, file))).mode | 0o200,
  });
  return Promise.all((await filesIn(source)).map(copyOf));
}

/** It goes where the built-in team works, so that its test command still fits. */
function codeTeamFile(): NewFile {
  const folder = findProject(".").workspace;
  const model = process.env.ARTEL_MODEL ?? likeliestModel();
  assertModelName(model);
  const document = new Document(codeTeam(folder, model));
  document.commentBefore = " A coder. If it changed files, the project's tests and a reviewer may each send it back.";
  visit(document, {
    Seq(_, list) {
      list.flow = list.items.every(isScalar);
      for (const step of list.items.filter(isMap)) step.flow = true;
    },
  });
  return { path: relative(".", join(folder, DEFAULT_TEAM_FILE)), content: document.toString({ lineWidth: 0 }) };
}

/** Writes all of a template, or none of it. Returns the paths that it wrote. */
export async function writeTemplate(template: string): Promise<string[]> {
  const files = template === CODE_TEAM ? [codeTeamFile()] : await copiesOf(template);
  const paths = files.map(({ path }) => path);
  const taken = (await Promise.all(paths.map(async (path) => ((await isTaken(path)) ? [path] : [])))).flat();
  if (taken.length > 0) {
    const problem = `This folder already has ${taken.join(", ")}, so nothing was written.`;
    throw new ArtelError("conflict", problem, "Use an empty folder, or move what is in the way.");
  }
  try {
    for (const { path, content, mode } of files) {
      await mkdir(dirname(path), { recursive: true });
      await writeFile(path, content, { flag: "wx", mode });
    }
  } catch (error) {
    const remedy = "Use a folder that you may write to.";
    throw new ArtelError("storage_failed", `The template could not be written (${messageOf(error)}).`, remedy);
  }
  return paths;
}
