import { createHash } from "node:crypto";
import { join } from "node:path";
import { own } from "../../../schemas/json.ts";
import type { SeenFiles } from "../../../schemas/types.ts";
import { readIfThere } from "./disk.ts";
import { resolveLinks } from "./paths.ts";

/** A file's bytes or their hash. `undefined` stands for a file that does not exist. */
type Content = Buffer | string | undefined;

export const hashOf = (bytes: Content = ""): string =>
  typeof bytes === "string" ? bytes : createHash("sha256").update(bytes).digest("base64url").slice(0, 22);

/** What an agent last saw of each file, by its name in the workspace, and what one call adds to that. */
export class Seen {
  readonly #known: SeenFiles;
  news: SeenFiles | undefined;

  constructor(known: SeenFiles = {}) {
    this.#known = known;
  }

  has(name: string): boolean {
    return own(this.#known, name) !== undefined;
  }

  /** Whether the agent saw something else there than `bytes`. */
  isStale(name: string, bytes: Content): boolean {
    return this.has(name) && this.#known[name] !== hashOf(bytes);
  }

  note(name: string, bytes: Content): void {
    const hash = hashOf(bytes);
    if (own(this.#known, name) !== hash) this.news = { ...this.news, [name]: hash };
  }
}

/**
 * For a call that may change any file, such as a formatter. What it does to a file that the agent knew as it was is
 * the agent's own change. Call the result once the call has ended.
 */
export async function watchSeen(known: SeenFiles, folder: string): Promise<() => Promise<SeenFiles | undefined>> {
  const seen = new Seen(known);
  const root = await resolveLinks(folder);
  const visit = async (names: string[], look: (name: string, bytes: Buffer | undefined) => void): Promise<void> => {
    for (const name of names) {
      // One that has become unreadable keeps its hash, and a write will say what is wrong with it.
      await readIfThere(join(root, name), name).then(
        (bytes) => look(name, bytes),
        () => {},
      );
    }
  };
  const current: string[] = [];
  await visit(Object.keys(known), (name, bytes) => {
    if (!seen.isStale(name, bytes)) current.push(name);
  });
  return async () => {
    await visit(current, (name, bytes) => seen.note(name, bytes));
    return seen.news;
  };
}
