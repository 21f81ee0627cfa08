import { copyFileSync, existsSync, mkdirSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join, resolve } from "node:path";
import type { SetUp } from "../../runtime/ports.ts";
import { capture, listFiles, type Site } from "../git/capture.ts";
import type { Change, Version } from "../git/entries.ts";
import { mergeFile } from "../git/merge-file.ts";
import { gitIn, headOf } from "../git/repository.ts";
import { asInput, fields } from "../git/run-git.ts";
import { nameFor, onDisk, type TreePath, toTreePath } from "../paths.ts";
import { readRecord, writeRecord } from "../records.ts";
import type { RunFiles } from "../run-files.ts";
import { readIntents } from "./intents.ts";
import { lendIgnored } from "./lend.ts";

/** Where an agent finds its own version of a file that could not be merged. It is never merged itself. */
export const SET_ASIDE = ".artel-yours";

export interface Conflict {
  readonly path: TreePath;
  readonly kind: "marked" | "clash";
}

/** Files that are about to be written. It is recorded first, so that a crash in the middle can be made good. */
export interface Journal {
  readonly into: "outer" | "worktree";
  readonly changes: readonly Change[];
  /** The worktree's base once they are written. */
  readonly base: string;
  /** The seq that asked for the merge. */
  readonly seq?: number | undefined;
}

export interface WorktreeState {
  readonly isolation: readonly string[];
  readonly attempt?: number | undefined;
  /** The tree against which the task's changes are counted. */
  readonly base: string;
  readonly conflicts: readonly Conflict[];
  readonly journal?: Journal | undefined;
  /** The ignored files and folders that were too large to copy. */
  readonly lacks?: readonly string[] | undefined;
  /** The tree on which the team's `setup` began, and once it has succeeded, what it changed. */
  readonly setup?: { readonly from: string; readonly changes?: readonly Change[] } | undefined;
}

interface Kept {
  readonly changes: readonly Change[];
  readonly conflicts: readonly Conflict[];
}

const STATE_FILE = "state.json";
const LENT_FILE = "lent.json";

export const hasWorktrees = (runFolder: string): boolean =>
  readdirSync(runFolder).some((name) => existsSync(join(runFolder, name, STATE_FILE)));

/**
 * A linked git worktree that the repository has no record of, so nothing is left to prune there. Its git folder lies
 * beside its files, out of the agent's reach, and is always named outright: the `.git` file is for the agent alone.
 */
export class Worktree {
  readonly files: RunFiles;
  readonly isolation: readonly string[];
  readonly site: Site;
  readonly #home: string;
  readonly #top: string;
  readonly #gitDir: string;

