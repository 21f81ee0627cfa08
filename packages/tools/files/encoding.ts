import { encodingOf } from "../../../schemas/encoding.ts";

/** As far as git looks to tell text from binary. */
const SNIFFED_BYTES = 8000;
const NOT_PRINTABLE = /[^\t-\r\x20-\ufffc]/g;

/** For showing: bytes that are not valid become U+FFFD. */
export const decode = (bytes: Buffer): string => new TextDecoder(encodingOf(bytes)).decode(bytes);

/** One NUL does not make a source file binary. */
export function isBinary(bytes: Buffer): boolean {
  const start = bytes.subarray(0, SNIFFED_BYTES);
  if (!start.includes(0)) return false;
  const text = decode(start);
  return text.includes("\0") && (text.match(NOT_PRINTABLE)?.length ?? 0) > text.length / 10;
}

/** `text` in the encoding of the file `like`, with a byte order mark if that has one. */
export function encodeLike(like: Buffer, text: string): Buffer {
  const encoding = encodingOf(like);
  const marked = `\ufeff${text.replace(/^\ufeff/, "")}`;
  if (encoding === "utf-8") return Buffer.from(like.toString("utf8", 0, 3) === "\ufeff" ? marked : text);
  const wide = Buffer.from(marked, "utf16le");
  return encoding === "utf-16be" ? wide.swap16() : wide;
}

/** For changing. Undefined if the text would not give back the very same bytes, as in a legacy encoding. */
export function decodeExactly(bytes: Buffer): string | undefined {
  const text = decode(bytes);
  return encodeLike(bytes, text).equals(bytes) ? text : undefined;
}

export const isAscii = (text: string): boolean => !/[\x80-\uffff]/.test(text);

export const NOT_UTF8 = "is not UTF-8: it may be in a legacy encoding, such as Windows-1252";
