import { randomUUID } from "node:crypto";
import { existsSync, readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { type FileLock, isLocked, tryLock } from "./file-lock.ts";

const ENDING = ".lock";
/** A younger file may be one whose owner is about to lock it. */
const MIN_AGE_MS = 10_000;

/** An owner holds a lock for as long as it lives, so its death is known at once and no lease has to run out. */
export class Owners {
  readonly #folder: string;
  #self: { readonly id: string; readonly lock: FileLock } | undefined;

  constructor(folder: string) {
    this.#folder = folder;
  }

  get self(): string {
    // Another process may be looking at the new file just now.
    while (!this.#self) {
      const id = `${process.pid}-${randomUUID()}`;
      const lock = tryLock(this.#pathOf(id));
      this.#self = lock && { id, lock };
    }
    return this.#self.id;
  }

  isSelf(owner: string): boolean {
    return owner === this.#self?.id;
  }

  isAlive(owner: string): boolean {
    return this.isSelf(owner) || isLocked(this.#pathOf(owner));
  }

  /** Whether any has died lately without closing. It forgets those that it finds, unless they are very young. */
  findDeaths(): boolean {
    const names = existsSync(this.#folder) ? readdirSync(this.#folder) : [];
    const owners = names.flatMap((name) => (name.endsWith(ENDING) ? name.slice(0, -ENDING.length) : []));
    const dead = owners.filter((owner) => !this.isAlive(owner)).map((owner) => this.#pathOf(owner));
    for (const path of dead)
      if (Date.now() - (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0) > MIN_AGE_MS)
        rmSync(path, { force: true });
    return dead.length > 0;
  }

  close(): void {
    if (!this.#self) return;
    this.#self.lock.release();
    rmSync(this.#pathOf(this.#self.id), { force: true });
  }

  #pathOf(owner: string): string {
    return join(this.#folder, owner + ENDING);
  }
}
