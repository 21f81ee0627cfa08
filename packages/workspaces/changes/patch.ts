import type { ChangedFile } from "../../../schemas/api.ts";
import type { Change } from "../git/entries.ts";
import type { GitResult } from "../git/run-git.ts";
import { EMPTY_TREE, type Store } from "../git/store.ts";
import { isSecret, listed, readable } from "../paths.ts";
import type { Step } from "./history.ts";
import { netOf } from "./net.ts";

export const changedFile = ({ path, before, after }: Change): ChangedFile => ({
  path: readable(path),
  change: before === null ? "added" : after === null ? "deleted" : "changed",
});

async function diff(
  store: Store,
  changes: readonly Change[],
  flags: readonly string[],
  config = {},
): Promise<GitResult> {
  const treeOf = (side: "before" | "after"): Promise<string> =>
    store.amend(
      EMPTY_TREE,
      changes.flatMap((change) => (change[side] ? [[change.path, change[side]] as const] : [])),
    );
  return store.git(["diff-tree", "-r", "-p", ...flags, ...(await Promise.all([treeOf("before"), treeOf("after")]))], {
    config,
  });
}

/** `prefix` leads from the top of the repository to the workspace: `git apply` passes over any other path in silence. */
export async function patchToApply(store: Store, changes: readonly Change[], prefix: string): Promise<Buffer> {
  if (changes.length === 0) return Buffer.alloc(0);
  const flags = ["--binary", "--no-renames", `--src-prefix=a/${prefix}`, `--dst-prefix=b/${prefix}`];
  return Buffer.from((await diff(store, changes, flags)).bytes, "latin1");
}

export function withoutSecrets(changes: readonly Change[]): { shown: Change[]; notes: string[] } {
  const secret = changes.map(({ path }) => path).filter(isSecret);
  return {
    shown: changes.filter(({ path }) => !isSecret(path)),
    notes:
      secret.length > 0 ? [`These changed too, and are not shown as they may hold secrets: ${listed(secret)}.`] : [],
  };
}

/** For a reviewer: binary and very large files are only named, and a moved file is not spelled out twice. */
export async function diffToRead(store: Store, steps: readonly Step[]): Promise<string> {
  const { changes, gaps } = await netOf(store, steps);
  const { shown, notes } = withoutSecrets(changes);
  const config = { "core.quotePath": "false", "core.bigFileThreshold": "1m" };
  const patch = shown.length > 0 ? `${(await diff(store, shown, ["-M"], config)).text}\n` : "";
  return [...gaps, ...notes, patch.replace(/^index [0-9a-f]+\.\.[0-9a-f]+( \d+)?\n/gm, "")].join("\n");
}
