import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Entry, idOf, isPlainFile, modeOf } from "./entries.ts";
import type { GitIn } from "./repository.ts";
import type { Store } from "./store.ts";

const MAX_MERGED_BYTES = 16 * 1024 * 1024;
const LABELS = ["workspace", "before", "yours"];
export const CONFLICT_MARKER = /^(<{7} workspace|>{7} yours)\r?$/m;

export interface Sides {
  readonly current: Entry;
  readonly base: Entry;
  readonly incoming: Entry;
}

/** `marked`: the entry holds conflict markers. `clash`: the sides cannot be put in one file. */
export type Merged = { readonly kind: "clean" | "marked"; readonly entry: Entry } | { readonly kind: "clash" };

/** Undefined unless it is text of a size worth merging. */
export async function readText(git: GitIn, entry: Entry): Promise<string | undefined> {
  if (entry === null) return "";
  const cannotBeMerged =
    !isPlainFile(entry) || Number((await git(["cat-file", "-s", idOf(entry)])).text) > MAX_MERGED_BYTES;
  if (cannotBeMerged) return undefined;
  const { bytes } = await git(["cat-file", "blob", idOf(entry)]);
  return bytes.includes("\0") ? undefined : bytes;
}

/**
 * Git's own line merge of one file whose versions lie in `objects`. It consults no merge driver.
 * With `--theirs`, the incoming side settles the lines that conflict.
 */
export async function mergeFile(
  store: Store,
  objects: GitIn,
  { current, base, incoming }: Sides,
  ...flags: "--theirs"[]
): Promise<Merged> {
  if (current === base || current === incoming) return { kind: "clean", entry: incoming };
  if (incoming === base) return { kind: "clean", entry: current };
  if (current === null || incoming === null) return { kind: "clash" };
  const texts = await Promise.all([current, base, incoming].map((entry) => readText(objects, entry)));
  if (texts.includes(undefined)) return { kind: "clash" };
  return store.inScratch(async (cwd) => {
    for (const [side, label] of LABELS.entries()) writeFileSync(join(cwd, label), texts[side] ?? "", "latin1");
    const merged = await store.git(["merge-file", "-p", ...flags, ...LABELS], { cwd, mayFail: true });
    if (!merged.ok && !CONFLICT_MARKER.test(merged.bytes)) return { kind: "clash" };
    const input = Buffer.from(merged.bytes, "latin1");
    const write = async (): Promise<string> =>
      (await objects(["hash-object", "-w", "--no-filters", "--stdin"], { input })).text;
    const id = await (objects === store.git ? store.hold(write) : write());
    const mode = modeOf(base !== null && modeOf(base) === modeOf(incoming) ? current : incoming);
    return { kind: merged.ok ? "clean" : "marked", entry: `${mode} ${id}` };
  });
}
