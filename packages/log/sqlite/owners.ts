import { randomUUID } from "node:crypto";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { type FileLock, isLocked, tryLock } from "../../sqlite/index.ts";

/** An owner holds a lock for as long as it lives, so its death is known at once and no lease has to run out. */
export class Owners {
  readonly #folder: string;
  #self: { readonly id: string; readonly lock: FileLock | undefined } | undefined;

  constructor(data: string) {
    this.#folder = join(data, "owners");
  }

  get self(): string {
    if (!this.#self) {
      const id = `${process.pid}-${randomUUID()}`;
      this.#self = { id, lock: tryLock(this.#pathOf(id)) };
    }
    return this.#self.id;
  }

  isAlive(owner: string): boolean {
    if (owner === this.#self?.id || isLocked(this.#pathOf(owner))) return true;
    rmSync(this.#pathOf(owner), { force: true });
    return false;
  }

  close(): void {
    if (!this.#self) return;
    this.#self.lock?.release();
    rmSync(this.#pathOf(this.#self.id), { force: true });
  }

  #pathOf(owner: string): string {
    return join(this.#folder, `${owner}.lock`);
  }
}
