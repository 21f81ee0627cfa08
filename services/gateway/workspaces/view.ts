import { opendir, realpath, stat } from "node:fs/promises";
import { join, relative } from "node:path";
import { isWithin } from "../../../packages/workspaces/paths.ts";
import { secretsIn } from "../../../packages/workspaces/secrets/left-out.ts";
import { API_CAPS, type Listing } from "../../../schemas/api.ts";
import { ArtelError } from "../../../schemas/errors.ts";
import { isAbsence, namesIn, openResolved } from "./paths.ts";

/** Case is ignored, as some file systems ignore it. */
const IN_GIT = /(^|\/)\.git(\/|$)/i;
const SNIFFED_BYTES = 8192;

export interface FoundFile {
  readonly isText: boolean;
  read(): AsyncGenerator<Uint8Array, void>;
}

/** What a client may see of one workspace. What is private or lies outside looks the same as what is missing. */
export class WorkspaceView {
  readonly #folder: string;
  readonly #hidden: readonly string[];

  /** `hidden` are the real paths of Artel's own folders, which a local run's workspace often holds. */
  constructor(folder: string, hidden: readonly string[]) {
    this.#folder = folder;
    this.#hidden = hidden;
  }

  async open(path: string): Promise<Listing | FoundFile> {
    const names = path === "" ? [] : namesIn(path, "path");
    try {
      const root = await realpath(this.#folder);
      const real = await this.#resolve(root, names);
      const stats = real === undefined ? undefined : await stat(real);
      if (real && stats?.isDirectory()) return await this.#list(root, names, real);
      if (real && stats?.isFile()) return { isText: await looksLikeText(real), read: () => read(real) };
    } catch (error) {
      if (!isAbsence(error) && (error as NodeJS.ErrnoException).code !== "EACCES") throw error;
    }
    throw new ArtelError(
      "not_found",
      `The workspace has no readable ${JSON.stringify(path || ".")}.`,
      "List its folder to see what there is; .env files and other credentials, .git and links that lead outside are never served.",
    );
  }

  async #resolve(root: string, names: readonly string[]): Promise<string | undefined> {
    const real = await realpath(join(root, ...names));
    const paths = [names.join("/"), relative(root, real)];
    const isPrivate = paths.some((path) => IN_GIT.test(path)) || (await secretsIn(root, paths)).size > 0;
    const isHidden = this.#hidden.some((folder) => isWithin(root, folder) && isWithin(folder, real));
    return isWithin(root, real) && !isPrivate && !isHidden ? real : undefined;
  }

  async #list(root: string, names: readonly string[], folder: string): Promise<Listing> {
    const listing: Listing = { path: names.join("/"), entries: [], truncated: false };
    for await (const { name } of await opendir(folder)) {
      listing.truncated = listing.entries.length === API_CAPS.listingEntries;
      if (listing.truncated) break;
      const stats = await this.#resolve(root, [...names, name])
        .then((real) => (real === undefined ? undefined : stat(real)))
        .catch(() => undefined);
      if (stats?.isDirectory()) listing.entries.push({ name, kind: "folder" });
      else if (stats?.isFile()) listing.entries.push({ name, kind: "file", bytes: stats.size });
    }
    listing.entries.sort((a, b) => (a.name < b.name ? -1 : 1));
    return listing;
  }
}

async function looksLikeText(path: string): Promise<boolean> {
  const file = await openResolved(path);
  const { buffer, bytesRead } = await file.read(Buffer.alloc(SNIFFED_BYTES)).finally(() => file.close());
  try {
    // As a stream, since the sample may end inside a character.
    return !new TextDecoder("utf-8", { fatal: true })
      .decode(buffer.subarray(0, bytesRead), { stream: true })
      .includes("\0");
  } catch {
    return false;
  }
}

async function* read(path: string): AsyncGenerator<Uint8Array, void> {
  yield* (await openResolved(path)).createReadStream();
}
