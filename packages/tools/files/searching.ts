import { stat } from "node:fs/promises";
import { messageOf } from "../../../schemas/errors.ts";
import { excerpt, quote } from "../../core/text.ts";
import type { ArgsOf } from "../../core/toolset/builtins.ts";
import { Refusal } from "../refusal.ts";
import { Thread } from "../thread.ts";
import { decodeText, readBytes } from "./disk.ts";
import { PAGE_CHARS, visibleUnder } from "./reading.ts";
import type { Territory } from "./territory.ts";

const MATCH_TIMEOUT_MS = 5000;
const SHOWN_LINE_CHARS = 300;
const MAX_MATCHES_PER_FILE = 5000;

const tooSlow = (name: string): string =>
  `The search stopped: the pattern takes too long to match in ${quote(name)}. Give a path that leaves that file out, or a simpler pattern, with no leading .* and no repetition inside a repetition.`;

type Matches = readonly { readonly line: number; readonly text: string }[];

const MATCH_LINES = `(content, pattern) => {
  const matches = [];
  for (const [index, line] of content.split(/\\r?\\n/).entries()) {
    const at = line.search(pattern);
    if (at < 0) continue;
    const from = line.length > ${SHOWN_LINE_CHARS} ? Math.max(0, at - ${SHOWN_LINE_CHARS / 3}) : 0;
    const text = line.slice(from, from + ${SHOWN_LINE_CHARS}).toWellFormed();
    if (matches.push({ line: index + 1, text }) === ${MAX_MATCHES_PER_FILE}) break;
  }
  return matches;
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

async function* filesAt(territory: Territory, top: string, signal: AbortSignal): AsyncGenerator<string> {
  if (!(await stat(top)).isDirectory()) yield top;
  for await (const { path, dirent } of visibleUnder(territory, top, signal)) if (dirent.isFile()) yield path;
}

export async function searchFiles(
  territory: Territory,
  { pattern, path = "." }: ArgsOf<"search_files">,
  signal: AbortSignal,
): Promise<string> {
  const top = await territory.locate(path, "read");
  const matcher = new Thread<string, Matches>(MATCH_LINES, compile(pattern));
  let found = "";
  let unread = 0;
  try {
    for await (const file of filesAt(territory, top, signal)) {
      const name = territory.nameOf(file);
      const bytes = await readBytes(file, name).catch(() => undefined);
      if (!bytes) unread += 1;
      const content = bytes && decodeText(bytes);
      const matches = content ? await matcher.ask(content, MATCH_TIMEOUT_MS, signal) : [];
      if (!matches) throw new Refusal(found + tooSlow(name));
      for (const { line, text } of matches) {
        const shown = `${name}:${line}: ${text}\n`;
        if (found.length + shown.length > PAGE_CHARS)
          return `${found}[There are more. Narrow the pattern or the path.]`;
        found += shown;
      }
    }
  } finally {
    await matcher.close();
  }
  const note = unread > 0 ? `\n[Files left out as too large or unreadable: ${unread}.]` : "";
  return (found.slice(0, -1) || "No line matches.") + note;
}
