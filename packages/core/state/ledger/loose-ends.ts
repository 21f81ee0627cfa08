import { kept } from "../../kept.ts";
import type { Task } from "../task.ts";
import { itemAround, leftAfter } from "./binding.ts";
import type { Entry } from "./entry.ts";

/** Calls, shelved so that an item of a long list need not look through those of all the others. */
class Shelves {
  readonly #ofLists: Map<Task | undefined, Map<Task, Set<Entry>>> = new Map();
  readonly #others: Set<Entry> = new Set();

  add(entry: Entry): void {
    const item = itemAround(entry.task);
    if (!item) {
      this.#others.add(entry);
      return;
    }
    const items = kept(this.#ofLists, item.parent, () => new Map<Task, Set<Entry>>());
    const shelf = kept(items, item, () => new Set<Entry>());
    const hasLeft = leftAfter(item, entry.seq);
    (hasLeft ? shelf : this.#others).delete(entry);
    (hasLeft ? this.#others : shelf).add(entry);
  }

  /** All that could bind the caller, and some more. What is no longer wanted is dropped on the way. */
  *near(caller: Task | undefined, isWanted: (entry: Entry) => boolean): Generator<Entry> {
    const item = caller && itemAround(caller);
    const ownList = item && this.#ofLists.get(item.parent);
    const shelves = [item && ownList?.get(item), this.#others];
    for (const items of this.#ofLists.values()) {
      if (items === ownList) continue;
      for (const [other, shelf] of items) {
        if (shelf.size > 0) shelves.push(shelf);
        else items.delete(other);
      }
    }
    for (const shelf of shelves) {
      for (const entry of shelf ?? []) {
        if (isWanted(entry)) yield entry;
        else shelf?.delete(entry);
      }
    }
  }
}

function shelve(all: Map<string, Shelves>, name: string, entry: Entry): void {
  kept(all, name, () => new Shelves()).add(entry);
}

/** Finds a ledger's open calls, and the others that are loose. With a caller, it may leave out those that cannot bind that. */
export class LooseEnds {
  readonly #byTool: Map<string, Shelves> = new Map();
  readonly #byIdentity: Map<string, Shelves> = new Map();

  /** Call it whenever a call may have come to be open. */
  note(entry: Entry): void {
    if (entry.isOpen) shelve(this.#byTool, entry.tool.name, entry);
    if (entry.isLoose) shelve(this.#byIdentity, entry.identity, entry);
  }

  /** Of one tool, or of all. */
  *open(tool: string | undefined, caller?: Task): Generator<Entry> {
    for (const [name, shelves] of this.#byTool)
      if (tool === undefined || name === tool) yield* shelves.near(caller, ({ isOpen }) => isOpen);
  }

  equalTo(identity: string, caller: Task): Entry[] {
    return [...(this.#byIdentity.get(identity)?.near(caller, ({ isLoose }) => isLoose) ?? [])];
  }
}
