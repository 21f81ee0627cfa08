import { distance } from "fastest-levenshtein";
import type { Json } from "../../schemas/types.ts";

export const asText = (value: Json): string => (typeof value === "string" ? value : JSON.stringify(value));

/** Like `slice`, but moves either end back by one rather than split a surrogate pair. */
export function sliceWhole(text: string, start: number, end: number): string {
  const align = (index: number): number => ((text.codePointAt(index - 1) ?? 0) > 0xffff ? index - 1 : index);
  return text.slice(align(start), align(end));
}

/** One line of at most `chars` characters. */
export function excerpt(text: string, chars: number): string {
  const line = sliceWhole(text, 0, chars * 4)
    .replace(/\s+/g, " ")
    .trim();
  return line.length > chars ? `${sliceWhole(line, 0, chars - 1)}…` : line;
}

const MAX_CHOICES_LISTED = 40;

/** The valid name that `wrong` was most likely meant to be, if any is close. */
export function nearestName(wrong: string, valid: readonly string[]): string | undefined {
  const typed = wrong.slice(0, 200).toLowerCase();
  let best: string | undefined;
  let fewestEdits = Math.max(2, Math.floor(typed.length / 2)) + 1;
  for (const name of valid) {
    const edits = distance(typed, name.toLowerCase());
    if (edits < fewestEdits) {
      best = name;
      fewestEdits = edits;
    }
  }
  return best;
}

/** The end of a sentence about a wrong name. */
export function choices(wrong: string, valid: readonly string[]): string {
  if (valid.length === 0) return "There are none to choose from.";
  const nearest = nearestName(wrong, valid);
  const listed = valid.slice(0, MAX_CHOICES_LISTED).join(", ") + (valid.length > MAX_CHOICES_LISTED ? ", …" : "");
  return `${nearest === undefined ? "" : `Did you mean "${nearest}"? `}Valid choices: ${listed}.`;
}

export const quote = (name: string): string => JSON.stringify(excerpt(name, 200));

/** Keeps both ends of a long text, where a command says what it ran and how that ended. */
export function clip(text: string, chars: number): string {
  if (text.length <= chars) return text;
  const half = Math.floor(chars / 2);
  return `${sliceWhole(text, 0, half)}\n[${text.length - 2 * half} characters left out]\n${sliceWhole(text, text.length - half, text.length)}`;
}

export function shortList(names: readonly string[], most = 3): string {
  const distinct = [...new Set(names)];
  const more = distinct.length - most;
  return distinct.slice(0, most).join(", ") + (more > 0 ? ` and ${more} more` : "");
}

export const bullets = (lines: readonly string[]): string => lines.map((line) => `- ${line}`).join("\n");

export const paragraphs = (parts: readonly (string | false | undefined)[]): string =>
  parts.filter(Boolean).join("\n\n");
