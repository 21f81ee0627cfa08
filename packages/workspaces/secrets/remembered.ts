import { stat } from "node:fs/promises";

const MAX_FILES = 1024;

/** What was made from each file, for as long as the file is unchanged, so that a call seldom has to start git. */
export class Remembered<Value> {
  readonly #known: Map<string, { readonly version: string; readonly value: Promise<Value> }> = new Map();

  async of(file: string, make: () => Promise<Value>): Promise<Value> {
    const { ino, size, ctimeNs } = await stat(file, { bigint: true });
    const version = `${ino} ${size} ${ctimeNs}`;
    const known = this.#known.get(file);
    if (known?.version === version) return known.value;
    if (this.#known.size >= MAX_FILES) this.#known.clear();
    const value = make();
    this.#known.set(file, { version, value });
    value.catch(() => this.#known.delete(file));
    return value;
  }
}
