import { createHash, randomUUID } from "node:crypto";
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { mkdir, mkdtemp, rename, rm, writeFile } from "node:fs/promises";
import { devNull } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { deflate } from "node:zlib";
import { nameFor, type TreePath } from "../paths.ts";
import { readRecord, writeRecord } from "../records.ts";
import { type Change, indexInfo, parseChanges, parseEntries, type Version } from "./entries.ts";
import { whileStoring } from "./gate.ts";
import { addHold, holdEarlier, namesIn } from "./holds.ts";
import type { GitIn } from "./repository.ts";
import type { Git } from "./run-git.ts";

const CONFIG = `[core]
	repositoryFormatVersion = 0
	fileMode = ${process.platform !== "win32"}
	fsync = loose-object
	fsyncMethod = batch
	protectNTFS = ${process.platform === "win32"}
[gc]
	auto = 0
`;

/** Outranks every `.gitattributes`, so files are stored and restored byte for byte. */
const ATTRIBUTES = "* -text -eol -filter -ident -working-tree-encoding\n";

function create(gitDir: string): void {
  mkdirSync(dirname(gitDir), { recursive: true });
  const draft = mkdtempSync(`${gitDir}-`);
  for (const folder of ["objects", "refs", "info", "indexes"]) mkdirSync(join(draft, folder));
  const files = { HEAD: "ref: refs/heads/none\n", config: CONFIG, "info/attributes": ATTRIBUTES };
  for (const [name, content] of Object.entries(files)) writeFileSync(join(draft, name), content, { flush: true });
  try {
    renameSync(draft, gitDir);
  } catch (error) {
    // Another process was first.
    if (!existsSync(gitDir)) throw error;
    void rm(draft, { recursive: true, force: true }).catch(() => {});
  }
}

export const EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904";

export const storeFolder = (data: string): string => join(data, "snapshots");

/** Objects that are being copied in from the user's repository. */
interface Loan {
  readonly git: GitIn;
  /** It never rejects. */
  readonly ended: Promise<void>;
}

/** Lies among the run's passing files for as long as the copying takes. */
interface LoanNote {
  readonly tree: string;
  readonly objects: string;
}

/** By the store and the run. One whose copying failed stays. */
const loans = new Map<string, Loan>();

/**
 * A git object store of our own, in the data folder. It keeps no tie to the user's repository and reads none of the
 * user's settings, so their `git gc` cannot harm a snapshot, and no attribute can make git run a program.
 */
export class Store {
  readonly gitDir: string;
  /** It waits until what the run has borrowed is the store's own. */
  readonly git: GitIn;
  /** For a command that reads no object. */
  readonly gitAtOnce: GitIn;
  readonly #loanKey: string;
  readonly #loanFile: string;
  readonly #scratch: string;
  readonly #nonce: string | undefined;

  /** `scratch` is a folder for passing files, which someone else removes in the end. `nonce` names the run that stores. */
  constructor(git: Git, data: string, scratch: string, nonce?: string) {
    const gitDir = storeFolder(data);
    if (!existsSync(gitDir)) create(gitDir);
    holdEarlier(gitDir);
    const env = { GIT_DIR: gitDir, GIT_CONFIG_GLOBAL: devNull, GIT_CONFIG_NOSYSTEM: "1" };
    this.gitDir = gitDir;
    this.gitAtOnce = (args, options) => git(args, { cwd: gitDir, ...options, env: { ...env, ...options?.env } });
    this.git = (args, options) => this.settled().then(() => this.gitAtOnce(args, options));
    this.#loanKey = `${gitDir}\0${nonce}`;
    this.#loanFile = join(scratch, `${nameFor(nonce ?? "")}.loan`);
    this.#scratch = scratch;
    this.#nonce = nonce;
  }

