import { randomUUID } from "node:crypto";
import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { makeDataFolder, Owners } from "../../../packages/log/sqlite/driver/index.ts";
import { parseJson } from "../../../schemas/json.ts";

const Mark = z.object({ owner: z.string(), run: z.string(), folder: z.string(), identity: z.string().optional() });
export type Unmark = (outcome?: { readonly isInDoubt?: boolean }) => void;
export type Mark = z.infer<typeof Mark>;

/** Tells a folder from a later one of the same name. */
function identityOf(folder: string): string | undefined {
  const stats = statSync(folder, { throwIfNoEntry: false });
  return stats && `${stats.ino} ${stats.birthtimeMs}`;
}

/** Marks the workspaces that may turn out to be no run's, so that a gateway's death leaves none behind for good. */
export class Unsettled {
  readonly #data: string;
  readonly #folder: string;
  readonly #owners: Owners;
  readonly #inUse: Set<string> = new Set();

  constructor(data: string) {
    this.#data = data;
    this.#folder = join(data, "unsettled");
    this.#owners = new Owners(this.#folder);
  }

  /** Returns the function that takes the mark away or, if nobody knows yet whether the run has the folder, leaves it. */
  mark(run: string, folder: string): Unmark {
    makeDataFolder(this.#data);
    const owner = this.#owners.self;
    const path = join(this.#folder, `${randomUUID()}.json`);
    writeFileSync(path, JSON.stringify({ owner, run, folder, identity: identityOf(folder) } satisfies Mark), {
      mode: 0o600,
    });
    this.#inUse.add(path);
    return ({ isInDoubt } = {}) => {
      this.#inUse.delete(path);
      if (!isInDoubt) rmSync(path, { force: true });
    };
  }

  /** Hands over each folder that was marked at least `graceMs` ago, by a gateway that is dead or has given up on it. */
  async sweep(graceMs: number, settle: (mark: Mark) => Promise<void>): Promise<void> {
    const names = existsSync(this.#folder) ? readdirSync(this.#folder) : [];
    for (const path of names.flatMap((name) => (name.endsWith(".json") ? join(this.#folder, name) : []))) {
      const stats = statSync(path, { throwIfNoEntry: false });
      const mark = stats && Mark.safeParse(parseJson(readFileSync(path))).data;
      if (!mark || this.#inUse.has(path) || Date.now() - stats.mtimeMs < graceMs) continue;
      if (this.#owners.isAlive(mark.owner) && !this.#owners.isSelf(mark.owner)) continue;
      if (identityOf(mark.folder) === mark.identity) await settle(mark);
      rmSync(path, { force: true });
    }
    this.#owners.findDeaths();
  }

  close(): void {
    this.#owners.close();
  }
}
