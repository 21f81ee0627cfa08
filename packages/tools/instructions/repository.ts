import { dirname, join, relative, resolve } from "node:path";
import type { InstructionsRequest } from "../../core/index.ts";
import { isAmongUploads } from "../../core/state/uploads.ts";
import { quote } from "../../core/text.ts";
import { isWithin } from "../../workspaces/paths.ts";
import { repositoryAround } from "../../workspaces/secrets/index.ts";
import { FileAccess, type Hideouts } from "../files/file-access.ts";
import type { FileCall } from "../files/file-call.ts";
import { lookAt, resolveLinks } from "../files/paths.ts";
import { readFile } from "../files/reading.ts";
import { Seen } from "../files/seen.ts";
import { Refusal } from "../refusal.ts";

export interface Found {
  readonly path: string;
  /** Where its links lead. */
  readonly real: string;
  readonly text: string;
}

export class Uploaded extends Refusal {}

export const isAbove = (name: string): boolean => name === ".." || name.startsWith("../");

/** Whether git ignores this folder of the call's root. It is asked about a file that no rule names. */
async function isIgnored({ fileAccess }: FileCall, folder: string): Promise<boolean> {
  const asked = fileAccess.git(
    ["check-ignore", "--quiet", "--", `./${join(folder, "artel-any-file")}`],
    fileAccess.root,
  );
  return asked.then(
    () => true,
    () => false,
  );
}

/** The repository around the workspace. A workspace that it ignores or hides, as a server's may be, is no part of it. */
async function around(inner: FileCall, request: InstructionsRequest, options: Hideouts): Promise<FileCall | undefined> {
  const { workspace } = inner.fileAccess;
  const top = await repositoryAround(workspace);
  if (top === undefined || top === workspace) return undefined;
  // Of the folders that Artel makes, only a branch's worktree has more of the project above it.
  const isMadeApart = request.isFresh && !isWithin(await resolveLinks(options.data), dirname(top));
  if (isMadeApart) return undefined;
  // A repository of the home folder holds settings, and is not the project of all that lies below it.
  const isOfHome = isWithin(top, await resolveLinks(options.env.HOME || "/"));
  if (isOfHome) return undefined;
  const fileAccess = await FileAccess.of({ ...request, workspace: top }, top, options);
  const outer = { ...inner, fileAccess };
  const isApart = fileAccess.isHidden(workspace) || (await isIgnored(outer, fileAccess.nameOf(workspace)));
  return isApart ? undefined : outer;
}

/** Reads a repository by the rules of `read_file`. Its names start at the workspace, so those above it begin with `..`. */
export class Repository {
  readonly #inner: FileCall;
  readonly #outer: FileCall | undefined;
  readonly #uploads: readonly string[];

  private constructor(inner: FileCall, outer: FileCall | undefined, uploads: readonly string[]) {
    this.#inner = inner;
    this.#outer = outer;
    this.#uploads = uploads;
  }

  static async of(
    options: Hideouts,
    request: InstructionsRequest,
    folder: string,
    signal: AbortSignal,
  ): Promise<Repository> {
    const fileAccess = await FileAccess.of(request, folder, options);
    const inner = { fileAccess, seen: new Seen(), canRead: true, env: options.env, signal, nonce: request.nonce };
    return new Repository(inner, await around(inner, request, options), request.uploads ?? []);
  }

  /** The folders from its top down to the workspace. */
  get wayDown(): string[] {
    const { workspace } = this.#inner.fileAccess;
    const top = this.#outer?.fileAccess.root ?? workspace;
    const folders = ["."];
    for (let folder = workspace; folder !== top; folder = dirname(folder))
      folders.unshift(relative(workspace, dirname(folder)));
    return folders;
  }

  /** The name of a path that is written in a file of `folder`. */
  nameOf(folder: string, written: string): string {
    const { workspace } = this.#inner.fileAccess;
    return relative(workspace, resolve(workspace, folder, written));
  }

  /** A task's worktree is a copy of the workspace, so what lies above is looked for in the repository itself. */
  pathOf(name: string): string {
    const { root, workspace } = this.#inner.fileAccess;
    return resolve(isAbove(name) ? workspace : root, name);
  }

  ignores(folder: string): Promise<boolean> {
    return isIgnored(this.#inner, folder);
  }

  /** Rejects if an agent may not read it, or a request brought it. */
  async read(path: string): Promise<Found> {
    const real = await this.#locate(path);
    if ([path, real].some((name) => isAmongUploads(this.#uploads, name)))
      throw new Uploaded(`${quote(path)} came with the request.`);
    const call = isAbove(real) && this.#outer ? this.#outer : this.#inner;
    const { text } = await readFile(call, { path: call.fileAccess.nameOf(this.pathOf(real)) });
    return { path, real, text: text.replace(/\r\n?/g, "\n") };
  }

  async readIfAllowed(path: string): Promise<Found | undefined> {
    const isThere = await lookAt(this.pathOf(path));
    return isThere && this.read(path).catch(() => void this.#inner.signal.throwIfAborted());
  }

  async #locate(name: string): Promise<string> {
    const inner = this.#inner.fileAccess;
    const outer = this.#outer?.fileAccess;
    if (!outer || !isAbove(name)) return inner.nameOf(await inner.locate(name, "read"));
    const real = await outer.locate(resolve(inner.workspace, name), "read");
    const isLinkedSecret = await inner.isLinkedSecret(real);
    if (isLinkedSecret) throw new Refusal(`${quote(name)} may hold secrets.`);
    return relative(inner.workspace, real);
  }
}
