import { dirname } from "node:path";
import { crc32 } from "node:zlib";
import type { Event, RunEntry, RunFilter } from "../../schemas/types.ts";
import type { RunScope, ScopedFilter } from "../hosting/run-service.ts";
import type { DueRun } from "../hosting/store.ts";
import { wordsIn, wordsSought } from "./search-words.ts";
import type { Database } from "./sqlite/driver/index.ts";

// Both logs have the tables `runs`, with a `position` and the indexes used here, and `run_search`, whose rowid is that position.

/** Of a request, so many characters can be searched. */
const SEARCHED_CHARS = 10_000;
/** A word that more runs have is common. */
const COMMON_RUNS = 500;
const RUNS_PER_COPY = 1000;
/** The rows of the index `asking_runs`. */
const ASKING = "runs INDEXED BY asking_runs WHERE json_valid(entry) AND entry ->> 'openQuestions' > 0 AND";

/** The entry of a run that failed under an earlier release has no code, and its reader must look that up. */
const FITS = `(?5 IS NULL OR entry ->> 'startedAt' >= ?5) AND (?6 IS NULL OR entry ->> 'startedAt' < ?6)
  AND (?7 IS NULL OR (status = 'failed' AND coalesce(entry ->> 'error', ?7) = ?7))
  AND (?8 IS NULL OR entry -> 'askedOf' IS NULL OR EXISTS (SELECT 1 FROM json_tree(entry, '$.askedOf') AS part
    WHERE (part.key = 'groups' AND part.value = '[]') OR (part.type = 'text' AND part.atom IN (SELECT value FROM json_each(?8)))))`;

const MAX_READ_AT_ONCE = 50_000;

const inUtc = (time: string | undefined): string | null => (time === undefined ? null : new Date(time).toISOString());

/** One token, whatever the text. */
const token = (kind: string, text: string): string => kind + Buffer.from(text).toString("hex");

const labelsOf = ({ team, startedBy, context = {} }: RunScope): string[] => [
  ...(team === undefined ? [] : [token("t", team)]),
  ...(startedBy === undefined ? [] : [token("s", startedBy)]),
  ...Object.entries(context).map(([key, value]) => token("c", `${key}=${value}`)),
];

const childLabel = (team: string): string => token("k", team);

const folderLabel = (folder: string): string => `f${crc32(folder)}`;

/** A run works in its workspace, and so in each folder around that. */
const folderLabels = (folder: string): string[] =>
  dirname(folder) === folder ? [] : [folderLabel(folder), ...folderLabels(dirname(folder))];

const storedLabels = (entry: RunEntry): string =>
  [...labelsOf(entry), ...(entry.childTeams ?? []).map(childLabel), ...folderLabels(entry.workspace ?? ".")].join(" ");

/** Call it inside a write, once the run has its row. */
export function addToSearch(db: Database, entry: RunEntry, { data }: Event<"run.started">): void {
  const words = wordsIn(`${entry.id} ${data.request.slice(0, SEARCHED_CHARS)}`).join(" ");
  // To replace a row is slow, since its old words are wiped.
  const sql = `INSERT OR REPLACE INTO run_search (rowid, words, labels) SELECT position, ?1, ?2 FROM runs WHERE id = ?3
    AND NOT EXISTS (SELECT 1 FROM run_search WHERE rowid = position AND words = ?1 AND labels = ?2)`;
  db.run(sql, words, storedLabels(entry), entry.id);
}

/** A step of a migration. Earlier formats hold the text itself, which SQLite cut only at spaces and signs. */
export function cutSearchIntoWords(db: Database): void {
  db.run("ALTER TABLE run_search RENAME TO uncut");
  db.run(
    "CREATE VIRTUAL TABLE run_search USING fts5 (words, labels, tokenize = ascii, detail = column, columnsize = 0)",
  );
  db.run("INSERT INTO run_search (run_search, rank) VALUES ('secure-delete', 1)");
  const read = `SELECT rowid, words, labels FROM uncut WHERE rowid > ? ORDER BY rowid LIMIT ${RUNS_PER_COPY}`;
  const write = `INSERT INTO run_search (rowid, words, labels)
    SELECT value ->> 0, value ->> 1, value ->> 2 FROM json_each(?)`;
  for (let last: number | undefined = -1; last !== undefined; ) {
    const rows: { rowid: number; words: string; labels: string }[] = db.all(read, BigInt(last));
    db.run(write, JSON.stringify(rows.map(({ rowid, words, labels }) => [rowid, wordsIn(words).join(" "), labels])));
    last = rows.at(-1)?.rowid;
  }
  db.run("DROP TABLE uncut");
}

/** After a change of team. */
export function relabel(db: Database, entry: RunEntry): void {
  const sql = "UPDATE run_search SET labels = ? WHERE rowid = (SELECT position FROM runs WHERE id = ?)";
  db.run(sql, storedLabels(entry), entry.id);
}

/** Call it before the run's row goes. */
export function dropFromSearch(db: Database, run: string): void {
  db.run("DELETE FROM run_search WHERE rowid = (SELECT position FROM runs WHERE id = ?)", run);
}

const labelQuery = (scope: RunScope): string[] => labelsOf(scope).map((label) => `labels:${label}`);

