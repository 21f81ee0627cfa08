import { join } from "node:path";
import type { Change } from "../git/entries.ts";
import { readRecord, writeRecord } from "../records.ts";
import type { RunFiles } from "../run-files.ts";

export interface Edit extends Change {
  readonly tasks: readonly string[];
}

/** A commit that has been made, and that the branch may or may not have reached. */
export interface PendingCommit {
  readonly id: string;
  /** In the repository's own paths and ids. */
  readonly changes: readonly Change[];
  /** The paths whose edits it settles. */
  readonly settles: readonly string[];
}

/** What a run's tasks have done to the workspace and not yet committed, oldest first. */
export interface Ledger {
  readonly edits: readonly Edit[];
  readonly pending?: PendingCommit | undefined;
}

const fileOf = ({ folder }: RunFiles): string => join(folder, "edits.json");

export const readLedger = (files: RunFiles): Ledger => readRecord<Ledger>(fileOf(files)) ?? { edits: [] };
export const writeLedger = (files: RunFiles, ledger: Ledger): void => writeRecord(fileOf(files), ledger);

/** An edit that goes on from the last one of its file joins it. Noting the same changes again does nothing. */
export async function noteEdits(files: RunFiles, task: string, changes: readonly Change[]): Promise<void> {
  if (changes.length === 0) return;
  await files.alone("ledger", async () => {
    const ledger = readLedger(files);
    const edits = [...ledger.edits];
    const latest = new Map(edits.map(({ path }, index) => [path, index]));
    for (const change of changes) {
      const index = latest.get(change.path) ?? -1;
      const last = edits[index];
      if (last && (last.after === change.before || last.after === change.after))
        edits[index] = { ...last, after: change.after, tasks: [...new Set([...last.tasks, task])] };
      else edits.push({ ...change, tasks: [task] });
    }
    writeLedger(files, { ...ledger, edits });
  });
}
