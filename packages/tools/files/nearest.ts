import { sliceWhole } from "../../core/text.ts";
import { type Line, lineAt, linesFrom, numbered } from "./lines.ts";

const COMPARED_LINES = 60;
const LINES_AROUND = 2;
const SHOWN_LINE_CHARS = 400;
const HASH_MASK = 2 ** 20 - 1;
/** How much of `old` a place must share to be worth showing. */
const LEAST_LIKENESS = 0.3;

const withoutNumbers = (text: string): string => text.replace(/^ *\d+(?:\t|: ?|\| ?|→)/gm, "");
const withoutSpace = (text: string): string => text.replace(/\s+/g, "");
const plainMarks = (text: string): string =>
  text.normalize().replace(/[‘’]/g, "'").replace(/[“”]/g, '"').replace(/[–—]/g, "-");

/** Visits a hash of each three characters in a row, spaces aside. */
function eachTriple(line: string, visit: (hash: number) => void): void {
  let first = 0;
  let second = 0;
  for (let at = 0; at < line.length; at += 1) {
    const code = line.charCodeAt(at);
    if (code <= 32 || code === 0xa0) continue;
    visit((first * 16_411 + second * 127 + code) & HASH_MASK);
    first = second;
    second = code;
  }
}

/** Where `old` starts if spaces do not count, which is the commonest slip. */
function placeButForSpaces(text: string, old: string): number | undefined {
  let ahead = withoutSpace(text).indexOf(withoutSpace(old));
  if (ahead < 0 || old.trim() === "") return undefined;
  for (const { 0: word, index } of text.matchAll(/\S+/g)) {
    if (ahead < word.length) return index + ahead;
    ahead -= word.length;
  }
  return undefined;
}

/** A long line is shown from just before the character `at`. */
function from(at: number, line: Line): Line {
  const skipped = at - line.offset - SHOWN_LINE_CHARS / 4;
  if (skipped <= 0 || line.text.length <= Math.max(SHOWN_LINE_CHARS, at - line.offset)) return line;
  return { ...line, offset: line.offset + skipped - 1, text: `…${sliceWhole(line.text, skipped, line.text.length)}` };
}

/** The first of the lines that are most like `wanted`. It takes one pass, where an edit distance would take minutes. */
function likestPlace(text: string, wanted: readonly string[]): number | undefined {
  const isWanted = new Uint8Array(HASH_MASK + 1);
  for (const line of wanted) eachTriple(line, (hash) => isWanted.fill(1, hash, hash + 1));
  const lastMet = new Uint32Array(HASH_MASK + 1);
  let turn = 0;
  const compare = (line: string): { shared: number; other: number } => {
    const counts = { shared: 0, other: 0 };
    turn += 1;
    eachTriple(line, (hash) => {
      if (!isWanted[hash]) counts.other += 1;
      else if (lastMet[hash] !== turn) counts.shared += 1;
      lastMet[hash] = turn;
    });
    return counts;
  };
  const total = wanted.reduce((sum, line) => sum + compare(line).shared, 0);
  const recent: ReturnType<typeof compare>[] = [];
  let shared = 0;
  let other = 0;
  let bestScore = total * LEAST_LIKENESS;
  let best: number | undefined;
  for (const line of linesFrom(text, 1)) {
    const leaving = recent[line.number % wanted.length];
    const coming = compare(line.text);
    recent[line.number % wanted.length] = coming;
    shared += coming.shared - (leaving?.shared ?? 0);
    other += coming.other - (leaving?.other ?? 0);
    const score = total - Math.abs(total - shared) - (total * other) / (total + other) / 4;
    if (score > bestScore) {
      best = Math.max(1, line.number - wanted.length + 1);
      bestScore = score;
    }
  }
  return best;
}

function difference(found: string, old: string): string {
  const has = (fold: (text: string) => string, text: string): boolean =>
    withoutSpace(fold(found)).includes(withoutSpace(fold(text)));
  if (has(String, old)) return " It differs only in spaces, tabs or line breaks.";
  if (has(plainMarks, old)) return " It differs in the kind of its quotes, dashes or accents.";
  return has(plainMarks, withoutNumbers(old)) ? " Leave the line numbers out of `old` and `new`." : "";
}

/** What to tell an agent whose `old` is not in `text`. */
export function nearestText(text: string, old: string): string {
  const wanted = withoutNumbers(old).trim().split("\n", COMPARED_LINES);
  const at = placeButForSpaces(text, withoutNumbers(old));
  const first = at === undefined ? likestPlace(text, wanted) : lineAt(text, at);
  if (first === undefined) return "Nothing there is like it. Read the file, and copy the text exactly.";
  const lines = [];
  for (const line of linesFrom(text, first - LINES_AROUND)) {
    if (line.number >= first + wanted.length + LINES_AROUND) break;
    lines.push(from(at ?? 0, line));
  }
  const hint = difference(lines.map((line) => line.text.slice(0, 100_000)).join("\n"), old);
  const shown = lines.map((line) => numbered(line, SHOWN_LINE_CHARS)).join("\n");
  return `Copy it exactly from the nearest text, at line ${first}.${hint}\n${shown}`;
}
