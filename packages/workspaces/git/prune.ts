import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { nameFor } from "../paths.ts";
import { whilePruning } from "./gate.ts";
import { holdsFile, isObjectId, namesIn, readHolds } from "./holds.ts";
import { gitFor, gitOrRefusal } from "./run-git.ts";
import { Store, storeFolder } from "./store.ts";

interface Survey {
  /** The deleted runs that no fork needs. */
  readonly gone: readonly string[];
  readonly held: ReadonlySet<string>;
}

function survey(gitDir: string): Survey {
  const deleted = new Set(namesIn(join(gitDir, "deleted")));
  const lines = namesIn(join(gitDir, "holds")).flatMap((name) => (deleted.has(name) ? [] : readHolds(gitDir, name)));
  const needed = new Set(lines.filter((line) => deleted.has(line)));
  const inherited = [...needed].flatMap((name) => readHolds(gitDir, name));
  return { gone: [...deleted].filter((name) => !needed.has(name)), held: new Set([...lines, ...inherited]) };
}

/** The objects, and all that their trees hold. A tree comes before its content. */
async function withContent(store: Store, lines: Iterable<string>): Promise<string[]> {
  const ids = [...lines].filter(isObjectId);
  if (ids.length === 0) return [];
  const args = ["rev-list", "--objects", "--no-object-names", "--ignore-missing", "--missing=allow-any", "--stdin"];
  return (await store.git(args, { input: `${ids.join("\n")}\n` })).text.split("\n").filter(isObjectId);
}

async function dropFromPacks(store: Store, spare: ReadonlySet<string>): Promise<void> {
  const folder = join(store.gitDir, "objects", "pack");
  for (const index of namesIn(folder).filter((name) => /^run-.*\.idx$/.test(name))) {
    const { text } = await store.git(["show-index"], { input: readFileSync(join(folder, index)) });
    const ids = text.match(/[0-9a-f]{40}/g) ?? [];
    const kept = ids.filter((id) => !spare.has(id));
    if (kept.length === ids.length) continue;
    const name = join(folder, index.slice(0, index.lastIndexOf("-")));
    if (kept.length > 0)
      await store.git(["pack-objects", "-q", "--threads=1", name], { input: `${kept.join("\n")}\n` });
    // The index goes last, so that the next pruning finds what a crash left.
    for (const ending of [".pack", ".rev", ".idx"])
      rmSync(join(folder, index.replace(/\.idx$/, ending)), { force: true });
  }
}

/** Removes what a deleted run stored, unless another run holds it too. It also finishes what an earlier call could not. */
export async function pruneRun(data: string, nonce: string, workspace: string): Promise<void> {
  const gitDir = storeFolder(data);
  const own = nameFor(nonce);
  const historyOf = (name: string): string => join(gitDir, "changes", `${name}.jsonl`);
  if (!existsSync(holdsFile(gitDir, own)) && !existsSync(historyOf(own))) return;
  const store = new Store(gitOrRefusal(workspace), data, gitDir);
  // Without git there are no trees and no packs.
  const hasGit = gitFor(workspace) !== undefined;
  const reach = async (lines: Iterable<string>): Promise<string[]> =>
    hasGit ? withContent(store, lines) : [...lines].filter(isObjectId);
  // It names the run's files, and would let the next capture count on objects that are gone.
  for (const name of namesIn(join(gitDir, "indexes")).filter((each) => each.startsWith(nameFor(workspace))))
    rmSync(join(gitDir, "indexes", name), { force: true });
  mkdirSync(join(gitDir, "deleted"), { recursive: true });
  writeFileSync(join(gitDir, "deleted", own), "");

  // The long part is done while other runs go on storing.
  const before = survey(gitDir);
  if (before.gone.length === 0) return;
  const spare = new Set(await reach(before.gone.flatMap((name) => readHolds(gitDir, name))));
  for (const id of await reach(before.held)) spare.delete(id);
  await whilePruning(gitDir, async () => {
    const now = survey(gitDir);
    for (const id of await reach([...now.held].filter((line) => !before.held.has(line)))) spare.delete(id);
    if (hasGit && spare.size > 0) await dropFromPacks(store, spare);
    // Trees go last, since after a crash only they lead to the rest.
    for (const id of [...spare].reverse()) rmSync(store.looseFile(id), { force: true });
    for (const name of before.gone.filter((each) => now.gone.includes(each)))
      for (const path of [historyOf(name), holdsFile(gitDir, name), join(gitDir, "deleted", name)])
        rmSync(path, { force: true });
  });
}
