import { ArtelError } from "../../../schemas/errors.ts";
import type { RunEntry } from "../../../schemas/types.ts";
import type { Purpose } from "../../hosting/custody.ts";
import type { Batch } from "../../runtime/index.ts";
import { addOutlay } from "../outlays.ts";
import { addToSearch, relabel } from "../run-search.ts";
import { insertEvent } from "./event-rows.ts";
import type { LogFile } from "./log-file.ts";

/** Returns whether the run was this process's, and stood at `before`. */
function moveRow(
  file: LogFile,
  run: string,
  purpose: Purpose,
  entry: RunEntry,
  before: number,
  isListed: boolean,
): boolean {
  const { db } = file.connect();
  const values = [entry.seq, entry.updatedAt, run, file.owners.self];
  const ifOwn = "WHERE id = ?3 AND owner = ?4 AND seq = ?5";
  // To set a column, even to what it holds, writes its indexes again.
  if (isListed) return db.run(`UPDATE runs SET seq = ?1, updated_at = ?2 ${ifOwn}`, ...values, before) > 0;
  const listing = [entry.status, JSON.stringify(entry)];
  if (before > 0) {
    const sql = `UPDATE runs SET seq = ?1, updated_at = ?2, status = ?6, entry = ?7 ${ifOwn}`;
    return db.run(sql, ...values, before, ...listing) > 0;
  }
  if (db.get("SELECT 1 FROM events WHERE run = ? LIMIT 1", run)) return false;
  const sql =
    "INSERT OR IGNORE INTO runs (seq, updated_at, id, owner, status, entry, purpose, served) VALUES (?, ?, ?, ?, ?, ?, ?, ?)";
  return db.run(sql, ...values, ...listing, purpose, Number(purpose === "serve")) > 0;
}

/** Part of a commit. `isListed`: the list of runs says all that the entry does. Returns the error that refuses the batch. */
export function append(
  file: LogFile,
  run: string,
  purpose: Purpose,
  { events, entry, commands }: Batch,
  isListed: boolean,
): Error | undefined {
  const { db } = file.connect();
  const before = entry.seq - events.length;
  const isInOrder = events.every((event, index) => event.run === run && event.seq === before + index + 1);
  const replaced = entry.outlay && !isListed ? file.row(run)?.entry : undefined;
  const isNext = isInOrder && moveRow(file, run, purpose, entry, before, isListed);
  if (!isNext) {
    const remedy = "See how it stands. If it is not listed, rebuild the list of runs.";
    const means = [{ action: "show", run }, { action: "rebuild" }] as const;
    return new ArtelError("fenced", `Run ${run} has been written by another process.`, remedy, { means });
  }
  if (!isListed) addOutlay(db, entry, replaced === undefined ? undefined : JSON.parse(replaced));
  for (const event of events) {
    insertEvent(db, event);
    if (event.type === "run.started") addToSearch(db, entry, event);
    if (event.type === "run.team_changed") relabel(db, entry);
  }
  for (const id of commands) db.run("DELETE FROM inbox WHERE id = ?", id);
  return undefined;
}
