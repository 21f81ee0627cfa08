import { randomUUID } from "node:crypto";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { readdir, rm, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import { z } from "zod";
import type { Event } from "../../schemas/types.ts";
import { hex } from "./ids.ts";

const KEPT_MS = 30 * 24 * 60 * 60 * 1000;

const Stored = z.object({
  v: z.literal(1),
  holder: z.string(),
  /** The run's last seq when the holder took it over. */
  since: z.number(),
  /** The spans that ended up to this seq have been exported. */
  exported: z.number(),
});
type Stored = z.infer<typeof Stored>;

function read(path: string): Stored | undefined {
  try {
    return Stored.parse(JSON.parse(readFileSync(path, "utf8")));
  } catch {
    return undefined;
  }
}

/**
 * How far a run's spans have been exported. The file exists while a process holds the run, so one that is found tells
 * of a killed process, and of the spans that died with it. Without it only spans are lost, so no error here counts.
 */
export class Bookmark {
  /** The spans that ended after this seq of the history are the new holder's to export. */
  readonly owedAfter: number;
  readonly #path: string;
  readonly #stored: Stored;
  #state: "taken" | "released" | "lost" = "released";

  constructor(path: string, history: readonly Event[]) {
    const left = history.length > 0 ? read(path) : undefined;
    // A worker with another data folder may have had the run since. The last holder's own recovery is its first event.
    const isLatest = left && !history.slice(left.since + 1).some(({ type }) => type === "run.recovered");
    this.owedAfter = isLatest ? left.exported : history.length;
    this.#path = path;
    this.#stored = { v: 1, holder: randomUUID(), since: history.length, exported: this.owedAfter };
    this.#save();
  }

  /** Another process has taken the run while this one was frozen, and exports what this one had not. */
  get isLost(): boolean {
    if (this.#state === "taken" && read(this.#path)?.holder !== this.#stored.holder) this.#state = "lost";
    return this.#state === "lost";
  }

  advance(seq: number): void {
    this.#stored.exported = seq;
    if (!this.isLost && this.#state === "taken") this.#save();
  }

  /** This process answers for the spans that it has yet to export. */
  release(): void {
    if (this.isLost || this.#state === "released") return;
    this.#state = "released";
    try {
      rmSync(this.#path);
    } catch {}
  }

  #save(): void {
    try {
      if (this.#state !== "taken") mkdirSync(dirname(this.#path), { recursive: true, mode: 0o700 });
      // The text only grows, so it can be overwritten in place. Truncating first would make ext4 write to the disk.
      writeFileSync(this.#path, JSON.stringify(this.#stored), {
        flag: this.#state === "taken" ? "r+" : "w",
        mode: 0o600,
      });
      this.#state = "taken";
    } catch {
      this.#state = "released";
    }
  }
}

/** Of a run that has been deleted. */
export const dropBookmark = (data: string, nonce: string): Promise<void> =>
  rm(join(data, "traces", hex(nonce, 32)), { force: true });

/** Removes those of runs that were never taken up again from this folder. */
export async function pruneBookmarks(folder: string): Promise<void> {
  for (const name of await readdir(folder)) {
    const path = join(folder, name);
    const isOld = (await stat(path)).mtimeMs < Date.now() - KEPT_MS;
    if (isOld) await rm(path);
  }
}
