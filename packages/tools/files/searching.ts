import { stat } from "node:fs/promises";
import { join } from "node:path";
import { messageOf } from "../../../schemas/errors.ts";
import { excerpt, quote } from "../../core/text.ts";
import type { ArgsOf } from "../../core/toolset/builtins.ts";
import { PAGE_CHARS } from "../output.ts";
import { Refusal } from "../refusal.ts";
import { Thread } from "../thread.ts";
import { readBytes } from "./disk.ts";
import { decode, isBinary } from "./encoding.ts";
import type { FileCall } from "./file-call.ts";
import { compileGlob } from "./glob.ts";
import { withNewlines } from "./lines.ts";
import { IGNORED_NOTE } from "./listing.ts";
import { prefilterFor } from "./prefilter.ts";
import { readText } from "./reading.ts";
import { Scope } from "./scope.ts";

const MATCH_TIMEOUT_MS = 5000;
const SHOWN_LINE_CHARS = 300;
const MAX_LINES_PER_FILE = 5000;
const MAX_CONTEXT = 100;
const MAX_SIEVE_CHARS = 100_000;
/** Each piece of a pattern takes a while to translate. */
const MAX_SIEVED_PATTERN_CHARS = 500;
const FILES_AT_ONCE = 16;

const tooSlow = (name: string): string =>
  `The search stopped: the pattern takes too long to match in ${quote(name)}. Give a path that leaves that file out, or a simpler pattern, with no leading .* and no repetition inside a repetition.`;

type Shown = readonly { readonly line: number; readonly text: string; readonly isMatch: boolean }[];

const MATCH_LINES = `(content, { pattern, context }) => {
  const lines = content.replace(/\\r?\\n$/, "").split(/\\r?\\n/);
  const shown = [];
  const show = (index, at) => {
    const from = lines[index].length > ${SHOWN_LINE_CHARS} ? Math.max(0, at - ${SHOWN_LINE_CHARS / 3}) : 0;
    shown.push({ line: index + 1, text: lines[index].slice(from, from + ${SHOWN_LINE_CHARS}).toWellFormed(), isMatch: at >= 0 });
  };
  for (let index = 0, last = -Infinity; index < lines.length && shown.length < ${MAX_LINES_PER_FILE}; index++) {
    const at = lines[index].search(pattern);
    if (at >= 0) {
      for (let before = Math.max(index - context, shown.at(-1)?.line ?? 0); before < index; before++) show(before, -1);
      last = index;
    }
    if (index - last <= context) show(index, at);
  }
  return shown;
}`;

function compile(pattern: string): RegExp {
  // JavaScript lacks this prefix, which models know from other dialects.
  const source = pattern.replace(/^\(\?i\)/, "");
  const flags = (source === pattern ? "" : "i") + (/\\p\{/i.test(source) ? "u" : "");
  try {
    return new RegExp(source, flags);
  } catch (error) {
    throw new Refusal(
      `${excerpt(messageOf(error), 400)}. Put a backslash before a special character to find it as text.`,
    );
  }
}

/** The files that may hold a match, in order, and how many could not be looked into. */
async function candidates(
  call: FileCall,
  top: string,
  pattern: RegExp,
  glob: string | undefined,
): Promise<{ names: string[]; unread: number }> {
  const scope = await Scope.of(call, top);
  const { select, ending } = compileGlob(glob, call.fileAccess, top);
  const kind = ending ? [`--type-add=wanted:${ending}`, "--type=wanted"] : [];
  const prefilter = pattern.source.length > MAX_SIEVED_PATTERN_CHARS ? undefined : prefilterFor(pattern);
  const flags = ["--files-with-matches", "--binary", "--no-unicode", "--engine=auto", `--regexp=${prefilter}`];
  let found =
    prefilter !== undefined && prefilter.length < MAX_SIEVE_CHARS ? await scope.files([...kind, ...flags]) : undefined;
  // Any error but the system's means that the pattern was beyond ripgrep.
  if (!found?.errors.every((error) => /\(os error \d+\)$/.test(error))) found = await scope.files([...kind, "--files"]);
  return { names: (await select(found.names)).sort(), unread: found.errors.length };
}

/** Each file with its text: empty if it is not to be searched, and undefined if it cannot be read. */
async function* textsOf({ fileAccess }: FileCall, names: string[]): AsyncGenerator<[string, string | undefined]> {
  const read = async (name: string): Promise<string> => {
    const file = join(fileAccess.root, name);
    const bytes = await readBytes(file, name);
    return isBinary(bytes) || (await fileAccess.isLinkedSecret(file)) ? "" : withNewlines(decode(bytes));
  };
  for (let from = 0; from < names.length; from += FILES_AT_ONCE) {
    const batch = names.slice(from, from + FILES_AT_ONCE);
    const texts = batch.map((name) => read(name).catch(() => undefined));
    for (const [index, name] of batch.entries()) yield [name, await texts[index]];
  }
}

/** A file that is named is searched as `read_file` shows it, or refused for the same cause. */
async function namedFile(call: FileCall, file: string): Promise<[string, string]> {
  const name = call.fileAccess.nameOf(file);
  return [name, (await readText(call, file, name)).text];
}

export async function searchFiles(call: FileCall, args: ArgsOf<"search_files">): Promise<string> {
  const top = await call.fileAccess.locate(args.path ?? ".", "read");
  const pattern = compile(args.pattern);
  const context = Math.min(args.context ?? 0, MAX_CONTEXT);
  const matcher = new Thread<string, Shown>(MATCH_LINES, { pattern, context });
  try {
    const inFolder = (await stat(top)).isDirectory() ? await candidates(call, top, pattern, args.glob) : undefined;
    let unread = inFolder?.unread ?? 0;
    let found = "";
    for await (const [name, content] of inFolder ? textsOf(call, inFolder.names) : [await namedFile(call, top)]) {
      if (content === undefined) unread += 1;
      const lines = content ? await matcher.ask(content, MATCH_TIMEOUT_MS, call.signal) : [];
      if (!lines) throw new Refusal(found + tooSlow(name));
      for (const [index, { line, text, isMatch }] of lines.entries()) {
        const gap = context > 0 && found && lines[index - 1]?.line !== line - 1 ? "--\n" : "";
        const mark = isMatch ? ":" : "-";
        const place = call.isAgents && index > 0 ? "  " : `${name}${mark}`;
        const shown = `${gap}${place}${line}${mark} ${text}\n`;
        if (found.length + shown.length > PAGE_CHARS)
          return `${found}[There are more. Narrow the pattern, the path or the glob.]`;
        found += shown;
      }
    }
    const note = unread > 0 ? `\n[Files left out as too large or unreadable: ${unread}.]` : "";
    return (found.slice(0, -1) || `No line matches. ${IGNORED_NOTE}`) + note;
  } finally {
    await matcher.close();
  }
}
