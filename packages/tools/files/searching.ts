import { stat } from "node:fs/promises";
import { messageOf } from "../../../schemas/errors.ts";
import { excerpt } from "../../core/text.ts";
import type { ArgsOf } from "../../core/toolset/builtins.ts";
import { Refusal } from "../refusal.ts";
import { decodeText, readBytes } from "./disk.ts";
import { Matcher } from "./matcher.ts";
import { PAGE_CHARS, visibleUnder } from "./reading.ts";
import type { Territory } from "./territory.ts";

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
  const matcher = new Matcher(compile(pattern));
  let found = "";
  let unread = 0;
  try {
    for await (const file of filesAt(territory, top, signal)) {
      const name = territory.nameOf(file);
      const bytes = await readBytes(file, name).catch(() => undefined);
      if (!bytes) unread += 1;
      const content = bytes && decodeText(bytes);
      for (const { line, text } of content ? await matcher.match(content, signal) : []) {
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
