import { freeName } from "../../../packages/core/team/root-steps.ts";
import type { Redact } from "../../../packages/hosting/redaction.ts";
import { parseStored } from "../../../schemas/json.ts";

/** A string, with the colon that makes it a key, or a number. */
const VALUE = /("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?|-?\d[\d.eE+-]*/g;

const parses = (text: string): boolean => parseStored(text) !== undefined;

/** One document, or one on each line. */
const isJson = (text: string): boolean =>
  /^\s*[[{]/.test(text) && (parses(text) || text.split("\n").every((line) => line.trim() === "" || parses(line)));

/** Each is replaced where it stands. To parse and write the whole would round long numbers, and lose the layout. */
function redactValues(json: string, redact: Redact): string {
  const names = new Map<string, string>();
  const taken = new Set<string>();
  const nameFor = (key: string): string => {
    const name = names.get(key) ?? freeName(redact(key), (each) => taken.has(each), 2);
    names.set(key, name);
    taken.add(name);
    return name;
  };
  return json.replace(VALUE, (written, quoted: string | undefined, colon = "") => {
    const value: string = quoted ? JSON.parse(quoted) : written;
    const redacted = colon ? nameFor(value) : redact(value);
    return redacted === value ? written : JSON.stringify(redacted) + colon;
  });
}

/** A file's text. JSON stays JSON. */
export function redactText(text: string, redact: Redact): string {
  if (!isJson(text)) return redact(text);
  const byValue = redactValues(text, redact);
  // A function may know a value only by the key before it.
  const whole = redact(byValue);
  return isJson(whole) ? whole : byValue;
}