  async settled(): Promise<void> {
    await loans.get(this.#loanKey)?.ended;
  }

  get mayBorrow(): boolean {
    return !loans.has(this.#loanKey);
  }

  /** Runs git with the objects of another folder in reach. What is made so must be given to `copyIn`. */
  borrowing(objects: string): GitIn {
    const env = { GIT_ALTERNATE_OBJECT_DIRECTORIES: `"${objects.replace(/["\\]/g, "\\$&")}"` };
    return (args, options) => this.gitAtOnce(args, { ...options, env: { ...env, ...options?.env } });
  }

  /** Makes a held tree the store's own, while the run goes on. `ended` is told whether that succeeded. */
  copyIn(tree: string, objects: string, ended: (isOwn: boolean) => void): void {
    const git = this.borrowing(objects);
    writeRecord<LoanNote>(this.#loanFile, { tree, objects });
    const copy = async (earlier: Promise<void>): Promise<void> => {
      await earlier;
      const isOwn = await this.#pack(git, [tree]).then(
        () => true,
        () => false,
      );
      ended(isOwn);
      if (loans.get(this.#loanKey) !== loan) return;
      rmSync(this.#loanFile, { force: true });
      if (isOwn) loans.delete(this.#loanKey);
    };
    const loan: Loan = { git, ended: copy(this.settled()).catch(() => {}) };
    loans.set(this.#loanKey, loan);
  }

  /** Takes up the copying that a crash cut off. */
  resumeCopying(): void {
    const note = this.mayBorrow ? readRecord<LoanNote>(this.#loanFile) : undefined;
    if (note) this.copyIn(note.tree, note.objects, () => {});
  }

  /** Makes these objects of a held tree the store's own now, ahead of the rest. */
  async secure(ids: readonly string[]): Promise<void> {
    const loan = loans.get(this.#loanKey);
    const borrowed = loan ? ids.filter((id) => !existsSync(this.looseFile(id))) : [];
    if (loan && borrowed.length > 0) await this.#pack(loan.git, borrowed);
  }

  /** One pack, in which git reuses what the repository has compressed. It leaves out what the store's packs have. */
  #pack(git: GitIn, ids: readonly string[]): Promise<unknown> {
    return whileStoring(this.gitDir, () => {
      const packs = join(this.gitDir, "objects", "pack");
      mkdirSync(packs, { recursive: true });
      const own = namesIn(packs).flatMap((name) => (name.endsWith(".pack") ? `--keep-pack=${name}` : []));
      const flags = ["-q", "--revs", "--non-empty", "--window=0", "--delta-base-offset", ...own];
      return git(["pack-objects", ...flags, join(packs, "run-found")], { input: `${ids.join("\n")}\n` });
    });
  }

  /** All that stores an object goes through here, and returns its id, so that it stays for as long as the run. */
  hold(make: () => Promise<string>): Promise<string> {
    return whileStoring(this.gitDir, async () => {
      const id = await make();
      if (this.#nonce !== undefined) addHold(this.gitDir, this.#nonce, id);
      return id;
    });
  }

  /** As `hold`, for work that needs a scratch folder. */
  holdFromScratch(make: (folder: string) => Promise<string>): Promise<string> {
    return this.hold(() => this.inScratch(make));
  }

  /** Each piece of work has an index file of its own in here, so a crash leaves no lock that could stop the next. */
  async inScratch<Result>(work: (folder: string) => Promise<Result>): Promise<Result> {
    mkdirSync(this.#scratch, { recursive: true, mode: 0o700 });
    const folder = await mkdtemp(join(this.#scratch, "scratch-"));
    try {
      return await work(folder);
    } finally {
      await rm(folder, { recursive: true, force: true });
    }
  }

  /** Where an object lies until it is packed. */
  looseFile(id: string): string {
    return join(this.gitDir, "objects", id.slice(0, 2), id.slice(2));
  }

  /** Stores a file's content as a loose object, which takes no git process. Returns its id. */
  put(content: Buffer): Promise<string> {
    return this.hold(() => this.#write(content));
  }

  async #write(content: Buffer): Promise<string> {
    const object = Buffer.concat([Buffer.from(`blob ${content.length}\0`), content]);
    const id = createHash("sha1").update(object).digest("hex");
    const file = this.looseFile(id);
    if (existsSync(file)) return id;
    const draft = join(dirname(file), `tmp_obj_${randomUUID()}`);
    const [packed] = await Promise.all([promisify(deflate)(object), mkdir(dirname(file), { recursive: true })]);
    await writeFile(draft, packed, { flush: true });
    await rename(draft, file);
    return id;
  }

  async has(tree: string): Promise<boolean> {
    return /^[0-9a-f]{40}$/.test(tree) && (await this.git(["cat-file", "-e", tree], { mayFail: true })).ok;
  }

  async entries(tree: string): Promise<Map<TreePath, string>> {
    return parseEntries(await this.git(["ls-tree", "-r", "-z", tree]));
  }

  async changes(from: string, to: string): Promise<Change[]> {
    return from === to ? [] : parseChanges(await this.git(["diff-tree", "-r", "-z", "--no-renames", from, to]));
  }

  async amend(tree: string, versions: readonly Version[]): Promise<string> {
    if (versions.length === 0) return tree;
    return this.holdFromScratch(async (folder) => {
      const env = { GIT_INDEX_FILE: join(folder, "index") };
      await this.git(["read-tree", tree], { env });
      await this.git(["update-index", "-z", "--index-info"], { env, input: indexInfo(versions) });
      return (await this.git(["write-tree"], { env })).text;
    });
  }

  /** Writes files into a folder that holds nothing yet. With `index`, it keeps what lets a capture skip them. */
  async checkOut(files: string | readonly Version[], target: string, index?: string): Promise<void> {
    mkdirSync(target, { recursive: true });
    await this.inScratch(async (folder) => {
      const options = { cwd: target, env: { GIT_INDEX_FILE: index ?? join(folder, "index"), GIT_WORK_TREE: target } };
      if (typeof files === "string") await this.git(["read-tree", files], options);
      else await this.git(["update-index", "-z", "--index-info"], { ...options, input: indexInfo(files) });
      await this.git(["checkout-index", "-a", "-f", "-u"], options);
    });
  }
}
