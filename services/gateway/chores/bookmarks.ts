import { mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { makeDataFolder } from "../../../packages/log/sqlite/driver/index.ts";

/** How far each trigger has come. The runs cannot say, since they may have been deleted. */
export class Bookmarks {
  readonly #folder: string;

  /** `folder` lies at the top of a data folder. */
  constructor(folder: string) {
    this.#folder = folder;
  }

  read(name: string): number | undefined {
    try {
      return Number.parseInt(readFileSync(join(this.#folder, name), "utf8"), 10) || undefined;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === "ENOENT") return undefined;
      throw error;
    }
  }

  /** Never back, since another gateway may be further on. */
  advance(name: string, place: number): void {
    if ((this.read(name) ?? 0) < place) this.set(name, place);
  }

  set(name: string, place: number): void {
    const draft = join(this.#folder, `${name}.${crypto.randomUUID()}`);
    makeDataFolder(dirname(this.#folder));
    mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
    writeFileSync(draft, String(place));
    renameSync(draft, join(this.#folder, name));
  }
}
