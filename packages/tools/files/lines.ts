import { sliceWhole } from "../../core/text.ts";

export const withLf = (text: string): string => text.replaceAll("\r\n", "\n");

/** A file whose lines end in CR alone, as on an old Mac, gets LF. Any other stays as it is. */
export const withNewlines = (text: string): string => (text.includes("\n") ? text : text.replaceAll("\r", "\n"));

/** The number of the line that holds the character `at`. */
export function lineAt(text: string, at: number): number {
  let line = 1;
  for (let end = text.indexOf("\n"); end >= 0 && end < at; end = text.indexOf("\n", end + 1)) line += 1;
  return line;
}

export interface Line {
  readonly number: number;
  /** Where it starts in the whole text. */
  readonly offset: number;
  /** Without its line end. */
  readonly text: string;
}

export function* linesFrom(text: string, first: number): Generator<Line> {
  for (let number = 1, offset = 0; offset < text.length; number += 1) {
    const found = text.indexOf("\n", offset);
    const end = found < 0 ? text.length : found;
    if (number >= first) yield { number, offset, text: text.slice(offset, text[end - 1] === "\r" ? end - 1 : end) };
    offset = end + 1;
  }
}

/** A line as an agent is shown it, cut after `chars`. */
export function numbered({ number, offset, text }: Line, chars: number): string {
  if (text.length <= chars) return `${number}\t${text}`;
  const rest = `[The line has ${text.length} characters. For the rest, call read_file with offset ${offset + chars}.]`;
  return `${number}\t${sliceWhole(text, 0, chars)} ${rest}`;
}

/** Models write LF, whatever they have read. A line that `before` has keeps its end, and others get the usual one. */
export function withLineEndsOf(before: string, content: string): string {
  const all = lineAt(before, before.length) - 1;
  if (all === 0) return before.includes("\r") ? content.replace(/\r?\n/g, "\r") : content;
  const crlf = before.length - withLf(before).length;
  const usual = crlf > all / 2 ? "\r\n" : "\n";
  if (crlf === 0 || crlf === all) return content.replace(/\r?\n/g, usual);
  const ends = new Map<string, string[]>();
  for (const { text, offset } of linesFrom(before, 1)) {
    const known = ends.get(text) ?? [];
    known.push(before[offset + text.length] === "\r" ? "\r\n" : offset + text.length < before.length ? "\n" : usual);
    ends.set(text, known);
  }
  for (const known of ends.values()) known.reverse();
  const lines = withLf(content).split("\n");
  return lines.map((line, at) => (at === lines.length - 1 ? line : line + (ends.get(line)?.pop() ?? usual))).join("");
}
