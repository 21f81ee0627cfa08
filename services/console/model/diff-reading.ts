import { sliceWhole } from "../../../packages/core/text.ts";

/** What is read of a diff at size 1. */
const LINES = 1000;
const LINE_CHARS = 2000;
const CHARS = 200_000;

const HUNK = /^@@ -(\d+)(?:,\d+)? \+(\d+)/;
const TYPES: Readonly<Record<string, Line["type"]>> = { "+": "insert", "-": "delete", " ": "normal" };

export interface Line {
  readonly type: "insert" | "delete" | "normal";
  readonly text: string;
  /** Its numbers before and after. On the side that lacks it, that of the next line. */
  readonly oldNumber: number;
  readonly newNumber: number;
  /** How many characters were left off its end. */
  readonly omitted: number;
  readonly ending: "lf" | "crlf" | "none";
}

export interface Hunk {
  readonly heading: string;
  readonly lines: Line[];
}

export interface DiffStart {
  readonly hunks: readonly Hunk[];
  /** More lines follow. */
  readonly isCut: boolean;
}

/** Only the start of a long line is kept, so that it neither fills the memory nor hides the lines after it. */
async function* linesOf(
  chunks: AsyncIterable<Uint8Array>,
  maxChars: number,
): AsyncGenerator<{ text: string; omitted: number; hasReturn: boolean }> {
  const decoder = new TextDecoder();
  let kept = "";
  let length = 0;
  let hasReturn = false;
  for await (const chunk of chunks) {
    for (const [index, part] of decoder.decode(chunk, { stream: true }).split("\n").entries()) {
      if (index > 0) {
        const chars = hasReturn ? length - 1 : length;
        const text = sliceWhole(kept, 0, Math.min(chars, maxChars));
        yield { text, omitted: chars - text.length, hasReturn };
        kept = "";
        length = 0;
        hasReturn = false;
      }
      if (kept.length <= maxChars) kept += part;
      length += part.length;
      if (part !== "") hasReturn = part.endsWith("\r");
    }
  }
}

/** Reads git's diff of one file as it arrives, and stops at a limit that grows with `size`. */
export async function readDiff(chunks: AsyncIterable<Uint8Array>, size: number): Promise<DiffStart> {
  const hunks: Hunk[] = [];
  let lines: Line[] | undefined;
  let oldNumber = 0;
  let newNumber = 0;
  let linesLeft = LINES * size;
  let charsLeft = CHARS * size;
  for await (const { text, omitted, hasReturn } of linesOf(chunks, 1 + LINE_CHARS * size)) {
    const start = HUNK.exec(text);
    const type = TYPES[text.charAt(0)];
    const last = lines?.at(-1);
    if ((start || type) && (linesLeft <= 0 || charsLeft <= 0)) return { hunks, isCut: true };
    if (start) {
      oldNumber = Number(start[1]);
      newNumber = Number(start[2]);
      lines = [];
      hunks.push({ heading: text, lines });
    } else if (lines && type) {
      lines.push({ type, text: text.slice(1), oldNumber, newNumber, omitted, ending: hasReturn ? "crlf" : "lf" });
      if (type !== "insert") oldNumber++;
      if (type !== "delete") newNumber++;
      linesLeft--;
      charsLeft -= text.length;
    } else if (lines && last && text.startsWith("\\")) {
      // Before no line feed, a carriage return is part of the text.
      lines[lines.length - 1] = {
        ...last,
        text: last.ending === "crlf" ? `${last.text}\r` : last.text,
        ending: "none",
      };
    } else {
      // A file that became a link has a second header.
      lines = undefined;
    }
  }
  return { hunks, isCut: false };
}
