/** One piece of a JavaScript pattern: a class, a back-reference, an escape, a group's opening, a count, a character. */
const PIECE =
  /\[(?:\\.|[^\]\\])*\]|\\k<\w+>|\\[pP]\{[^}]*\}|\\u\{\w+\}|\\u[\da-fA-F]{4}|\\x[\da-fA-F]{2}|\\c[a-zA-Z]|\\\d+|\\.|\(\?(?:<?[=!]|<\w+>|:)?|\{\d+(?:,\d*)?\}|./gsu;
/** A class with more characters beyond ASCII than this is taken to have them all. */
const MAX_SPELLED_OUT = 128;

const hex = (character: string): string => Buffer.from(character).toString("hex").replace(/../g, "\\x$&");

let everyCharacter: string | undefined;

/** For a piece that takes one character. JavaScript itself is asked which, so no difference of dialects can matter. */
function bytesOf(piece: string, flags: string, isNegated: boolean, isRepeated: boolean): string {
  everyCharacter ??= Buffer.from(Uint16Array.from({ length: 0x10000 }, (_, code) => code).buffer).toString("utf16le");
  let ascii = "";
  const others: string[] = [];
  for (const [character] of everyCharacter.matchAll(new RegExp(piece, `${flags}g`))) {
    if (character < "\x80") ascii += character === "\n" || (isNegated && character === "\r") ? "" : hex(character);
    else others.push(character);
    if (others.length > MAX_SPELLED_OUT) break;
  }
  const isOpen =
    others.length > MAX_SPELLED_OUT ||
    others.some((character) => /[\ud800-\udfff\ufffd]/.test(character)) ||
    (flags.includes("u") && /\\[pPu]|[\ud800-\udfff]/.test(piece));
  if (isOpen && !isNegated) return isRepeated ? `[${ascii}\\x80-\\xff]` : `(?:[${ascii}\\x80-\\xff][\\x80-\\xff]{0,3})`;
  return `(?:${[...(ascii ? [`[${ascii}]`] : []), ...(isOpen ? [] : others.map(hex))].join("|") || "\\b\\B"})`;
}

/**
 * A pattern for ripgrep, on bytes, that finds every line that `pattern` does and few others. Ripgrep only picks the
 * files: its dialects read `\w`, `\<`, `[[]` and much else in their own way. Undefined if there is no such pattern.
 */
export function prefilterFor({ source, flags }: RegExp): string | undefined {
  const pieces = source.match(PIECE) ?? [];
  /** For each open group, whether finding more in it would find less in all. */
  const negated = [false];
  let prefilter = "";
  for (const [index, piece] of pieces.entries()) {
    const isNegated = negated.at(-1) === true;
    const isLast = negated.length === 1 && (pieces[index + 1] ?? "|") === "|";
    const group = /^\\(?:k(<\w+>)|(\d+))$/.exec(piece);
    if (piece === "(?" || (!flags.includes("u") && /^\\(u\{|[pP]\{|c$|0\d)/.test(piece))) return undefined;
    if (piece.startsWith("(")) negated.push(isNegated !== piece.endsWith("!"));
    else if (piece === ")") negated.pop();
    if (/^(\(.*|[)|^*+?]|\{\d.*|\\[bB])$/.test(piece)) prefilter += piece;
    else if (piece === "$") prefilter += isLast ? "\\r?$" : "(?=\\r?$)";
    // In JavaScript, a reference to a group that took no part matches nothing rather than fails.
    else if (group && piece !== "\\0") prefilter += `(?(${group[1] ?? group[2]})${piece})`;
    else if (piece.length === 2 && piece >= "\ud800") prefilter += `(?:${hex(piece)})`;
    else prefilter += bytesOf(piece, flags, isNegated, /^[*+]$/.test(pieces[index + 1] ?? ""));
    if (group && (isNegated || flags.includes("i") || /\(\?<[=!]/.test(source))) return undefined;
  }
  return prefilter;
}
