import type { Memory, Playbook, PlaybookStep, SavedScript } from "../../schemas/types.ts";
import { Database } from "../log/sqlite/driver/index.ts";
import type { KnowledgePage } from "../runtime/knowledge-log.ts";
import type { PaidReply } from "../runtime/ports.ts";
import { digest, lineOf, readRecord, storable } from "./records.ts";
import { ownerOf, peopleTerm, type Saver, scopeTerms, term } from "./scope.ts";
import { termsOf } from "./terms.ts";

const TABLES_OF_FORMAT_1 = ["log_position", "playbooks", "instructions", "memories", "memory_terms", "scripts"];

const indexed = (text: string): string => ` ${termsOf(text).join(" ")} `;

/** Format 2 took "C++" for "C", and a sentence of Thai for one word. */
function renewTerms(database: Database): void {
  const sql = `UPDATE memory_terms SET tldr = ?1, detail = ?2
    WHERE rowid = CAST(?3 AS INTEGER) AND (tldr != ?1 OR detail != ?2)`;
  const memories = database.all<{ seq: number; tldr: string; detail: string }>(
    "SELECT seq, tldr, detail FROM memories",
  );
  for (const { seq, tldr, detail } of memories) database.run(sql, indexed(tldr), indexed(detail), seq);
}

const MIGRATIONS = [
  "-- The tables of format 1 are dropped by the next step, and filled again from the log.",
  `${TABLES_OF_FORMAT_1.map((name) => `DROP TABLE IF EXISTS ${name};`).join(" ")}
   CREATE TABLE log_position (id INTEGER PRIMARY KEY CHECK (id = 1), position TEXT NOT NULL);
   CREATE TABLE playbooks (name TEXT PRIMARY KEY, definition TEXT NOT NULL, at TEXT NOT NULL);
   CREATE TABLE instructions (
     playbook TEXT NOT NULL, position INTEGER NOT NULL, step TEXT NOT NULL, goal TEXT NOT NULL, actions TEXT NOT NULL,
     tools TEXT NOT NULL, success TEXT NOT NULL, check_tool TEXT, PRIMARY KEY (playbook, position));
   CREATE TABLE memories (
     seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, playbook TEXT NOT NULL, step TEXT NOT NULL, tldr TEXT NOT NULL,
     source TEXT NOT NULL, run TEXT, at TEXT NOT NULL, detail TEXT NOT NULL,
     scope TEXT, slot TEXT NOT NULL, is_old INTEGER NOT NULL);
   CREATE INDEX memories_of_playbook ON memories (playbook);
   CREATE INDEX memories_of_step ON memories (playbook, step);
   CREATE INDEX memories_in_slot ON memories (slot);
   CREATE INDEX old_memories ON memories (seq) WHERE is_old;
   CREATE TABLE savers (
     playbook TEXT NOT NULL, team TEXT NOT NULL, saver TEXT NOT NULL, PRIMARY KEY (playbook, team, saver));
   CREATE VIRTUAL TABLE memory_terms USING fts5 (
     places, tldr, detail, tokenize = "ascii tokenchars '_'", detail = none, columnsize = 0);
   -- A search reads the index backwards, which decodes a whole page at a time: small pages keep that cheap.
   INSERT INTO memory_terms (memory_terms, rank) VALUES ('pgsz', 256);
   CREATE TABLE scripts (
     seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, team TEXT NOT NULL, role TEXT NOT NULL, name TEXT NOT NULL,
     is_old INTEGER NOT NULL, definition TEXT NOT NULL);
   CREATE INDEX old_scripts ON scripts (seq) WHERE is_old;
   CREATE VIRTUAL TABLE script_terms USING fts5 (
     places, tokenize = "ascii tokenchars '_'", detail = none, columnsize = 0);`,
  [
    renewTerms,
    // By itself the index only marks the words of a removed memory as gone.
    `INSERT INTO memory_terms (memory_terms) VALUES ('optimize');
   INSERT INTO memory_terms (memory_terms, rank) VALUES ('secure-delete', 1);
   CREATE TABLE replies (
     id TEXT PRIMARY KEY, key TEXT NOT NULL, nonce TEXT NOT NULL, at TEXT NOT NULL, until TEXT NOT NULL, paid TEXT NOT NULL);
   CREATE INDEX replies_to ON replies (key, at);
   CREATE INDEX replies_of_run ON replies (nonce);
   CREATE INDEX replies_until ON replies (until);`,
  ],
];

export const openTables = (path: string): Database =>
  new Database(path, { migrations: MIGRATIONS, durability: "normal" });

export const positionOf = (database: Database): string | undefined =>
  database.get<{ position: string }>("SELECT position FROM log_position")?.position;

/** A term that all memories of a playbook, or of a step, are indexed under. */
export const placeTerm = (kind: "playbook" | "step", name: string): string => term(kind, name);

type Titled = Pick<Memory, "playbook" | "step" | "tldr">;

