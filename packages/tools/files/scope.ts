import { execFile } from "node:child_process";
import { realpath } from "node:fs/promises";
import { join, relative } from "node:path";
import { rgPath } from "@vscode/ripgrep";
import { isWithin } from "../../workspaces/paths.ts";
import { repositoryAround } from "../../workspaces/secrets/index.ts";
import { passedEnvironment } from "../process/environment.ts";
import { stepsDown } from "../sandbox/placeholders.ts";
import { isBulk } from "./file-access.ts";
import type { FileCall } from "./file-call.ts";
import { pathForGit, RUN_NOTHING } from "./git.ts";
import { lookAt } from "./paths.ts";

/** No rule names it, so git ignores it only where it ignores a whole folder. */
const ANY_FILE = "artel-any-file";
const RIPGREP = ["--no-config", "--hidden", "--no-ignore-dot", "--null", "--iglob=!.git", "--glob=!node_modules"];

interface Printed {
  readonly names: string[];
  readonly errors: string[];
}

/** The files under one folder that an agent may see and that git does not ignore; or all, if it ignores the folder. */
export class Scope {
  readonly #call: FileCall;
  readonly #top: string;
  /** Whose rules hold. Without one, those of the workspace's own `.gitignore` files do. */
  #repository: string | undefined;
  #isIgnored = false;

  private constructor(call: FileCall, top: string) {
    this.#call = call;
    this.#top = top;
  }

  static async of(call: FileCall, top: string): Promise<Scope> {
    const scope = new Scope(call, top);
    const { root } = call.fileAccess;
    scope.#repository = await repositoryAround(top);
    if (scope.#repository === top) return scope;
    const inRoot = join(root, ANY_FILE);
    const inTop = join(top, ANY_FILE);
    const isSubfolder = !isWithin(root, scope.#repository ?? root);
    const ignored = await scope.ignoredAmong(isSubfolder ? [inRoot, inTop] : [inTop]);
    // A workspace that its repository ignores, as a server's may be, is no part of it.
    if (ignored.has(inRoot)) scope.#repository = undefined;
    else scope.#isIgnored = ignored.has(inTop);
    return scope;
  }

  /** Paths are absolute. Only a repository can tell. */
  async ignoredAmong(paths: readonly string[]): Promise<Set<string>> {
    const repository = this.#repository;
    if (!repository || this.#isIgnored || paths.length === 0) return new Set();
    const input = paths.map((path) => `./${relative(repository, path)}\0`).join("");
    const names = await this.#git(["check-ignore", "-z", "--stdin"], repository, input);
    return new Set(names.map((name) => join(repository, name)));
  }

  /**
   * The names in the workspace of the files that ripgrep prints, given `flags`, and its complaints. Tracked files that
   * match an ignore rule are unknown to it, and are all added.
   */
  async files(flags: readonly string[]): Promise<Printed> {
    const [found, tracked] = await Promise.all([this.#found(flags), this.#trackedYetIgnored()]);
    const { fileAccess } = this.#call;
    const hidden = fileAccess.hidden
      .filter((path) => fileAccess.isHidden(path))
      .map((path) => `${fileAccess.nameOf(path)}/`);
    const names = [...new Set([...found.names, ...tracked])];
    const secrets = await fileAccess.secretsAmong(names);
    const isVisible = (name: string): boolean =>
      !secrets.has(name) && !hidden.some((folder) => name.startsWith(folder));
    return { names: names.filter(isVisible), errors: found.errors };
  }

  async #found(flags: readonly string[]): Promise<Printed> {
    if (this.#isIgnored) return this.#ripgrep([...flags, "--no-ignore"], this.#top);
    if (this.#repository) return this.#ripgrep(flags, this.#top);
    // Ripgrep reads the rules above its start up to `/`, or not at all. So it starts at the first that count.
    const { root } = this.#call.fileAccess;
    const above = [root, ...stepsDown(root, this.#top)];
    const rules = await Promise.all(above.map((folder) => lookAt(join(folder, ".gitignore"))));
    const start = above[rules.findIndex(Boolean)] ?? this.#top;
    const own = ["--no-require-git", "--no-ignore-parent", "--no-ignore-global"];
    const found = await this.#ripgrep([...flags, ...own], start);
    if (start === this.#top || found.names.length > 0) return found;
    this.#isIgnored = (await this.#ripgrep(["--files", ...own], start)).names.length === 0;
    return this.#isIgnored ? this.#found(flags) : found;
  }

  async #trackedYetIgnored(): Promise<string[]> {
    if (!this.#repository || this.#isIgnored) return [];
    const names = await this.#git(["ls-files", "-z", "--cached", "--ignored", "--exclude-standard"], this.#top);
    const paths = names.filter((name) => !name.split("/").some(isBulk)).map((name) => join(this.#top, name));
    const isPlainFile = async (path: string): Promise<boolean> =>
      (await lookAt(path))?.isFile() === true && (await realpath(path)) === path;
    const arePlain = await Promise.all(paths.map(isPlainFile));
    return paths.filter((_, index) => arePlain[index]).map((path) => this.#call.fileAccess.nameOf(path));
  }

  async #ripgrep(flags: readonly string[], start: string): Promise<Printed> {
    const { fileAccess, env } = this.#call;
    const hidden = fileAccess.hidden
      .filter((path) => fileAccess.isHidden(path) && isWithin(start, path))
      .map((path) => `--glob=!/${relative(start, path).replace(/[\\*?[\]{} ]/g, "\\$&")}`);
    const { names, errors } = await this.#run(rgPath, [...RIPGREP, ...hidden, ...flags, "./"], start, env.PATH);
    const prefixOf = (folder: string): string => (folder === fileAccess.root ? "" : `${fileAccess.nameOf(folder)}/`);
    const from = prefixOf(start);
    const under = prefixOf(this.#top);
    return { names: names.map((name) => from + name.slice(2)).filter((name) => name.startsWith(under)), errors };
  }

  /** Nothing, if git is missing or refuses the repository. Ripgrep still follows the rules then. */
  async #git(args: readonly string[], folder: string, input?: string): Promise<string[]> {
    const { fileAccess, env, signal } = this.#call;
    const path = await pathForGit(env, [fileAccess.root, fileAccess.workspace, ...fileAccess.hidden]);
    const printed = await this.#run("git", [...RUN_NOTHING, ...args], folder, path, input).catch(() =>
      signal.throwIfAborted(),
    );
    return printed?.names ?? [];
  }

  #run(
    program: string,
    args: readonly string[],
    cwd: string,
    PATH: string | undefined,
    input?: string,
  ): Promise<Printed> {
    const env = { ...passedEnvironment(this.#call.env, ["XDG_CONFIG_HOME"]), PATH };
    const options = { cwd, env, signal: this.#call.signal, maxBuffer: Infinity };
    return new Promise((resolve, reject) => {
      const child = execFile(program, args, options, (error, stdout, stderr) => {
        if (error && typeof error.code !== "number") reject(error);
        else
          resolve({ names: stdout.split("\0").slice(0, -1), errors: error ? stderr.split("\n").filter(Boolean) : [] });
      });
      child.stdin?.on("error", () => {}).end(input);
    });
  }
}