  constructor(files: RunFiles, isolation: readonly string[]) {
    const { repository } = files;
    this.files = files;
    this.isolation = isolation;
    this.#home = join(files.folder, nameFor(JSON.stringify(isolation)));
    this.#top = join(this.#home, "tree");
    this.#gitDir = join(this.#home, "git");
    const folder = resolve(this.#top, repository.prefix);
    const git = gitIn({ ...repository, top: this.#top, gitDir: this.#gitDir });
    this.site = {
      folder,
      git: (args, options) => git(args, { cwd: folder, ...options }),
      index: join(this.#home, "index"),
      leftOut: [SET_ASIDE],
    };
  }

  static allOf(files: RunFiles): Worktree[] {
    const names = existsSync(files.folder) ? readdirSync(files.folder) : [];
    return names
      .filter((name) => /^[0-9a-f]+$/.test(name))
      .flatMap((name) => readRecord<WorktreeState>(join(files.folder, name, STATE_FILE)) ?? [])
      .map(({ isolation }) => new Worktree(files, isolation));
  }

  get task(): string {
    return this.isolation.at(-1) ?? "";
  }

  /** The worktree that this one was copied from, and is merged into. Undefined where that is the workspace. */
  get outer(): Worktree | undefined {
    return this.isolation.length > 1 ? new Worktree(this.files, this.isolation.slice(0, -1)) : undefined;
  }

  get outerSite(): Site {
    return this.outer?.site ?? this.files.workspace;
  }

  get exists(): boolean {
    return existsSync(join(this.#home, STATE_FILE));
  }

  read(): WorktreeState | undefined {
    return readRecord(join(this.#home, STATE_FILE));
  }

  write(state: WorktreeState): void {
    writeRecord(join(this.#home, STATE_FILE), state);
  }

  /** The ignored files that it was given copies of. */
  lent(): Set<TreePath> {
    return new Set(readRecord<TreePath[]>(join(this.#home, LENT_FILE)));
  }

  /** The task's files: without what was lent to it, whatever the ignore rules say by now, or what `setup` wrote. */
  async capture(include: readonly TreePath[] = []): Promise<string> {
    const { store } = this.files;
    const tree = await this.#captureAll(include);
    const state = this.read();
    if (!state) return tree;
    const ofSetup = new Map(state.setup?.changes?.map((change) => [change.path, change]));
    const lent = this.lent();
    const versions: Version[] = [];
    for (const { path, before, after } of await store.changes(state.base, tree)) {
      const made = ofSetup.get(path);
      if (before === null && lent.has(path)) versions.push([path, null]);
      else if (made) {
        const rest = await mergeFile(store, store.git, { current: after, base: made.after, incoming: made.before });
        if (rest.kind === "clean") versions.push([path, rest.entry]);
      }
    }
    return store.amend(tree, versions);
  }

  /** Changes to a capture, made fit for the files on disk, which still hold what `setup` wrote or what was lent. */
  async overSetup(changes: readonly Change[]): Promise<Change[]> {
    const onDisk = await this.entriesOnDisk(changes.map(({ path }) => path));
    return changes.map((change) => ({ ...change, before: onDisk.get(change.path) ?? null }));
  }

  /** Stores the files as they are, with those in `include` even if they are ignored or were lent. */
  async entriesOnDisk(include: readonly TreePath[]): Promise<Map<TreePath, string>> {
    return this.files.store.entries(await this.#captureAll(include));
  }

  async baseEntries(): Promise<Map<TreePath, string>> {
    const base = this.read()?.base;
    return base ? this.files.store.entries(base) : new Map();
  }

  /** When it had been filled and set up, by the file system's clock. What changed later is the task's doing. */
  readyAtMs(): number {
    return statSync(join(this.#home, LENT_FILE), { throwIfNoEntry: false })?.ctimeMs ?? 0;
  }

  /** Runs the team's `setup`, unless it has succeeded here before. */
  async setUp(run: SetUp): Promise<void> {
    const state = this.read();
    if (!state || state.setup?.changes) return;
    const from = state.setup?.from ?? (await this.#captureAll());
    this.write({ ...state, setup: { from } });
    await run(this.site.folder);
    // For `readyAtMs`.
    writeRecord(join(this.#home, LENT_FILE), [...this.lent()]);
    this.write({ ...state, setup: { from, changes: await this.files.store.changes(from, await this.#captureAll()) } });
  }

  /** A file that it began with counts even if it is ignored by now, or it would look deleted. */
  async #captureAll(include: readonly TreePath[] = []): Promise<string> {
    const known = (await this.baseEntries()).keys();
    return capture(this.files.store, this.site, {
      include: [...known, ...readIntents(this.files).written, ...include],
    });
  }

  captureOuter(include: readonly TreePath[] = []): Promise<string> {
    const { files, outer } = this;
    if (outer) return outer.capture(include);
    return capture(files.store, files.workspace, { include: [...readIntents(files).written, ...include] });
  }

  /** It exists only once its state is written, which comes last. `kept` is what an earlier worktree had not merged. */
  async create(base: string, kept?: Kept): Promise<void> {
    const { store } = this.files;
    const versions = kept?.changes.map(({ path, after }): Version => [path, after]) ?? [];
    await this.remove();
    await store.checkOut(await store.amend(base, versions), this.site.folder, this.site.index);
    await this.#link();
    const { lent, lacks } = await lendIgnored({ ...this.outerSite, uncovered: this.files.uncovered }, this.site.folder);
    // A file that is not ignored has only appeared since the capture. As a lent one, no edit of it would be merged.
    const unignored = new Set(lent.length > 0 ? await listFiles(this.files.store, this.site) : []);
    for (const path of lent) if (unignored.has(path)) rmSync(onDisk(this.site.folder, path));
    writeRecord(
      join(this.#home, LENT_FILE),
      lent.filter((path) => !unignored.has(path)),
    );
    // Kept work belongs to no attempt, so the next one catches up with the workspace.
    this.write({ isolation: this.isolation, base, conflicts: kept?.conflicts ?? [], lacks, attempt: kept && 0 });
  }

  async remove(): Promise<void> {
    rmSync(join(this.#home, STATE_FILE), { force: true });
    await rm(this.#home, { recursive: true, force: true, maxRetries: 3 });
  }

  async #link(): Promise<void> {
    const { repository } = this.files;
    const head = await headOf(gitIn(repository));
    mkdirSync(this.#gitDir);
    writeFileSync(join(this.#gitDir, "HEAD"), `${head ?? "ref: refs/worktree/unborn"}\n`);
    writeFileSync(join(this.#gitDir, "commondir"), `${repository.commonDir}\n`);
    writeFileSync(join(this.#top, ".git"), `gitdir: ${this.#gitDir}\n`);
    if (head) await this.site.git(["read-tree", head]);
    if (repository.prefix) await this.#narrow(repository.top, repository.prefix);
  }

  /** Only the workspace is checked out. The rest must not look deleted, and the ignore rules above it still hold. */
  async #narrow(top: string, prefix: string): Promise<void> {
    const all = fields(await this.site.git(["ls-files", "-z"], { cwd: this.#top }));
    const inside = toTreePath(prefix);
    const input = asInput(all.filter((path) => !path.startsWith(inside)));
    await this.site.git(["update-index", "--skip-worktree", "-z", "--stdin"], { cwd: this.#top, input });
    const parts = prefix.split("/").slice(0, -1);
    for (const rules of parts.map((_, depth) => join(...parts.slice(0, depth), ".gitignore")))
      if (existsSync(join(top, rules))) copyFileSync(join(top, rules), join(this.#top, rules));
  }
}