/** A term that all memories of a step with this tldr are indexed under, whoever they are for. */
export const titleTerm = ({ playbook, step, tldr }: Titled): string => term("title", playbook, step, lineOf(tldr));

/** Two memories with the same slot have the same tldr and the same owner, so only one of them is kept. */
export function slotOf({ playbook, step, tldr, run, scope }: Omit<Memory, "id">): string {
  const owner = scope ? ownerOf(scope) : run;
  return owner === null ? digest(playbook, step, tldr) : digest(playbook, step, tldr, owner);
}

/** What a run saved with no known scope gets none of these, and so is in no run's view. */
function audienceTerms({ playbook, source, scope }: Memory): string[] {
  if (scope) return scopeTerms(playbook, scope);
  return source === "person" ? [peopleTerm(playbook)] : [];
}

const lines = (prose: PlaybookStep["actions"]): string => storable([prose].flat().join("\n"));

function putPlaybook(database: Database, name: string, playbook: (Playbook & { at: string }) | undefined): void {
  database.run("DELETE FROM playbooks WHERE name = ?", name);
  database.run("DELETE FROM instructions WHERE playbook = ?", name);
  if (!playbook) return;
  const { at, ...definition } = playbook;
  database.run("INSERT INTO playbooks VALUES (?, ?, ?)", name, JSON.stringify(definition), at);
  for (const [index, { id, goal, actions, tools, success, check }] of playbook.steps.entries()) {
    database.run(
      "INSERT INTO instructions VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
      ...[name, index + 1, id, lines(goal), lines(actions), JSON.stringify(tools), lines(success)],
      check === undefined ? null : storable(check),
    );
  }
}

function putMemory(database: Database, id: string, memory: Memory | undefined, isOld: boolean): void {
  const old = database.get<{ seq: number }>("SELECT seq FROM memories WHERE id = ?", id);
  if (old) {
    database.run("DELETE FROM memory_terms WHERE rowid = CAST(? AS INTEGER)", old.seq);
    database.run("DELETE FROM memories WHERE id = ?", id);
  }
  if (!memory) return;
  const { playbook, step, tldr, source, run, at, detail, scope } = memory;
  if (scope && !scope.teamOnly) {
    const saver: Saver = { team: scope.team, by: scope.by };
    database.run("INSERT OR IGNORE INTO savers VALUES (?, ?, ?)", playbook, scope.team, JSON.stringify(saver));
  }
  database.run(
    "INSERT INTO memories VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
    ...[
      id,
      playbook,
      step,
      tldr,
      source,
      run,
      at,
      detail,
      scope && JSON.stringify(scope),
      slotOf(memory),
      Number(isOld),
    ],
  );
  database.run(
    "INSERT INTO memory_terms (rowid, places, tldr, detail) VALUES (last_insert_rowid(), ?, ?, ?)",
    [placeTerm("playbook", playbook), placeTerm("step", step), titleTerm(memory), ...audienceTerms(memory)].join(" "),
    indexed(tldr),
    indexed(detail),
  );
}

function putScript(database: Database, id: string, script: SavedScript | undefined, isOld: boolean): void {
  database.run("DELETE FROM script_terms WHERE rowid = (SELECT seq FROM scripts WHERE id = ?)", id);
  database.run("DELETE FROM scripts WHERE id = ?", id);
  if (!script) return;
  const { team, role, name, scope } = script;
  database.run(
    "INSERT INTO scripts VALUES (NULL, ?, ?, ?, ?, ?, ?)",
    ...[id, team, role, name, Number(isOld), JSON.stringify(script)],
  );
  if (!scope) return;
  const places = scopeTerms(role, scope).join(" ");
  database.run("INSERT INTO script_terms (rowid, places) VALUES (last_insert_rowid(), ?)", places);
}

function putReply(database: Database, id: string, paid: (PaidReply & { nonce: string }) | undefined): void {
  database.run("DELETE FROM replies WHERE id = ?", id);
  if (!paid) return;
  const { key, nonce, at, until } = paid;
  database.run("INSERT INTO replies VALUES (?, ?, ?, ?, ?, ?)", id, key, nonce, at, until, JSON.stringify(paid));
}

/** The records and the position after them are committed together, so a crash leaves the tables true to the log. */
export function applyPage(database: Database, { records, position }: KnowledgePage): void {
  const entries = records.map(readRecord);
  database.write(() => {
    for (const entry of entries) {
      if (entry.kind === "playbook") putPlaybook(database, entry.id, entry.value);
      else if (entry.kind === "memory") putMemory(database, entry.id, entry.value, entry.isOld);
      else if (entry.kind === "reply") putReply(database, entry.id, entry.value);
      else putScript(database, entry.id, entry.value, entry.isOld);
    }
    database.run("INSERT OR REPLACE INTO log_position VALUES (1, ?)", position);
  });
  if (entries.some(({ value }) => value === undefined)) void database.scrub();
}
