import { createHash, randomInt } from "node:crypto";

/** Without the letters that are read as digits. */
const ALPHABET = "0123456789abcdefghjkmnpqrstvwxyz";
/** 60 bits: a million runs in one day share an id on fewer than one day in a million. */
const RANDOM_CHARS = 12;
const KEYED_CHARS = 20;

/** The id of a run that was given none. It starts with the day, and is short enough to type. */
export function newRunId(): string {
  const day = new Date().toISOString().slice(2, 10).replaceAll("-", "");
  return `${day}-${Array.from({ length: RANDOM_CHARS }, () => ALPHABET[randomInt(ALPHABET.length)]).join("")}`;
}

/** The same for the same key, on any day and on any gateway. */
export function runIdFor(key: string): string {
  const bytes = createHash("sha256").update(key).digest().subarray(0, KEYED_CHARS);
  return [...bytes].map((byte) => ALPHABET[byte % ALPHABET.length]).join("");
}
