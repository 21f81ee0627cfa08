import type { SmallDiff } from "../../../schemas/events.ts";
import { quote } from "../../core/text.ts";
import type { ArgsOf } from "../../core/toolset/builtins.ts";
import { isPdf } from "../pdf.ts";
import { Refusal } from "../refusal.ts";
import { linesAround } from "./around.ts";
import { MAX_FILE_BYTES, readBytes, readIfThere, writeAtomically } from "./disk.ts";
import { decode, decodeExactly, encodeLike, isAscii, isBinary, NOT_UTF8 } from "./encoding.ts";
import type { FileCall } from "./file-call.ts";
import { withLineEndsOf } from "./lines.ts";
import { lookAt } from "./paths.ts";
import { edited } from "./replacing.ts";

const lastChange = new Map<string, Promise<unknown>>();

/** Tasks that share a folder may change one file at once, and an edit would then undo the other's. */
export function inTurn<Result>(path: string, change: () => Promise<Result>): Promise<Result> {
  const turn = (lastChange.get(path) ?? Promise.resolve()).then(change, change);
  lastChange.set(path, turn);
  return turn.finally(() => lastChange.get(path) === turn && lastChange.delete(path));
}

/** `content` with the encoding and line ends of the text that it replaces. */
export const inFormOf = (before: Buffer | undefined, content: string): Buffer =>
  before && !isBinary(before) ? encodeLike(before, withLineEndsOf(decode(before), content)) : Buffer.from(content);

function staleWrite({ seen, canRead }: FileCall, name: string, now: Buffer | undefined): Refusal {
  const problem = `Nothing was written: someone else has ${now ? "changed" : "deleted"} ${quote(name)} since you last read or wrote it.`;
  if (now && canRead && !isBinary(now))
    return new Refusal(
      `${problem} Read it again from its start with read_file and keep their changes, or use edit_file.`,
    );
  // There is nothing that the agent could read, so to be told is all that it can see.
  seen.note(name, now);
  return new Refusal(`${problem} Write it again only if your task calls for undoing that.`);
}

interface Written {
  readonly output: string;
  readonly diff?: SmallDiff;
}

export async function writeFile(call: FileCall, { path, content }: ArgsOf<"write_file">): Promise<Written> {
  const { fileAccess, seen } = call;
  if (path.endsWith("/"))
    throw new Refusal(`${quote(path)} names a folder. Name a file, and its folders will be made.`);
  const file = await fileAccess.locate(path, "write");
  const name = fileAccess.nameOf(file);
  return inTurn(file, async () => {
    const stats = await lookAt(file);
    const canCompare = stats?.isFile() && (stats.size <= MAX_FILE_BYTES || seen.has(name));
    const before = canCompare ? await readIfThere(file, path) : undefined;
    const after = inFormOf(before, content);
    // A write that is repeated after a crash finds its own work.
    if (!before?.equals(after) && !before?.equals(Buffer.from(content))) {
      if (seen.isStale(name, before)) throw staleWrite(call, name, before);
      const isLegacy = before && !isBinary(before) && !isPdf(before) && decodeExactly(before) === undefined;
      if (isLegacy && (seen.has(name) || !isAscii(content)))
        throw new Refusal(
          `Nothing was written: ${quote(path)} ${NOT_UTF8}, which a rewrite would spoil. Use edit_file, which keeps the other bytes, or a command such as iconv.`,
        );
    }
    await writeAtomically(call, file, after, path);
    seen.note(name, after);
    const output = `Wrote ${after.length} bytes to ${name}.`;
    if (!before || isBinary(before)) return { output };
    return { output, diff: (await import("./small-diff.ts")).smallDiff(decode(before), decode(after)) };
  });
}

export async function editFile(call: FileCall, edit: ArgsOf<"edit_file">): Promise<string> {
  const { fileAccess, seen } = call;
  const { path, old } = edit;
  if (old === "") throw new Refusal("`old` is empty. Give the text to replace, or use write_file.");
  const file = await fileAccess.locate(path, "write");
  const name = fileAccess.nameOf(file);
  return inTurn(file, async () => {
    const before = await readBytes(file, path);
    const { bytes, count, line } = edited(before, edit);
    await writeAtomically(call, file, bytes, path);
    const done = `Edited ${name}${count > 1 ? ` in ${count} places` : ""}.`;
    const isStale = seen.isStale(name, before);
    if (!isStale) seen.note(name, bytes);
    const said = isStale ? `${done} Someone else has also changed it since you read it.` : done;
    return call.isAgents && call.canRead ? `${said}\n${linesAround(bytes, line, edit.new)}`.trimEnd() : said;
  });
}
