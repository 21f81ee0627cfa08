export type Remember<Key extends object, Value> = (key: Key, sources: readonly unknown[], make: () => Value) => Value;

/** Keeps one value for each key, and makes it again when any of its `sources` is another. It is freed with the key. */
export function remembering<Key extends object, Value>(): Remember<Key, Value> {
  const known = new WeakMap<Key, { readonly sources: readonly unknown[]; readonly value: Value }>();
  return (key, sources, make) => {
    const last = known.get(key);
    if (last?.sources.every((source, index) => source === sources[index])) return last.value;
    const value = make();
    known.set(key, { sources, value });
    return value;
  };
}
