import { stat } from "node:fs/promises";
import { posix } from "node:path";
import type { ArgsOf } from "../../core/toolset/builtins.ts";
import { secrecyOf } from "../../core/toolset/secret-files.ts";
import { PAGE_CHARS } from "../output.ts";
import { isBulk } from "./file-access.ts";
import type { FileCall } from "./file-call.ts";
import { compileGlob, type Glob, NAMES_AT_ONCE } from "./glob.ts";
import { Scope } from "./scope.ts";
import { type Entry, walk } from "./walk.ts";

export const IGNORED_NOTE = "What git ignores is left out, unless `path` points into it.";

function foldersOf(names: readonly string[]): Set<string> {
  const folders = new Set(["."]);
  for (const name of names) {
    for (let up = posix.dirname(name); !folders.has(up); up = posix.dirname(up)) folders.add(up);
  }
  return folders;
}

async function holdsFiles(folder: string): Promise<boolean> {
  for await (const { dirent } of walk(folder, () => true)) if (dirent.isFile() && !secrecyOf(dirent.name)) return true;
  return false;
}

/** Shallowest first. Ripgrep names only files, so a walk adds folders and links. */
async function* entriesUnder({ fileAccess, signal }: FileCall, top: string, scope: Scope): AsyncGenerator<Entry> {
  const { names } = await scope.files(["--files"]);
  const files = new Set(names);
  const folders = foldersOf(names);
  const entered = new Set<string>();
  for await (const entry of walk(top, ({ path }) => entered.has(path))) {
    signal.throwIfAborted();
    const { path, dirent } = entry;
    if (fileAccess.isHidden(path)) continue;
    const isHiddenSecret = secrecyOf(dirent.name) && (await fileAccess.isSecret(fileAccess.nameOf(path)));
    if (isHiddenSecret) continue;
    if (dirent.isFile() && !files.has(fileAccess.nameOf(path))) continue;
    if (dirent.isDirectory() && !isBulk(dirent.name)) {
      const holdsOnlyIgnored = !folders.has(fileAccess.nameOf(path)) && (await holdsFiles(path));
      if (holdsOnlyIgnored) continue;
      entered.add(path);
    }
    yield entry;
  }
}

async function* matching(
  { fileAccess }: FileCall,
  entries: AsyncIterable<Entry>,
  { select }: Glob,
): AsyncGenerator<Entry> {
  const batch = new Map<string, Entry>();
  async function* flush(): AsyncGenerator<Entry> {
    for (const name of await select([...batch.keys()])) yield batch.get(name) as Entry;
    batch.clear();
  }
  for await (const entry of entries) {
    batch.set(fileAccess.nameOf(entry.path), entry);
    if (batch.size === NAMES_AT_ONCE) yield* flush();
  }
  yield* flush();
}

export async function listFiles(call: FileCall, { path = ".", glob }: ArgsOf<"list_files">): Promise<string> {
  const { fileAccess } = call;
  const top = await fileAccess.locate(path, "read");
  const isNoFolder = !(await stat(top)).isDirectory();
  if (isNoFolder) return fileAccess.nameOf(top);
  const scope = await Scope.of(call, top);
  const wanted = compileGlob(glob, fileAccess, top);
  const shown: (Entry & { name: string })[] = [];
  let chars = 0;
  for await (const entry of matching(call, entriesUnder(call, top, scope), wanted)) {
    const name = fileAccess.nameOf(entry.path);
    chars += name.length + 2;
    if (chars > PAGE_CHARS) break;
    shown.push({ ...entry, name: entry.dirent.isDirectory() ? `${name}/` : name });
  }
  const doubtful = shown.filter(({ dirent }) => dirent.isSymbolicLink() || dirent.name === "node_modules");
  const ignored = await scope.ignoredAmong(doubtful.map((entry) => entry.path));
  const names = shown.flatMap((entry) => (ignored.has(entry.path) ? [] : entry.name)).sort();
  if (chars > PAGE_CHARS) names.push("[There is more, deeper down. List one folder, or give a glob, to see it.]");
  return names.join("\n") || `${glob ? "No file matches the glob." : "The folder is empty."} ${IGNORED_NOTE}`;
}
