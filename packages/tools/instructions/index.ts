// What a repository tells agents: its files of instructions, what they import, and its skills.
import { realpath } from "node:fs/promises";
import { dirname, join, relative, resolve } from "node:path";
import { CAPS } from "../../../schemas/caps.ts";
import type { IncludedFile } from "../../../schemas/types.ts";
import type { InstructionsRequest } from "../../core/index.ts";
import { splitFrontMatter } from "../../core/team/front-matter.ts";
import { REPOSITORY_RULES } from "../../core/team/included-files.ts";
import { quote } from "../../core/text.ts";
import { isWithin } from "../../workspaces/paths.ts";
import { type Hideouts, isBulk } from "../files/file-access.ts";
import { asStored, lookAt, resolveLinks } from "../files/paths.ts";
import { failure } from "../refusal.ts";
import { importsIn } from "./imports.ts";
import { type Found, isAbove, Repository, Uploaded } from "./repository.ts";
import { skillsOf } from "./skills.ts";

/** The first that a folder has counts. */
const NAMES = [REPOSITORY_RULES, "CLAUDE.md", ".claude/CLAUDE.md"];

/** Gathers files, each once and followed by what it imports. */
class Gathering {
  readonly files: IncludedFile[] = [];
  readonly #repository: Repository;
  readonly #met: Set<string>;

  constructor(repository: Repository, known: readonly string[] = []) {
    this.#repository = repository;
    this.#met = new Set(known);
  }

  async addFolder(folder: string): Promise<void> {
    for (const name of NAMES) {
      const found = await this.#repository.readIfAllowed(join(folder, name));
      if (found) return this.add(found);
    }
  }

  async add({ path, real, text }: Found): Promise<void> {
    if (this.#met.has(path) || this.#met.has(real)) return;
    this.#met.add(path).add(real);
    const { body } = splitFrontMatter(text);
    this.files.push({ path, text: body });
    for (const written of importsIn(body)) {
      if (this.files.length >= CAPS.includedFiles) return;
      const from = async (file: string): Promise<Found | undefined> => {
        const name = this.#repository.nameOf(dirname(file), written);
        // An agent can write what is in the workspace, and must not see beyond it that way.
        return isAbove(name) && !isAbove(real) ? undefined : this.#repository.readIfAllowed(name);
      };
      const imported = (await from(real)) ?? (await from(path));
      if (imported) await this.add(imported);
    }
  }
}

async function included(repository: Repository, { include = [], role }: InstructionsRequest): Promise<IncludedFile[]> {
  const gathering = new Gathering(repository);
  for (const path of include) {
    if (path === REPOSITORY_RULES) {
      for (const folder of repository.wayDown) await gathering.addFolder(folder);
      continue;
    }
    const found = await repository.read(path).catch((error: unknown) => {
      if (error instanceof Uploaded) return undefined;
      const problem = `The role "${role}" includes ${path}, which cannot be read: ${failure(error, quote(path)).output}`;
      throw new Error(`${problem} Add the file or mend "include", then resume the run.`);
    });
    if (found) await gathering.add(found);
  }
  return [...gathering.files, ...(include.includes(REPOSITORY_RULES) ? await skillsOf(repository) : [])];
}

/** The subfolders on the way to these files, outermost first. Most calls end here, so it asks only the disk. */
async function foldersWithNews(root: string, { touched = [], known = [] }: InstructionsRequest): Promise<string[]> {
  const folders = new Set<string>();
  for (const path of touched) {
    const file = await resolveLinks(await asStored(resolve(root, path)));
    const names = isWithin(root, file) ? relative(root, file).split("/").slice(0, -1) : [];
    if (names.some(isBulk)) continue;
    for (const depth of names.keys()) folders.add(names.slice(0, depth + 1).join("/"));
  }
  const withNews: string[] = [];
  for (const folder of folders) {
    const paths = NAMES.map((name) => join(folder, name));
    if (paths.some((path) => known.includes(path))) continue;
    const files = await Promise.all(paths.map((path) => lookAt(join(root, path))));
    if (files.some(Boolean)) withNews.push(folder);
  }
  return withNews;
}

/** Rejects if a file that the role names cannot be read. */
export async function readInstructions(
  options: Hideouts,
  request: InstructionsRequest,
  folder: string,
  signal: AbortSignal,
): Promise<IncludedFile[]> {
  if (!request.touched) return included(await Repository.of(options, request, folder, signal), request);
  const subfolders = await foldersWithNews(await realpath(folder), request);
  if (subfolders.length === 0) return [];
  const repository = await Repository.of(options, request, folder, signal);
  const gathering = new Gathering(repository, request.known);
  const isAllIgnored = await repository.ignores(".");
  for (const subfolder of subfolders) {
    // Libraries that were installed there bring their own makers' instructions.
    const isForeign = !isAllIgnored && (await repository.ignores(subfolder));
    if (!isForeign) await gathering.addFolder(subfolder);
  }
  return gathering.files;
}
