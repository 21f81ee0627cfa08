/** Results go to standard output, progress and errors to standard error. Text from a run never drives the terminal. */

import { undisguised } from "../../packages/core/disguises.ts";
import { recut, wholeCharacters } from "../../packages/sdk/changes/patches.ts";

/** Spells out whatever a terminal would act on. */
export const inert = (text: string): string => undisguised(text.replaceAll("\r\n", "\n"));

export const oneLine = (text: string): string => inert(text.replace(/\s+/g, " ").trim());

export const toJson = (value: unknown, indent?: number): string =>
  undisguised(JSON.stringify(value, undefined, indent));

/** Thrown by `stream` once nobody reads standard output any more. */
export class OutputClosed extends Error {}

let stdoutError: NodeJS.ErrnoException | undefined;
process.stdout.on("error", (error) => {
  stdoutError ??= error;
});
// A run goes on when nobody watches its progress.
process.stderr.on("error", () => {});

const withNewline = (text: string): string => (text.endsWith("\n") ? text : `${text}\n`);

let diverted: ((text: string) => void) | undefined;

/** While a screen has the terminal, it is given what is for people. That is inert, but may be coloured. */
export function divertOutput(to: typeof diverted): void {
  diverted = to;
}

function write(to: NodeJS.WriteStream, text: string): void {
  if (diverted) diverted(text);
  else to.write(withNewline(text));
}

/** A line or more for people, on standard output. */
export function print(text: string): void {
  write(process.stdout, inert(text));
}

/** Content that may be piped to a file, where it must arrive unchanged. Only a terminal gets it made inert. */
export function printExact(text: string): void {
  write(process.stdout, diverted || process.stdout.isTTY ? inert(text) : text);
}

const TINTS: readonly (readonly [RegExp, number])[] = [
  [/^(diff --git |--- |\+\+\+ )/, 1],
  [/^@@ /, 36],
  [/^\+/, 32],
  [/^-/, 31],
];

/**
 * Gives the function that makes a text inert, and colours the lines of the patches in it. A long text can be given to it
 * in pieces. `margin` is what each line begins with.
 */
function tinter(margin = ""): (text: string) => string {
  if (process.env.NO_COLOR || process.env.TERM === "dumb") return inert;
  let isPatch = false;
  const tint = (line: string): string => {
    const own = line.startsWith(margin) ? line.slice(margin.length) : "";
    isPatch = /^(diff --git |@@ -\d)/.test(own) || (isPatch && /^[-+ \\]/.test(own));
    const code = isPatch && TINTS.find(([pattern]) => pattern.test(own))?.[1];
    return code ? `${margin}\x1b[${code}m${own}\x1b[0m` : line;
  };
  return (text) =>
    inert(text).replace(/([^\n]*)\n|[^\n]+/g, (all, line?: string) =>
      line === undefined ? tint(all) : `${tint(line)}\n`,
    );
}

/** Byte for byte, but for a terminal. */
export async function printPatch(patch: AsyncIterable<Uint8Array>): Promise<void> {
  const tinted = tinter();
  const wholeLines = (bytes: Buffer): number => bytes.lastIndexOf("\n") + 1 || wholeCharacters(bytes);
  if (diverted) for await (const lines of recut(patch, wholeLines)) write(process.stdout, tinted(lines.toString()));
  else if (process.stdout.isTTY)
    for await (const lines of recut(patch, wholeLines)) await stream(tinted(lines.toString()));
  else for await (const chunk of patch) await stream(chunk);
}

/** A question to a person, whose quoted lines may hold a patch. */
export function noteQuestion(text: string, margin: string): void {
  write(process.stderr, process.stderr.isTTY ? tinter(margin)(text) : inert(text));
}

export function printJson(value: unknown): void {
  process.stdout.write(`${toJson(value, 2)}\n`);
}

/** For JSON that may be too long to hold. */
export async function streamJson(pieces: AsyncIterable<string>): Promise<void> {
  for await (const piece of pieces) await stream(undisguised(piece));
  await stream("\n");
}

/** Progress, a warning or an error, on standard error. */
export function note(text: string): void {
  write(process.stderr, inert(text));
}

/** Writes one piece of a long output as it is, and waits while the reader is behind. */
export async function stream(text: string | Uint8Array): Promise<void> {
  const error = await new Promise((done) => process.stdout.write(text, done));
  if (error) throw new OutputClosed();
}

/** Lines up columns. The first row is the heading. */
export function table(rows: readonly (readonly (string | number)[])[]): string {
  const cells = rows.map((row) => row.map((cell) => inert(String(cell).replace(/[\t\r\n]+/g, " "))));
  const widths: number[] = [];
  for (const row of cells) for (const [at, cell] of row.entries()) widths[at] = Math.max(widths[at] ?? 0, cell.length);
  const line = (row: string[]): string => row.map((cell, at) => cell.padEnd(widths[at] ?? 0)).join("  ");
  return cells.map((row) => line(row).trimEnd()).join("\n");
}

/** Waits until all output is out. Returns why some was not, unless the reader simply left. */
export async function flush(): Promise<Error | undefined> {
  await Promise.all([process.stdout, process.stderr].map((each) => new Promise((done) => each.write("", done))));
  // A failed write reports its error a tick later.
  await new Promise(setImmediate);
  return stdoutError?.code === "EPIPE" ? undefined : stdoutError;
}
