import type { Remains } from "../../hosting/adapters.ts";
import { dropFromSearch } from "../run-search.ts";
import type { LogFile } from "./log-file.ts";

/** What is left to do for an erased run waits in the inbox too, under this name, which no run can have. */
export const ERASED = "";

const remainsId = ({ nonce }: Remains): string => `remains ${nonce}`;

/** The remains are noted in the same commit, so that another process can remove them if this one dies first. */
export async function eraseRun(
  file: LogFile,
  run: string,
  remains: Remains | undefined,
  removeRemains: () => Promise<void>,
): Promise<void> {
  const { db, commits } = file.connect();
  await commits.add(() => {
    for (const table of ["events", "payloads", "inbox"]) db.run(`DELETE FROM ${table} WHERE run = ?`, run);
    dropFromSearch(db, run);
    db.run("DELETE FROM runs WHERE id = ?", run);
    if (!remains) return undefined;
    const body = JSON.stringify({ eraser: file.owners.self, remains });
    db.run("INSERT OR REPLACE INTO inbox (id, run, body) VALUES (?, ?, ?)", remainsId(remains), ERASED, body);
    return undefined;
  });
  await db.scrub();
  if (remains) await dropRemains(file, remains, removeRemains);
}

async function dropRemains(file: LogFile, remains: Remains, removeRemains: () => Promise<void>): Promise<void> {
  await removeRemains();
  const { db, commits } = file.connect();
  // The row brings the next start here, so it must outlast the run's text in the write-ahead log.
  db.checkpoint();
  await commits.add(() => void db.run("DELETE FROM inbox WHERE id = ?", remainsId(remains)));
  await db.scrub();
}

export async function finishErasing(file: LogFile, removeRemains: (remains: Remains) => Promise<void>): Promise<void> {
  const rows = file.ifThere()?.all<{ body: string }>("SELECT body FROM inbox WHERE run = ?", ERASED) ?? [];
  const left = rows
    .map(({ body }) => JSON.parse(body) as { eraser: string; remains: Remains })
    .filter(({ eraser }) => !file.owners.isAlive(eraser));
  const failures: unknown[] = [];
  for (const { remains } of left)
    await dropRemains(file, remains, () => removeRemains(remains)).catch((error) => failures.push(error));
  if (failures.length > 0) throw failures[0];
}
