import { ArtelError } from "../../../schemas/errors.ts";

const MARK = "#";

/** The id of a command that its sender may repeat: a name that the sender chose, and a hash of what it asks for. */
export const repeatableId = (name: string, content: string): string => name + MARK + content;

export const isRepeatable = (id: string): boolean => id.includes(MARK);

export const nameOf = (id: string): string => id.split(MARK, 1)[0] ?? id;

export const keyReused = (): ArtelError =>
  new ArtelError(
    "conflict",
    "That Idempotency-Key was used for another request to this run.",
    "Give each request a key of its own, and repeat a key only with the same request.",
  );

/** The commands that have taken effect. */
export class CommandIds {
  readonly #byName: Map<string, { readonly id: string; readonly seq: number }> = new Map();

  add(id: string, seq: number): void {
    this.#byName.set(nameOf(id), { id, seq });
  }

  /** Of the last event that names it. */
  seqOf(name: string): number | undefined {
    return this.#byName.get(name)?.seq;
  }

  /** @throws ArtelError if its name was given to another command. */
  has(id: string): boolean {
    const known = this.#byName.get(nameOf(id))?.id;
    if (known === undefined || known === id) return known === id;
    throw keyReused();
  }
}
