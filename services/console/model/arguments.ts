import { isJsonObject, parseJson } from "../../../schemas/json.ts";
import type { Json } from "../../../schemas/types.ts";

/** An object on lines of its own, as a question writes a call's arguments. */
const OBJECT = /(?<=\n|\nIts arguments: )\{(?:(?:\n {2}[^\n]*)+\n|"[^\n]*)\}(?=\n|$)/g;

export type Piece = { readonly text: string; readonly rows?: [name: string, value: Json][] };

/** Undefined unless the rows say all that the text does: it has no key twice, and no number that would be rounded. */
function rowsOf(text: string): Piece["rows"] {
  const args = parseJson(text);
  if (args === undefined || !isJsonObject(args)) return undefined;
  return [JSON.stringify(args, null, 2), JSON.stringify(args)].includes(text) ? Object.entries(args) : undefined;
}

/** Cuts a question at its arguments, and drops nothing. They come from its text, since that is what a person approves. */
export function splitArguments(text: string): Piece[] {
  const pieces: Piece[] = [];
  let from = 0;
  for (const { 0: found, index } of text.matchAll(OBJECT)) {
    const rows = rowsOf(found);
    if (!rows) continue;
    pieces.push({ text: text.slice(from, index) }, { text: found, rows });
    from = index + found.length;
  }
  return [...pieces, { text: text.slice(from) }].filter((piece) => piece.text.trim() !== "");
}

/** Any other text keeps its quotes, so that "100" does not pass for 100, nor " a" for "a". */
export const isPlainText = (value: Json): value is string =>
  typeof value === "string" && value !== "" && value === value.trim() && parseJson(value) === undefined;
