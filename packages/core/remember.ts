export type Remember<Key extends object, Value> = (key: Key, sources: readonly unknown[], make: () => Value) => Value;

function areSame(some: readonly unknown[], others: readonly unknown[]): boolean {
  for (let index = 0; index < some.length; index++) if (some[index] !== others[index]) return false;
  return some.length === others.length;
}

/** Keeps one value for each key, and makes it again when any of its `sources` is another. It is freed with the key. */
export function remembering<Key extends object, Value>(): Remember<Key, Value> {
  const known = new WeakMap<Key, { readonly sources: readonly unknown[]; readonly value: Value }>();
  return (key, sources, make) => {
    const last = known.get(key);
    if (last && areSame(last.sources, sources)) return last.value;
    const value = make();
    known.set(key, { sources, value });
    return value;
  };
}
