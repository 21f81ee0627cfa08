import { createReadStream } from "node:fs";
import { ArtelError, type ErrorCode, messageOf } from "../../schemas/errors.ts";

export interface TextFileKind {
  /** What errors call it, such as "team file". */
  readonly what: string;
  readonly maxBytes: number;
  /** Of the errors. The default is `invalid_request`. */
  readonly code?: ErrorCode;
}

/** How much of a file's start `encodingOf` wants to see. */
const ENCODING_SAMPLE_BYTES = 4096;

/**
 * UTF-8 text has no zero bytes. UTF-16 has one in each space, digit and line end, in any script,
 * and which half of the pair it is in tells the byte order.
 */
export function encodingOf(bytes: Uint8Array): "utf-8" | "utf-16le" | "utf-16be" {
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return "utf-16le";
  if (bytes[0] === 0xfe && bytes[1] === 0xff) return "utf-16be";
  let lead = 0;
  for (let at = 0; at + 1 < Math.min(bytes.length, ENCODING_SAMPLE_BYTES); at += 2) {
    lead += Number(bytes[at + 1] === 0) - Number(bytes[at] === 0);
  }
  return lead > 0 ? "utf-16le" : lead < 0 ? "utf-16be" : "utf-8";
}

const REASONS: Readonly<Record<string, string>> = {
  ENOENT: "it does not exist",
  ENOTDIR: "it does not exist",
  EISDIR: "it is a folder",
  EACCES: "permission is denied",
};

export function unreadable(path: string, what: string, error: unknown, code: ErrorCode): ArtelError {
  const reason = REASONS[(error as NodeJS.ErrnoException).code ?? ""] ?? messageOf(error);
  return new ArtelError(code, `Cannot read the ${what} ${path}: ${reason}.`, "Check the path.", { cause: error });
}

/** As `readTextFile`, from any source of bytes, such as standard input. `name` stands for it in errors. */
export async function readText(source: AsyncIterable<Buffer>, name: string, kind: TextFileKind): Promise<string> {
  const { what, maxBytes, code = "invalid_request" } = kind;
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    // Counted as it comes, since a pipe or a device has no size to ask for.
    for await (const chunk of source) {
      size += chunk.length;
      if (size > maxBytes) break;
      chunks.push(chunk);
    }
  } catch (error) {
    throw unreadable(name, what, error, code);
  }
  if (size > maxBytes) {
    throw new ArtelError(
      code,
      `The ${what} ${name} is larger than the limit of ${maxBytes} bytes.`,
      "Make it smaller.",
    );
  }
  const text = decode(Buffer.concat(chunks));
  if (text === undefined || text.includes("\0")) {
    throw new ArtelError(code, `The ${what} ${name} is not text in UTF-8 or UTF-16.`, "Save it as UTF-8.");
  }
  return text.replace(/\r\n?/g, "\n");
}

function decode(bytes: Buffer): string | undefined {
  try {
    return new TextDecoder(encodingOf(bytes), { fatal: true }).decode(bytes);
  } catch {
    return undefined;
  }
}

/** Reads a file that a person wrote: UTF-8 or UTF-16, with or without a byte order mark. Line ends become "\n". */
export const readTextFile = (path: string, kind: TextFileKind): Promise<string> =>
  readText(createReadStream(path), path, kind);
