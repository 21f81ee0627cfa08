/** Each check has a name, which a failure starts with. */
export function check(holds: unknown, name: string, detail: string): asserts holds {
  if (!holds) throw new Error(`${name}: ${detail}`);
}
