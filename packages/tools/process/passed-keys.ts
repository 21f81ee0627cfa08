import { keyIn } from "../../runtime/keys.ts";

// A command or a server may print a key that it was passed, as `curl -v` or a stack trace does. Its output goes to the log and to a model.

/** A shorter one may be an everyday word, and blanking that would spoil the output. */
const MIN_CHARS = 12;

export interface PassedKey {
  readonly name: string;
  readonly value: string;
}

export function keysAmong(passed: readonly (readonly [name: string, value: string | undefined])[]): PassedKey[] {
  const keys = passed.flatMap(([name, given]) => {
    const value = keyIn(name, given) ?? "";
    return value.length >= MIN_CHARS ? { name, value } : [];
  });
  // One may hold another.
  return keys.sort((a, b) => b.value.length - a.value.length);
}

export const withoutKeys = (text: string, keys: readonly PassedKey[]): string =>
  keys.reduce((rest, { name, value }) => rest.replaceAll(value, `[key from ${name}]`), text);

/** For the end of an output that is still growing, whose first and last words may be parts of a key. */
export function withoutCutKeys(text: string, keys: readonly PassedKey[]): string {
  let shown = withoutKeys(text, keys);
  for (const { value } of keys) {
    for (let chars = Math.min(value.length, shown.length); chars > 3; chars--) {
      if (shown.startsWith(value.slice(-chars))) shown = shown.slice(chars);
      if (shown.endsWith(value.slice(0, chars))) shown = shown.slice(0, -chars);
    }
  }
  return shown;
}
