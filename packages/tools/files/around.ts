import { decode } from "./encoding.ts";
import { lineAt, linesFrom, numbered, withLf, withNewlines } from "./lines.ts";

const CONTEXT_LINES = 2;
const LINE_CHARS = 200;

/** The lines where an edit's new text meets the old, since that is where edits go wrong. The agent knows what lies between. */
export function linesAround(bytes: Buffer, first: number, fresh: string): string {
  const last = first + lineAt(withLf(fresh), fresh === "" ? 0 : withLf(fresh).length - 1) - 1;
  const shown: string[] = [];
  for (const line of linesFrom(withNewlines(decode(bytes)), first - CONTEXT_LINES)) {
    if (line.number > last + CONTEXT_LINES) break;
    const isInner = line.number > first && line.number < last && last - first > 2;
    if (!isInner) shown.push(numbered(line, LINE_CHARS));
    else if (line.number === first + 1) shown.push("…");
  }
  return shown.join("\n");
}
