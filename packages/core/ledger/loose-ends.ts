import type { Task } from "../task/task.ts";
import { itemOf } from "./binding.ts";
import { type Entry, hasLeftItsList } from "./entry.ts";

/** The calls of one tool that are open or closed, shelved so that an item need not look through those of all others. */
export class LooseEnds {
  readonly #ofLists: Map<Task | undefined, Map<Task, Set<Entry>>> = new Map();
  readonly #others: Set<Entry> = new Set();

  add(entry: Entry): void {
    const item = itemOf(entry.task);
    if (!item) {
      this.#others.add(entry);
      return;
    }
    const items = this.#ofLists.get(item.parent) ?? new Map<Task, Set<Entry>>();
    const shelf = items.get(item) ?? new Set<Entry>();
    this.#ofLists.set(item.parent, items.set(item, shelf));
    const hasLeft = hasLeftItsList(item);
    (hasLeft ? shelf : this.#others).delete(entry);
    (hasLeft ? this.#others : shelf).add(entry);
  }

  /** All that could bind the caller, and some more. Without a caller, all. */
  *near(caller?: Task): Generator<Entry> {
    const item = caller && itemOf(caller);
    const own = item && this.#ofLists.get(item.parent);
    const shelves = [own?.get(item as Task), this.#others];
    for (const items of this.#ofLists.values()) if (items !== own) shelves.push(...items.values());
    for (const shelf of shelves) {
      for (const entry of shelf ?? []) {
        if (entry.isSettled) shelf?.delete(entry);
        else yield entry;
      }
    }
  }
}
