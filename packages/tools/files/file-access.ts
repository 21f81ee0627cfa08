import { realpath, stat } from "node:fs/promises";
import { basename, dirname, join, relative, resolve, sep } from "node:path";
import type { Place } from "../../core/index.ts";
import { quote } from "../../core/text.ts";
import { compilePattern, covers, type Pattern } from "../../core/toolset/protect.ts";
import { isEnvTemplate, secrecyOf } from "../../core/toolset/secret-files.ts";
import { branchFolders, pathsOn, runGlobs } from "../../workspaces/branches/record.ts";
import { isWithin } from "../../workspaces/paths.ts";
import { gitFoldersOf, type ReadGit, secretsAmong, settingsIn } from "../../workspaces/secrets/index.ts";
import { privateFolder } from "../private-files.ts";
import type { Environment } from "../process/environment.ts";
import { Refusal } from "../refusal.ts";
import { gitOutside } from "./git.ts";
import { asStored, resolveLinks } from "./paths.ts";
import { type Entry, walk } from "./walk.ts";

/** `mend` is writing with a person's approval, which lifts `protect` and nothing else. */
export type Access = "read" | "write" | "mend";

/** The folders that no agent sees, and the environment in which git is asked what else to hide. */
export interface Hideouts {
  readonly env: Environment;
  readonly data: string;
  readonly hidden?: readonly string[] | undefined;
}

export const isGitFolder = (name: string): boolean => /^\.git$/i.test(name);

const SECRET =
  "may hold secrets: agents cannot reach .env files, git's settings, or a *.env, .npmrc, .pypirc or .netrc that git does not track.";

/** Every call of a file tool looks through this many for secret links, so a large workspace must not slow it. */
const NEAREST_FOLDERS = 200;

const IGNORES_CASE = process.platform === "darwin";
const fold = (path: string): string => (IGNORES_CASE ? path.toLowerCase() : path).normalize();
const liesInAny = (folders: readonly string[], path: string): boolean =>
  folders.some((folder) => isWithin(fold(folder), fold(path)));

/** Alike for all names of one file, and undefined for what is not a file. */
async function identityOf(path: string): Promise<string | undefined> {
  const stats = await stat(path, { bigint: true }).catch(() => undefined);
  return stats?.isFile() ? `${stats.dev}:${stats.ino}` : undefined;
}

/** A file that may be secret under one of its names. */
interface Suspect {
  readonly identity: string | undefined;
  readonly isSecret: () => Promise<boolean>;
}

/** What a task may read and write. File tools and the sandbox both go by it. All its paths are absolute. */
export class FileAccess {
  /** The folder that the task works in, links resolved. */
  readonly root: string;
  /** The run's workspace, links resolved. For an isolated task it is not the root. */
  readonly workspace: string;
  /** The data folder and its like, links resolved. The root may lie inside one of them. */
  readonly hidden: readonly string[];
  /** The team file and the files of instructions, under each name that they have in the root. */
  readonly teamFiles: readonly string[];
  readonly patterns: readonly Pattern[];
  readonly git: ReadGit;
  readonly #hiddenInside: readonly string[];
  readonly #suspects = new Map<boolean, Promise<Suspect[]>>();

  private constructor(
    root: string,
    workspace: string,
    hidden: string[],
    teamFiles: string[],
    patterns: Pattern[],
    env: Environment,
  ) {
    this.root = root;
    this.workspace = workspace;
    this.hidden = hidden;
    this.teamFiles = teamFiles;
    this.patterns = patterns;
    this.git = gitOutside([root, workspace, ...hidden], env);
    this.#hiddenInside = hidden.filter((folder) => folder !== root && isWithin(root, folder));
  }

  static async of(
    { team, workspace }: Place,
    folder: string,
    { data, hidden = [], env }: Hideouts,
  ): Promise<FileAccess> {
    const [root, home] = await Promise.all([realpath(folder), resolveLinks(workspace)]);
    const hideouts = await Promise.all([data, ...hidden].map((path) => resolveLinks(resolve(path))));
    const personal = await resolveLinks(privateFolder(env)).catch(() => undefined);
    if (personal && isWithin(home, personal)) hideouts.push(personal);
    // A run on a branch has its own copy of all that it may see of the user's folder.
    const branch = branchFolders(data, home);
    if (branch) hideouts.push(branch.top);
    if (hideouts[0] === root) throw new Error("The workspace is the data folder. Give the data a folder of its own.");
    const teamFiles: string[] = [];
    const originals = [...(team.file ? [team.file] : []), ...(team.instructionFiles ?? [])];
    const toRunPath = pathsOn(branch);
    const targets = branch ? await Promise.all(originals.map((file) => resolveLinks(file))) : [];
    for (const file of new Set([...originals, ...targets].map(toRunPath)))
      teamFiles.push(await resolveLinks(file), join(await resolveLinks(dirname(file)), basename(file)));
    // What is written in a worktree is merged into the workspace, so the same names are closed in both.
    const withTwins = (paths: string[]): string[] => [
      ...new Set(
        paths.flatMap((path) =>
          path !== home && isWithin(home, path) ? [path, join(root, relative(home, path))] : path,
        ),
      ),
    ];
    const patterns: Pattern[] = [];
    const globs = runGlobs(team.protect, toRunPath);
    for (const pattern of globs.map((glob) => compilePattern(glob, workspace, IGNORES_CASE)))
      patterns.push({ ...pattern, base: relative(root, await asStored(resolve(root, pattern.base))) });
    const teamFilesInside = withTwins(teamFiles).filter((path) => isWithin(root, path));
    return new FileAccess(root, home, withTwins(hideouts), teamFilesInside, patterns, env);
  }

  /** A path as an agent writes it. */
  nameOf(path: string): string {
    return relative(this.root, path) || ".";
  }

