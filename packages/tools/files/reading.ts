import { CAPS } from "../../../schemas/caps.ts";
import type { Media } from "../../../schemas/types.ts";
import { quote, sliceWhole } from "../../core/text.ts";
import type { ArgsOf } from "../../core/toolset/builtins.ts";
import { PAGE_CHARS } from "../output.ts";
import { isPdf, pdfText } from "../pdf.ts";
import { pictureOf } from "../pictures.ts";
import { codeOf, Refusal } from "../refusal.ts";
import { readBytes } from "./disk.ts";
import { decode, decodeExactly, isBinary, NOT_UTF8 } from "./encoding.ts";
import type { FileCall } from "./file-call.ts";
import { lineAt, linesFrom, numbered, withNewlines } from "./lines.ts";
import { openOnce } from "./opened.ts";
import { hashOf } from "./seen.ts";

const SHOWN_LINE_CHARS = 2000;

const lineOf = (text: string, character: string): number => lineAt(text, text.indexOf(character));

/** A file's text, and a last line on what in it is not as it seems. */
async function textOf(bytes: Buffer, path: string, signal: AbortSignal): Promise<[text: string, warning: string]> {
  if (isPdf(bytes)) return [await pdfText(bytes, quote(path), signal), ""];
  const text = withNewlines(decode(bytes));
  if (isBinary(bytes))
    throw new Refusal(
      `${quote(path)} is a binary file of ${bytes.length} bytes, with a NUL on line ${lineOf(text, "\0")}. If it is text, it may be UTF-16 with no byte order mark: convert it to UTF-8.`,
    );
  if (text.includes("\ufffd") && decodeExactly(bytes) === undefined)
    return [
      text,
      `\n[The file ${NOT_UTF8}. What could not be decoded shows as \ufffd, first on line ${lineOf(text, "\ufffd")}.]`,
    ];
  return [text, text.includes("\0") ? `\n[Line ${lineOf(text, "\0")} has a NUL character.]` : ""];
}

export const readText = (
  call: FileCall,
  file: string,
  path: string,
): Promise<{ text: string; warning: string; hash: string; picture?: Media }> =>
  openOnce(call, file, async () => {
    const bytes = await readBytes(file, path);
    const picture = call.canSee && isBinary(bytes) ? pictureOf(bytes, quote(path)) : undefined;
    if (picture)
      return {
        text: `${quote(path)} is ${picture.caption}.`,
        warning: "",
        hash: hashOf(bytes),
        picture: picture.media,
      };
    const [text, warning] = await textOf(bytes, path, call.signal);
    return { text, warning, hash: hashOf(bytes) };
  });

function fromOffset(text: string, path: string, offset: number, room: number): string {
  if (offset > text.length)
    throw new Refusal(`${quote(path)} has only ${text.length} characters. Give a lower offset.`);
  if (text.length - offset < room + CAPS.shownResultChars - PAGE_CHARS) return sliceWhole(text, offset, text.length);
  const end = offset + room;
  return `${sliceWhole(text, offset, end)}\n[Cut at character ${end} of ${text.length}, in line ${lineAt(text, end)}. To read on, call read_file with offset ${end}.]`;
}

const lineCount = (text: string): number => (text === "" ? 0 : lineAt(text, text.length - 1));

function fromLine(text: string, path: string, first: number, count: number, room: number): string {
  const total = lineCount(text);
  if (total === 0) return "[The file is empty.]";
  if (first > total) throw new Refusal(`${quote(path)} has only ${total} lines. Give a lower line.`);
  let page = "";
  for (const line of linesFrom(text, first)) {
    const shown = `${numbered(line, SHOWN_LINE_CHARS)}\n`;
    if (line.number >= first + count || page.length + shown.length > room)
      return `${page}[The file has ${total} lines. To read on, call read_file with line ${line.number}.]`;
    page += shown;
  }
  return page.slice(0, -1);
}

/** Some models fill every argument, with 0 for those that they do not want. */
export async function readFile(
  call: FileCall,
  { path, offset = 0, line = 0, lines = 0 }: ArgsOf<"read_file">,
): Promise<{ text: string; picture?: Media }> {
  const { fileAccess, seen } = call;
  const isByLine = line > 0 || lines > 0;
  if (isByLine && offset > 0)
    throw new Refusal("`offset` counts characters, and does not go with `line` or `lines`. Give one or the other.");
  const file = await fileAccess.locate(path, "read");
  const name = fileAccess.nameOf(file);
  const { text, warning, hash, picture } = await readText(call, file, path).catch((error: unknown) => {
    if (codeOf(error) === "ENOENT") seen.note(name, undefined);
    throw error;
  });
  if (picture) return { text, picture };
  const room = PAGE_CHARS - warning.length;
  const page = isByLine
    ? fromLine(text, path, line || 1, lines || Infinity, room)
    : fromOffset(text, path, offset, room);
  // A look at a few lines does not show an agent what someone has changed in the others.
  const isGlance = line > 1 || offset > 0 || (lines > 0 && lines < lineCount(text));
  if (!isGlance || !seen.isStale(name, hash)) seen.note(name, hash);
  return { text: page + warning };
}