function filterQuery({ teamAs, ...filter }: ScopedFilter): string[] {
  const { team, ...others } = filter;
  if (team === undefined || teamAs === undefined) return labelQuery(filter);
  const places = [`labels:${childLabel(team)}`, ...(teamAs === "either" ? labelQuery({ team }) : [])];
  return [`(${places.join(" OR ")})`, ...labelQuery(others)];
}

/** A scope that names nothing holds every run. */
function scopeQuery({ within }: ScopedFilter): string[] {
  const scopes = within?.map((scope) => labelQuery(scope).join(" AND "));
  if (!scopes || scopes.includes("")) return [];
  return [`((${scopes.join(") OR (")}))`];
}

const isSought = ({ q = "" }: RunFilter): boolean => q.trim() !== "";

/** To match a beginning, SQLite reads every run that has it, so a common word is matched only as a whole. */
function queryOf(db: Database | undefined, filter: ScopedFilter, words: readonly string[]): string {
  const terms = words.map((word) => {
    const whole = `words:"${word}"`;
    const sql = `SELECT 1 FROM run_search WHERE run_search MATCH ? LIMIT 1 OFFSET ${COMMON_RUNS}`;
    return db?.get(sql, whole) ? whole : `${whole}*`;
  });
  return [...filterQuery(filter), ...scopeQuery(filter), ...terms].join(" AND ");
}

export const isFiltered = (filter: ScopedFilter): boolean =>
  [filter.within, filter.status, filter.asks, filter.since, filter.until, filter.error].some(Boolean) ||
  labelsOf(filter).length > 0 ||
  isSought(filter);

/** Inboxes are polled, and thousands of runs may ask. To read all matches once is quicker than to try each run, up to a point. */
function matching(db: Database | undefined, query: string, asks: boolean | undefined): string {
  const matches = "SELECT rowid FROM run_search WHERE run_search MATCH";
  const isFew = asks && !db?.get(`${matches} ? LIMIT 1 OFFSET ${MAX_READ_AT_ONCE}`, query);
  return isFew ? `position IN (${matches} ?4)` : `EXISTS (${matches} ?4 AND rowid = position)`;
}

/** A page of the runs that fit, newest first. Undefined if the cursor is none of this list's. */
export function searchRuns(
  db: Database | undefined,
  filter: ScopedFilter,
  limit: number,
  cursor: string | undefined,
): { ids: string[]; next?: string } | undefined {
  if (cursor !== undefined && !/^\d{1,16}$/.test(cursor)) return undefined;
  const words = wordsSought(filter.q ?? "");
  // Signs alone are in no index, and must not pick every run.
  if (words.length === 0 && isSought(filter)) return { ids: [] };
  const query = queryOf(db, filter, words);
  const { asks, error, since, until, status = error && "failed" } = filter;
  // Few runs ask or have any other status, so those are looked through first.
  const sql =
    query && !asks && (status ?? "completed") === "completed"
      ? `SELECT position, id FROM run_search CROSS JOIN runs ON position = run_search.rowid
         WHERE run_search MATCH ?4 AND run_search.rowid < ?1 AND (?3 IS NULL OR status = ?3) AND ${FITS}
         ORDER BY run_search.rowid DESC LIMIT ?2`
      : `SELECT position, id FROM ${asks ? ASKING : "runs WHERE"} position < ?1 AND ${status ? "status = ?3" : "?3 IS NULL"} AND ${FITS}
         AND ${query ? matching(db, query, asks) : "?4 = ''"} ORDER BY position DESC LIMIT ?2`;
  const before = BigInt(cursor ?? Number.MAX_SAFE_INTEGER);
  const values = [before, BigInt(limit + 1), status ?? null, query, inUtc(since), inUtc(until), error ?? null];
  const groups = filter.memberOf ? JSON.stringify(filter.memberOf) : null;
  const rows = db?.all<{ position: number; id: string }>(sql, ...values, groups) ?? [];
  const ids = rows.slice(0, limit).map(({ id }) => id);
  return rows.length > limit ? { ids, next: String(rows[limit - 1]?.position) } : { ids };
}

/** The runs that work in the folder, and now and then one whose folder has the same checksum. */
export function runsNear(db: Database | undefined, folder: string): string[] {
  const sql = "SELECT id FROM run_search CROSS JOIN runs ON position = run_search.rowid WHERE run_search MATCH ?";
  return db?.all<{ id: string }>(sql, `labels:${folderLabel(folder)}`).map(({ id }) => id) ?? [];
}

export function dueRuns(db: Database | undefined, now: string, limit: number, after?: DueRun): DueRun[] {
  const sql = `SELECT id, seq, entry ->> 'dueAt' AS dueAt, position FROM runs
    WHERE json_valid(entry) AND entry ->> 'dueAt' IS NOT NULL AND entry ->> 'dueAt' <= ?1
      AND (entry ->> 'dueAt' < ?1 OR position < ?2)
    ORDER BY entry ->> 'dueAt' DESC, position DESC LIMIT ?3`;
  const before = BigInt(after?.position ?? Number.MAX_SAFE_INTEGER);
  return db?.all<DueRun>(sql, after?.dueAt ?? now, before, BigInt(limit)) ?? [];
}
