import { quote } from "../../core/text.ts";
import type { ArgsOf } from "../../core/toolset/builtins.ts";
import { Refusal } from "../refusal.ts";
import { decodeExactly, readBytes, writeAtomically } from "./disk.ts";
import type { Territory } from "./territory.ts";

const lastChange = new Map<string, Promise<unknown>>();

/** Tasks that share a folder may change one file at once, and an edit would then undo the other's. */
export function inTurn<Result>(path: string, change: () => Promise<Result>): Promise<Result> {
  const turn = (lastChange.get(path) ?? Promise.resolve()).then(change, change);
  lastChange.set(path, turn);
  return turn.finally(() => lastChange.get(path) === turn && lastChange.delete(path));
}

export async function writeFile(territory: Territory, { path, content }: ArgsOf<"write_file">): Promise<string> {
  if (path.endsWith("/"))
    throw new Refusal(`${quote(path)} names a folder. Name a file, and its folders will be made.`);
  const file = await territory.locate(path, "write");
  await inTurn(file, () => writeAtomically(file, content, path));
  return `Wrote ${Buffer.byteLength(content)} bytes to ${territory.nameOf(file)}.`;
}

const withCrlf = (text: string): string => text.replace(/\r?\n/g, "\r\n");

function replaceOnce(text: string, edit: ArgsOf<"edit_file">): string {
  // Models write LF, whatever they have read.
  const isCrlf = text.includes("\r\n") && (!text.includes(edit.old) || !/(?<!\r)\n/.test(text));
  const [old, replacement] = isCrlf ? [withCrlf(edit.old), withCrlf(edit.new)] : [edit.old, edit.new];
  const at = text.indexOf(old);
  if (at < 0)
    throw new Refusal(`\`old\` does not occur in ${quote(edit.path)}. Read the file, and copy the text exactly.`);
  if (text.includes(old, at + 1))
    throw new Refusal(
      `\`old\` occurs more than once in ${quote(edit.path)}. Add lines around it, so that it occurs exactly once.`,
    );
  return text.slice(0, at) + replacement + text.slice(at + old.length);
}

export async function editFile(territory: Territory, edit: ArgsOf<"edit_file">): Promise<string> {
  const { path, old } = edit;
  if (old === "") throw new Refusal("`old` is empty. Give the text to replace, or use write_file.");
  const file = await territory.locate(path, "write");
  await inTurn(file, async () => {
    const text = decodeExactly(await readBytes(file, path), path);
    await writeAtomically(file, replaceOnce(text, edit), path);
  });
  return `Edited ${territory.nameOf(file)}.`;
}
