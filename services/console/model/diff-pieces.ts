import type { Hunk, Line } from "./diff-reading.ts";

/** A piece ends at the first good place after this much, and anywhere after twice as much. */
const LINES = 150;
const CHARS = 10_000;

/** Lines that are coloured and drawn in one go. Between two pieces, the page can answer its reader. */
export interface Piece {
  /** Only the first piece of a hunk has one. */
  readonly heading?: string;
  readonly lines: Line[];
}

/** It parts no old line from its new one, and is seldom inside a comment. */
const isGoodPlace = ({ type, text }: Line): boolean => type === "normal" || text === "";

export function piecesOf({ heading, lines }: Hunk): Piece[] {
  let piece: Piece = { heading, lines: [] };
  let chars = 0;
  const pieces = [piece];
  for (const line of lines) {
    const fullness = Math.max(piece.lines.length / LINES, chars / CHARS);
    if (fullness >= (isGoodPlace(line) ? 1 : 2)) {
      piece = { lines: [] };
      chars = 0;
      pieces.push(piece);
    }
    piece.lines.push(line);
    chars += line.text.length;
  }
  return pieces;
}
