import { stat } from "node:fs/promises";
import { CAPS } from "../../../schemas/caps.ts";
import { quote, sliceWhole } from "../../core/text.ts";
import type { ArgsOf } from "../../core/toolset/builtins.ts";
import { Refusal } from "../refusal.ts";
import { decodeText, readBytes } from "./disk.ts";
import { isBulk, isEnvFile, type Territory } from "./territory.ts";
import { type Entry, walk } from "./walk.ts";

/** A result of this size, with a closing note, reaches the model uncut. */
export const PAGE_CHARS = CAPS.shownResultChars - 200;

export async function readFile(territory: Territory, { path, offset = 0 }: ArgsOf<"read_file">): Promise<string> {
  const bytes = await readBytes(await territory.locate(path, "read"), path);
  const text = decodeText(bytes);
  if (text === undefined) throw new Refusal(`${quote(path)} is a binary file of ${bytes.length} bytes, not text.`);
  if (offset > text.length)
    throw new Refusal(`${quote(path)} has only ${text.length} characters. Give a lower offset.`);
  if (text.length - offset < CAPS.shownResultChars) return sliceWhole(text, offset, text.length);
  const end = offset + PAGE_CHARS;
  return `${sliceWhole(text, offset, end)}\n[Cut at character ${end} of ${text.length}. To read on, call read_file with offset ${end}.]`;
}

/** All that an agent may see under a folder. */
export async function* visibleUnder(territory: Territory, folder: string, signal: AbortSignal): AsyncGenerator<Entry> {
  const isVisible = ({ path, dirent }: Entry): boolean => !isEnvFile(dirent.name) && !territory.isHidden(path);
  for await (const entry of walk(folder, (entry) => isVisible(entry) && !isBulk(entry.dirent.name))) {
    signal.throwIfAborted();
    if (isVisible(entry)) yield entry;
  }
}

export async function listFiles(
  territory: Territory,
  { path = "." }: ArgsOf<"list_files">,
  signal: AbortSignal,
): Promise<string> {
  const folder = await territory.locate(path, "read");
  if (!(await stat(folder)).isDirectory()) return territory.nameOf(folder);
  const names: string[] = [];
  let chars = 0;
  for await (const entry of visibleUnder(territory, folder, signal)) {
    const name = territory.nameOf(entry.path) + (entry.dirent.isDirectory() ? "/" : "");
    chars += name.length + 1;
    if (chars > PAGE_CHARS)
      return `${names.sort().join("\n")}\n[There is more, deeper down. List one folder to see it.]`;
    names.push(name);
  }
  return names.sort().join("\n") || "The folder is empty.";
}
