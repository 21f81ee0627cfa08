import { mkdirSync, readdirSync, realpathSync } from "node:fs";
import { join } from "node:path";
import type { Place } from "../core/index.ts";
import { Owners } from "../log/sqlite/driver/index.ts";
import { nameFor } from "../workspaces/paths.ts";
import { dropSetAside, removeFolder } from "./leftovers.ts";

/**
 * The folders in which a queue's worker runs the commands of runs whose workspace its machine lacks. It hears of a
 * run's deletion only while it has the run's partition, so no folder outlasts that.
 */
export class StandIns {
  /** A real path. */
  readonly folder: string;
  readonly #data: string;
  readonly #owners: Owners;
  readonly #partitionOf: (run: string) => number;

  constructor(data: string, partitionOf: (run: string) => number) {
    const all = join(realpathSync(data), "queues");
    this.#data = data;
    this.#owners = new Owners(all);
    this.#partitionOf = partitionOf;
    this.folder = join(all, this.#owners.self);
  }

  make({ run, nonce }: Place): string {
    const folder = join(this.#folderOf(run), nameFor(nonce));
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    return folder;
  }

  async dropRun(run: string): Promise<void> {
    await removeFolder(this.#folderOf(run));
    await dropSetAside(this.#data, run);
  }

  dropPartition(partition: number): Promise<void> {
    return removeFolder(join(this.folder, String(partition)));
  }

  /** Removes those of the workers that died. */
  async sweep(): Promise<void> {
    const all = join(this.folder, "..");
    for (const entry of readdirSync(all, { withFileTypes: true })) {
      const isWorkers = entry.isDirectory() && /^\d+-[0-9a-f-]{36}$/.test(entry.name);
      if (isWorkers && !this.#owners.isAlive(entry.name)) await removeFolder(join(all, entry.name));
    }
    this.#owners.findDeaths();
  }

  async close(): Promise<void> {
    await removeFolder(this.folder).finally(() => this.#owners.close());
  }

  #folderOf(run: string): string {
    return join(this.folder, String(this.#partitionOf(run)), nameFor(run));
  }
}