  isHidden(path: string): boolean {
    return liesInAny(this.#hiddenInside, path);
  }

  isProtected(path: string): boolean {
    return this.patterns.length > 0 && covers(this.patterns, this.nameOf(path));
  }

  /** `name` is a path as an agent writes it. */
  async isSecret(name: string): Promise<boolean> {
    return (await this.secretsAmong([name])).size > 0;
  }

  secretsAmong(names: readonly string[]): Promise<Set<string>> {
    return secretsAmong(this.git, this.root, names);
  }

  /**
   * Whether a secret file is a link to this file. Those near the top count for every file. A template is what they are
   * most often linked to, so for one the whole workspace is looked through.
   */
  async isLinkedSecret(path: string): Promise<boolean> {
    const isDeep = isEnvTemplate(basename(path));
    const known = this.#suspects.get(isDeep) ?? this.#findSuspects(isDeep);
    this.#suspects.set(isDeep, known);
    const suspects = await known;
    const identity = suspects.length > 0 && (await identityOf(path));
    // Git is asked only about a match, which is rare.
    for (const { isSecret } of suspects.filter((each) => identity && each.identity === identity)) {
      const isKeptSecret = await isSecret();
      if (isKeptSecret) return true;
    }
    return false;
  }

  async #findSuspects(isDeep: boolean): Promise<Suspect[]> {
    const found = new Map<string, Suspect["isSecret"]>();
    let foldersLeft = isDeep ? Number.POSITIVE_INFINITY : NEAREST_FOLDERS;
    const enters = ({ path, dirent }: Entry): boolean =>
      !this.isHidden(path) && !isBulk(dirent.name) && foldersLeft-- > 0;
    for await (const { path, dirent } of walk(this.root, enters)) {
      if (secrecyOf(dirent.name)) found.set(path, () => this.isSecret(this.nameOf(path)));
      if (isGitFolder(dirent.name) && !dirent.isDirectory() && (isDeep || dirname(path) === this.root))
        for (const file of await this.#settingsBehind(path)) found.set(file, async () => true);
    }
    return Promise.all([...found].map(async ([path, isSecret]) => ({ identity: await identityOf(path), isSecret })));
  }

  /** A `.git` that is a link or a pointer may lead to a folder of any name. */
  async #settingsBehind(pointer: string): Promise<string[]> {
    const common = (await gitFoldersOf(dirname(pointer)))?.common;
    if (common === undefined || !isWithin(this.root, common)) return [];
    return (await settingsIn(this.git, common)).map(({ file }) => file);
  }

  /** Where the links among the protected paths lead: a write there would change what they hold. */
  async linkedTargets(): Promise<string[]> {
    const targets = new Set<string>();
    const follow = async (path: string): Promise<void> => {
      const target = await resolveLinks(path).catch(() => path);
      if (target !== path && isWithin(this.root, target)) targets.add(target);
    };
    for (const base of new Set(this.patterns.map((pattern) => pattern.base))) {
      const top = resolve(this.root, base);
      if (!isWithin(this.root, top)) continue;
      if (this.isProtected(top)) await follow(top);
      const realTop = await resolveLinks(top).catch(() => undefined);
      if (realTop === undefined || !isWithin(this.root, realTop)) continue;
      const entries = walk(top, ({ path, dirent }) => !this.isHidden(path) && !isBulk(dirent.name));
      for await (const { path, dirent } of entries) {
        if ((dirent.isSymbolicLink() || realTop !== top) && this.isProtected(path)) await follow(path);
      }
    }
    return [...targets];
  }

  /** The real path that an agent's `written` path leads to. Throws a `Refusal` if it may not go there. */
  async locate(written: string, access: Access): Promise<string> {
    const refusal = (reason: string): Refusal => new Refusal(`${quote(written)} ${reason}`);
    if (written.includes("\0")) throw refusal("is not a valid path.");
    const outside = refusal("is outside the workspace. Give a path inside it, relative to its top folder.");
    const typed = resolve(this.root, written);
    const asWritten = await asStored(typed).catch((error: unknown) => {
      throw isWithin(this.root, typed) ? error : outside;
    });
    const real = await resolveLinks(asWritten).catch((error: unknown) => {
      throw isWithin(this.root, asWritten) ? error : outside;
    });
    if (!isWithin(this.root, real)) throw outside;
    const names = isWithin(this.root, asWritten) ? [real, asWritten] : [real];
    for (const path of names) {
      const reason = this.#closedBecause(path, access);
      if (reason) throw refusal(reason);
      const isSecret = await this.isSecret(this.nameOf(path));
      if (isSecret) throw refusal(SECRET);
    }
    const isLinkedSecret = await this.isLinkedSecret(real);
    if (isLinkedSecret)
      throw refusal("may hold secrets: agents cannot reach .env files and their like, or what one links to.");
    const isProtected =
      access === "write" &&
      (names.some((path) => this.isProtected(path)) || liesInAny(await this.linkedTargets(), real));
    if (isProtected)
      throw refusal("is protected: only a person may change it. If it is at fault and you have propose_fix, use that.");
    return real;
  }

  #closedBecause(path: string, access: Access): string | undefined {
    const parts = this.nameOf(path).split(sep);
    if (this.isHidden(path)) return "is in the data folder, which agents cannot reach.";
    if (access === "read") return undefined;
    if (parts.some(isGitFolder)) return "is protected: agents cannot write in .git.";
    return liesInAny(this.teamFiles, path)
      ? "is protected: agents cannot write the team file or a role's instructions."
      : undefined;
  }
}

/** Folders that are huge and that nobody wrote by hand. A walk enters them only if it starts there. */
export const isBulk = (name: string): boolean => name === "node_modules" || isGitFolder(name);
