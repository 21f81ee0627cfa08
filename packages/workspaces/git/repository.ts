import { appendFileSync, existsSync, lstatSync, mkdirSync, rmSync, statSync } from "node:fs";
import { dirname, join, relative, resolve, sep } from "node:path";
import { ArtelError } from "../../../schemas/errors.ts";
import { secretTreePaths } from "../secrets/left-out.ts";
import { fields, type Git, type GitOptions, type GitResult, gitFor } from "./run-git.ts";

/** The user's repository, as seen from a workspace in it. */
export interface Repository {
  readonly git: Git;
  /** The root of its working tree. */
  readonly top: string;
  /** The way from `top` to the workspace: empty, or ending in `/`. */
  readonly prefix: string;
  readonly gitDir: string;
  readonly commonDir: string;
  readonly isSha256?: boolean;
}

export type GitIn = (args: readonly string[], options?: Partial<GitOptions>) => Promise<GitResult>;

/** An empty `.git` folder is only the sandbox's mount point. */
export const hasRepository = (folder: string): boolean =>
  existsSync(join(folder, ".git", "HEAD")) ||
  (existsSync(join(folder, ".git")) && statSync(join(folder, ".git"), { throwIfNoEntry: false })?.isFile() === true);

/** Not left to git, which would take any folder with a `HEAD`, `objects` and `refs` for a repository, and obey it. */
export function topOf(folder: string): string | undefined {
  if (hasRepository(folder)) return folder;
  return dirname(folder) === folder ? undefined : topOf(dirname(folder));
}

/** Returns the reason as text if the workspace cannot count as part of the repository at `top`. */
export async function openRepository(top: string, workspace: string): Promise<Repository | string> {
  const git = gitFor(workspace);
  if (!git) return "git is not installed";
  const env = { GIT_DIR: join(top, ".git"), GIT_WORK_TREE: top };
  const found = await git(["rev-parse", "--absolute-git-dir", "--git-common-dir", "--show-object-format"], {
    cwd: top,
    env,
    mayFail: true,
  });
  const [gitDir, commonDir, format] = found.text.split("\n");
  if (!found.ok || !gitDir || !commonDir) return `git cannot read the repository at ${top} (${found.error})`;
  const prefix = top === workspace ? "" : `${relative(top, workspace).replaceAll(sep, "/")}/`;
  const isIgnored = prefix && (await git(["check-ignore", "-q", `./${prefix}`], { cwd: top, env, mayFail: true })).ok;
  if (isIgnored) return `the repository at ${top} ignores that folder`;
  return { git, top, prefix, gitDir, commonDir: resolve(top, commonDir), isSha256: format === "sha256" };
}

/** Runs git at the root of the repository. Use `withoutFilters` for a command that may read a file's content. */
export const gitIn =
  ({ git, top, gitDir }: Repository, config: Readonly<Record<string, string>> = {}): GitIn =>
  (args, options) =>
    git(args, { cwd: top, config, ...options, env: { GIT_DIR: gitDir, GIT_WORK_TREE: top, ...options?.env } });

/** `required` names the filters, as of Git LFS or git-crypt, without which a file must not be committed. */
export async function withoutFilters(repository: Repository): Promise<{ git: GitIn; required: Set<string> }> {
  const settings = fields(await gitIn(repository)(["config", "-z", "--get-regexp", "^filter\\."], { mayFail: true }));
  const config: Record<string, string> = { "core.safecrlf": "false", "core.splitIndex": "false" };
  const required = new Set<string>();
  for (const setting of settings) {
    const [key = "", value = "true"] = Buffer.from(setting, "latin1").toString().split("\n");
    const filter = key.slice(0, key.lastIndexOf("."));
    for (const program of ["clean", "smudge", "process"]) config[`${filter}.${program}`] = "";
    config[`${filter}.required`] = "false";
    if (key.endsWith(".required") && /^(true|yes|on|1)$/i.test(value)) required.add(filter.slice("filter.".length));
  }
  return { git: gitIn(repository, config), required };
}

/** Undefined on a branch that has no commit yet. */
export async function headOf(git: GitIn): Promise<string | undefined> {
  const head = await git(["rev-parse", "-q", "--verify", "HEAD^{commit}"], { mayFail: true });
  return head.ok ? head.text : undefined;
}

/** The variables that give a commit an author where the user has configured none. */
export async function identity(git: GitIn): Promise<Record<string, string>> {
  const env: Record<string, string> = {};
  for (const role of ["AUTHOR", "COMMITTER"]) {
    const known = await git(["var", `GIT_${role}_IDENT`], { mayFail: true, config: { "user.useConfigOnly": "true" } });
    if (!known.ok) Object.assign(env, { [`GIT_${role}_NAME`]: "Artel", [`GIT_${role}_EMAIL`]: "artel@localhost" });
  }
  return env;
}

/** A commit would put them in every command's sight, and make git track them. */
async function ignoreSecrets(repository: Repository, original: string): Promise<void> {
  const untracked = fields(await gitIn(repository)(["ls-files", "-z", "--others", "--exclude-standard"]));
  const secrets = [...(await secretTreePaths(original, untracked))];
  if (secrets.length === 0) return;
  const rules = secrets.map((path) => `\n/${path.replace(/[\\*?[ ]/g, "\\$&").replace(/[\r\n]/g, "?")}`);
  mkdirSync(join(repository.gitDir, "info"), { recursive: true });
  appendFileSync(join(repository.gitDir, "info", "exclude"), `${rules.join("")}\n`, "latin1");
}

/**
 * Makes a new folder of ours a repository with its files committed, but for those that are secret in the `original`.
 * One that was copied in keeps its history.
 */
export async function startRepository(folder: string, message: string, original: string = folder): Promise<void> {
  const program = gitFor(folder);
  if (!program)
    throw new ArtelError("workspace_unusable", "This team needs git, which is not installed.", "Install it.");
  const gitDir = join(folder, ".git");
  const repository = { git: program, top: folder, prefix: "", gitDir, commonDir: gitDir };
  // The copy of a linked worktree or a submodule still points at the original's repository.
  if (lstatSync(gitDir, { throwIfNoEntry: false })?.isDirectory() === false) rmSync(gitDir);
  if (!hasRepository(folder)) await program(["init", "-q", "--template="], { cwd: folder });
  const { git } = await withoutFilters(repository);
  await ignoreSecrets(repository, original);
  await git(["add", "-A"]);
  const head = await headOf(git);
  const tree = (await git(["write-tree"])).text;
  const isUnchanged = head && tree === (await git(["rev-parse", "HEAD^{tree}"])).text;
  if (isUnchanged) return;
  const options = { input: `${message}\n`, env: await identity(git) };
  const commit = await git(["commit-tree", tree, ...(head ? ["-p", head] : [])], options);
  await git(["update-ref", "HEAD", commit.text], { env: options.env });
}
