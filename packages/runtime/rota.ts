import { kept } from "../core/kept.ts";

interface Group<Item> {
  readonly urgent: Set<Item>;
  readonly others: Set<Item>;
}

/** A queue that goes round its groups in turn. Within a group, what is urgent goes first, and then what came first. */
export class Rota<Item> {
  size = 0;
  /** In the order of their turns. */
  readonly #groups: Map<string, Group<Item>> = new Map();

  add(name: string, item: Item, isUrgent = false): void {
    const group = kept(this.#groups, name, () => ({ urgent: new Set<Item>(), others: new Set<Item>() }));
    (isUrgent ? group.urgent : group.others).add(item);
    this.size++;
  }

  /** Returns whether it was there. */
  delete(name: string, item: Item): boolean {
    const group = this.#groups.get(name);
    const wasThere = group !== undefined && (group.urgent.delete(item) || group.others.delete(item));
    if (!wasThere) return false;
    this.size--;
    if (group.urgent.size + group.others.size === 0) this.#groups.delete(name);
    return true;
  }

  /** Takes the next that may go. A group that is passed over keeps its turn. */
  take(mayGo: (item: Item) => boolean = () => true): Item | undefined {
    for (const [name, group] of this.#groups) {
      const [item] = group.urgent.size > 0 ? group.urgent : group.others;
      if (item === undefined || !mayGo(item)) continue;
      this.#groups.delete(name);
      this.#groups.set(name, group);
      this.delete(name, item);
      return item;
    }
    return undefined;
  }
}
