import { createReadStream, readFileSync, statSync } from "node:fs";
import { encodingOf } from "../../schemas/encoding.ts";
import { ArtelError, type ErrorCode, messageOf } from "../../schemas/errors.ts";

export interface TextFileKind {
  /** What errors call it, such as "team file". */
  readonly what: string;
  readonly maxBytes: number;
  /** Of the errors. The default is `invalid_request`. */
  readonly code?: ErrorCode;
}

/** `place` names a line of a file. */
export const strayNul = (place: string, code: ErrorCode): ArtelError =>
  new ArtelError(
    code,
    `There is a NUL character on ${place}.`,
    "Remove it. If the file is UTF-16 with no byte order mark, save it as UTF-8.",
  );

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
export const readText = async (source: AsyncIterable<Buffer>, name: string, kind: TextFileKind): Promise<string> =>
  textOf(await readUpTo(source, name, kind), name, kind);

export async function readUpTo(source: AsyncIterable<Buffer>, name: string, kind: TextFileKind): Promise<Buffer> {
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
  if (size > maxBytes) throw tooLarge(name, kind);
  return Buffer.concat(chunks);
}

const tooLarge = (name: string, { what, maxBytes, code = "invalid_request" }: TextFileKind): ArtelError =>
  new ArtelError(code, `The ${what} ${name} is larger than the limit of ${maxBytes} bytes.`, "Make it smaller.");

export function textOf(bytes: Buffer, name: string, { what, code = "invalid_request" }: TextFileKind): string {
  const text = decode(bytes)?.replace(/\r\n?/g, "\n");
  if (text === undefined) {
    const problem = `The ${what} ${name} is not text in UTF-8, or in UTF-16 with a byte order mark.`;
    throw new ArtelError(code, problem, "Save it as UTF-8.");
  }
  const nul = text.indexOf("\0");
  if (nul >= 0) throw strayNul(`line ${text.slice(0, nul).split("\n").length} of the ${what} ${name}`, code);
  return text;
}

function decode(bytes: Buffer): string | undefined {
  try {
    return new TextDecoder(encodingOf(bytes), { fatal: true }).decode(bytes);
  } catch {
    return undefined;
  }
}

/** Reads a file that a person wrote: UTF-8, or UTF-16 with a byte order mark. Line ends become "\n". */
export const readTextFile = (path: string, kind: TextFileKind): Promise<string> =>
  readText(createReadStream(path), path, kind);

/** As `readTextFile`, for a regular file only: a pipe would hold up the whole process. */
export function readTextFileSync(path: string, kind: TextFileKind): string {
  let bytes: Buffer | undefined;
  try {
    const stats = statSync(path);
    if (!stats.isFile()) throw new Error(stats.isDirectory() ? REASONS.EISDIR : "it is not a regular file");
    if (stats.size <= kind.maxBytes) bytes = readFileSync(path);
  } catch (error) {
    throw unreadable(path, kind.what, error, kind.code ?? "invalid_request");
  }
  if (!bytes) throw tooLarge(path, kind);
  return textOf(bytes, path, kind);
}
