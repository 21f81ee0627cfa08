import { quote } from "../../core/text.ts";
import type { ArgsOf } from "../../core/toolset/builtins.ts";
import { Refusal } from "../refusal.ts";
import { decode, decodeExactly, encodeLike, isAscii, isBinary, NOT_UTF8 } from "./encoding.ts";
import { lineAt, withLf, withNewlines } from "./lines.ts";
import { nearestText } from "./nearest.ts";

const NAMED_PLACES = 20;

type Edit = ArgsOf<"edit_file">;

/** Where `old` is to be replaced. Both texts have LF line ends. */
function placesOf(text: string, old: string, { path, all }: Edit): number[] {
  const places: number[] = [];
  for (let at = text.indexOf(old); at >= 0; at = text.indexOf(old, at + (all ? old.length : 1))) {
    places.push(at);
    if (places.length > NAMED_PLACES && !all) break;
  }
  if (all || places.length < 2) return places;
  const lines = [...new Set(places.slice(0, NAMED_PLACES).map((at) => lineAt(text, at)))];
  const where = `line${lines.length > 1 ? "s" : ""} ${lines.join(", ")}${places.length > NAMED_PLACES ? " and on" : ""}`;
  throw new Refusal(
    `\`old\` occurs more than once in ${quote(path)}, at ${where}. Add lines around it, so that it occurs exactly once, or set \`all\` to true.`,
  );
}

/** `places` count in the text with LF line ends. What is put in gets the end of the line that it starts on. */
function replaceAt(text: string, places: readonly number[], length: number, fresh: string): string {
  let crs = 0;
  let nextCr = text.indexOf("\r\n");
  const inText = (place: number): number => {
    for (; nextCr >= 0 && nextCr < place + crs; nextCr = text.indexOf("\r\n", nextCr + 2)) crs += 1;
    return place + crs;
  };
  const withCrlf = fresh.replaceAll("\n", "\r\n");
  const lastEnd = text.lastIndexOf("\n");
  let result = "";
  let from = 0;
  let lineEnd = -1;
  for (const place of places) {
    const start = inText(place);
    if (lineEnd < start) lineEnd = start > lastEnd ? lastEnd : text.indexOf("\n", start);
    result += text.slice(from, start) + (text[lineEnd - 1] === "\r" ? withCrlf : fresh);
    from = inText(place + length);
  }
  return result + text.slice(from);
}

/** A file's bytes after an edit, how many places it changed, and the line of the first. All other bytes stay as they are. */
export function edited(bytes: Buffer, edit: Edit): { bytes: Buffer; count: number; line: number } {
  const name = quote(edit.path);
  if (isBinary(bytes)) throw new Refusal(`${name} is binary, so it cannot be changed in part.`);
  const exact = decodeExactly(bytes);
  const old = withLf(edit.old);
  const fresh = withLf(edit.new);
  // Legacy encodings agree on ASCII, so that much can be changed byte by byte.
  const stored = exact ?? bytes.toString("latin1");
  const text = withNewlines(stored);
  const plain = withLf(text);
  const unsafe = new Refusal(
    `${name} ${NOT_UTF8}. Keep \`old\` and \`new\` to ASCII, and do not start \`old\` right after another kind of character; or use a command, such as iconv.`,
  );
  if (exact === undefined && (!isAscii(old + fresh) || bytes.includes(0))) throw unsafe;
  const places = placesOf(plain, old, edit);
  if (places.length === 0)
    throw new Refusal(`\`old\` does not occur in ${name}. ${nearestText(withNewlines(decode(bytes)), old)}`);
  // In Shift JIS, GBK and Big5, the second byte of a character can look like ASCII.
  if (exact === undefined && /^[0-9@-~]/.test(old) && places.some((at) => plain.charCodeAt(at - 1) > 127)) throw unsafe;
  const replaced = replaceAt(text, places, old.length, fresh);
  const result = text === stored ? replaced : replaced.replaceAll("\n", "\r");
  return {
    bytes: exact === undefined ? Buffer.from(result, "latin1") : encodeLike(bytes, result),
    count: places.length,
    line: lineAt(plain, places[0] ?? 0),
  };
}
