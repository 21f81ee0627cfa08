import { OUTLAYS_TABLE } from "../outlays.ts";
import { cutSearchIntoWords } from "../run-search.ts";
import type { Migration } from "./driver/index.ts";

/** One entry for each format version of `log.db`. Never edit one that has been released: add the next. */
export const MIGRATIONS: readonly Migration[] = [
  `
  -- The log. Rows are in the order of their commits, so that a commit writes few pages however many runs it carries.
  CREATE TABLE events (
    position INTEGER PRIMARY KEY,
    run TEXT NOT NULL,
    seq INTEGER NOT NULL,
    crc INTEGER NOT NULL,
    body TEXT NOT NULL,
    UNIQUE (run, seq)
  );

  -- Large fields of events, once for each run however many events hold them.
  CREATE TABLE payloads (run TEXT NOT NULL, hash TEXT NOT NULL, json TEXT NOT NULL, UNIQUE (run, hash));

  -- A projection (seq, status, entry), and who holds the run.
  CREATE TABLE runs (
    position INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    seq INTEGER NOT NULL,
    status TEXT NOT NULL,
    entry TEXT NOT NULL,
    owner TEXT,
    purpose TEXT,
    served INTEGER NOT NULL DEFAULT 0
  );
  CREATE INDEX served_runs ON runs (position) WHERE served = 1 AND status = 'running';

  -- Commands from other processes, until the run's owner has taken them.
  CREATE TABLE inbox (position INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, run TEXT NOT NULL, body TEXT NOT NULL);
  `,
  `
  -- A projection, for filters on the list of runs.
  CREATE INDEX due_runs ON runs (entry ->> 'dueAt') WHERE json_valid(entry) AND entry ->> 'dueAt' IS NOT NULL;
  CREATE INDEX runs_by_status ON runs (status);
  CREATE VIRTUAL TABLE run_search USING fts5 (words, labels, detail = column, columnsize = 0);
  INSERT INTO run_search (run_search, rank) VALUES ('secure-delete', 1);
  INSERT INTO run_search (rowid, words, labels)
    SELECT runs.position,
      id || ' ' || substr(coalesce(body ->> '$.data.request', payloads.json ->> '$', ''), 1, 10000),
      't' || hex(entry ->> 'team')
    FROM runs JOIN events ON events.run = id AND events.seq = 1 AND json_valid(body) AND json_valid(entry)
    LEFT JOIN payloads ON payloads.run = id AND hash = body ->> '$.payloads.request' AND json_valid(json);
  `,
  `
  -- With seq, it is newer than what entry says, which is written only when the run is listed differently.
  -- From this format on, the body of an event may also be a list: see event-rows.ts.
  ALTER TABLE runs ADD COLUMN updated_at TEXT;
  `,
  [
    `
  -- The inbox finds the few runs that ask among the many that wait for a time.
  CREATE INDEX asking_runs ON runs (position) WHERE json_valid(entry) AND entry ->> 'openQuestions' > 0;
  ${OUTLAYS_TABLE}
  `,
    cutSearchIntoWords,
  ],
];
