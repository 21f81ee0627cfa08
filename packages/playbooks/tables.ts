import type { Memory, Playbook, PlaybookStep, SavedScript } from "../../schemas/types.ts";
import type { KnowledgePage } from "../runtime/knowledge-log.ts";
import { Database } from "../sqlite/index.ts";
import { digest, readRecord, storable } from "./records.ts";
import { termsOf } from "./terms.ts";

const MIGRATIONS = [
  `CREATE TABLE log_position (id INTEGER PRIMARY KEY CHECK (id = 1), position TEXT NOT NULL);
   CREATE TABLE playbooks (name TEXT PRIMARY KEY, definition TEXT NOT NULL, at TEXT NOT NULL);
   CREATE TABLE instructions (
     playbook TEXT NOT NULL, position INTEGER NOT NULL, step TEXT NOT NULL, goal TEXT NOT NULL, actions TEXT NOT NULL,
     tools TEXT NOT NULL, success TEXT NOT NULL, check_tool TEXT, PRIMARY KEY (playbook, position));
   CREATE TABLE memories (
     seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, playbook TEXT NOT NULL, step TEXT NOT NULL, tldr TEXT NOT NULL,
     source TEXT NOT NULL, run TEXT, at TEXT NOT NULL, detail TEXT NOT NULL);
   CREATE INDEX memories_of_playbook ON memories (playbook);
   CREATE INDEX memories_of_step ON memories (playbook, step, source);
   CREATE VIRTUAL TABLE memory_terms USING fts5 (
     places, tldr, detail, tokenize = "ascii tokenchars '_'", detail = none, columnsize = 0);
   -- A search reads the index backwards, which decodes a whole page at a time: small pages keep that cheap.
   INSERT INTO memory_terms (memory_terms, rank) VALUES ('pgsz', 256);
   CREATE TABLE scripts (id TEXT PRIMARY KEY, team TEXT NOT NULL, role TEXT NOT NULL, definition TEXT NOT NULL);`,
];

export const openTables = (path: string): Database =>
  new Database(path, { migrations: MIGRATIONS, durability: "normal" });

export const positionOf = (database: Database): string | undefined =>
  database.get<{ position: string }>("SELECT position FROM log_position")?.position;

/** A term that all memories of a playbook, or of a step, are indexed under. No word has an underscore. */
export const placeTerm = (kind: "playbook" | "step", name: string): string => `_${digest(kind, name)}`;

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

function putMemory(database: Database, id: string, memory: Memory | undefined): void {
  const old = database.get<{ seq: number }>("SELECT seq FROM memories WHERE id = ?", id);
  if (old) {
    database.run("DELETE FROM memory_terms WHERE rowid = CAST(? AS INTEGER)", old.seq);
    database.run("DELETE FROM memories WHERE id = ?", id);
  }
  if (!memory) return;
  const { playbook, step, tldr, source, run, at, detail } = memory;
  database.run(
    "INSERT INTO memories VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
    ...[id, playbook, step, tldr, source, run, at, detail],
  );
  database.run(
    "INSERT INTO memory_terms (rowid, places, tldr, detail) VALUES (last_insert_rowid(), ?, ?, ?)",
    `${placeTerm("playbook", playbook)} ${placeTerm("step", step)}`,
    ` ${termsOf(tldr).join(" ")} `,
    ` ${termsOf(detail).join(" ")} `,
  );
}

function putScript(database: Database, id: string, script: SavedScript | undefined): void {
  database.run("DELETE FROM scripts WHERE id = ?", id);
  if (script)
    database.run("INSERT INTO scripts VALUES (?, ?, ?, ?)", id, script.team, script.role, JSON.stringify(script));
}

/** The records and the position after them are committed together, so a crash leaves the tables true to the log. */
export function applyPage(database: Database, { records, position }: KnowledgePage): void {
  database.write(() => {
    for (const entry of records.map(readRecord)) {
      if (entry.kind === "playbook") putPlaybook(database, entry.id, entry.value);
      else if (entry.kind === "memory") putMemory(database, entry.id, entry.value);
      else putScript(database, entry.id, entry.value);
    }
    database.run("INSERT OR REPLACE INTO log_position VALUES (1, ?)", position);
  });
}
