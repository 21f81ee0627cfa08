import { CAPS } from "../../schemas/caps.ts";
import type {
  Memory,
  MemoryPage,
  MemoryQuery,
  Playbook,
  PlaybookEntry,
  SavedScript,
  Scope,
} from "../../schemas/types.ts";
import type { Database } from "../log/sqlite/driver/index.ts";
import { savedByTeam, type View } from "./scope.ts";
import { placeTerm } from "./tables.ts";

/** However many notes people have left on a step, what runs learned last is still shown. */
const PLACES_KEPT_FOR_RUNS = 5;
const DEFAULT_PAGE_MEMORIES = 100;

const MEMORY = "id, playbook, step, tldr, detail, source, run, scope, at";

type MemoryRow = Omit<Memory, "scope"> & { readonly scope: string | null };

const fromRow = (row: MemoryRow): Memory => ({ ...row, scope: row.scope === null ? null : JSON.parse(row.scope) });

const memoryWith = (database: Database, column: string, value: string | number): Memory | undefined =>
  database.all<MemoryRow>(`SELECT ${MEMORY} FROM memories WHERE ${column} = ?`, value).map(fromRow)[0];

/** The `seq` of the rows that fit all these queries of an index, newest first. */
export function newestMatches(
  database: Database,
  index: "memory_terms" | "script_terms",
  queries: readonly string[],
  limit = -1,
): number[] {
  const found = database.get<{ seqs: string }>(
    `SELECT json_group_array(rowid) AS seqs
     FROM (SELECT rowid FROM ${index} WHERE ${index} MATCH ? ORDER BY rowid DESC LIMIT ?)`,
    ...[queries.join(" AND "), limit],
  );
  return JSON.parse(found?.seqs ?? "[]") as number[];
}

const definitions = <Value>(rows: readonly { definition: string }[]): Value[] =>
  rows.map(({ definition }) => JSON.parse(definition) as Value);

export const playbookNamed = (database: Database, name: string): Playbook | undefined =>
  definitions<Playbook>(database.all("SELECT definition FROM playbooks WHERE name = ?", name))[0];

export const allPlaybooks = (database: Database): Playbook[] =>
  definitions(database.all("SELECT definition FROM playbooks ORDER BY name"));

export const playbookEntries = (database: Database): PlaybookEntry[] =>
  database.all(
    `SELECT name, (SELECT count(*) FROM instructions WHERE playbook = name) AS steps,
       (SELECT count(*) FROM memories WHERE playbook = name) AS memories, at FROM playbooks ORDER BY name`,
  );

export const allScripts = (database: Database): SavedScript[] =>
  definitions(database.all("SELECT definition FROM scripts ORDER BY team, role, name, seq"));

/** `id` is the key of its record. */
export interface StoredScript {
  readonly id: string;
  readonly script: SavedScript;
}

const scriptsWhere = (database: Database, where: string, ...values: (string | number)[]): StoredScript[] =>
  database
    .all<{ id: string; definition: string }>(`SELECT id, definition FROM scripts WHERE ${where}`, ...values)
    .map(({ id, definition }) => ({ id, script: JSON.parse(definition) as SavedScript }));

export const scriptsAt = (database: Database, seqs: readonly number[]): StoredScript[] =>
  seqs.flatMap((seq) => scriptsWhere(database, "seq = ?", seq));

/** Those of every context. */
export const scriptsNamed = (database: Database, team: string, role: string, name: string): StoredScript[] =>
  scriptsWhere(database, "team = ? AND role = ? AND name = ?", team, role, name);

/** The scripts that a role has in a scope, newest first. Names repeat once a team has widened its `memory.by`. */
export const scriptsInScope = (
  database: Database,
  role: string,
  scope: Scope,
): { seq: number; id: string; name: string }[] =>
  database.all(
    `SELECT seq, id, name FROM scripts
     WHERE seq IN (SELECT rowid FROM script_terms WHERE script_terms MATCH ?) ORDER BY seq DESC`,
    savedByTeam(role, scope),
  );

export const memoryWithId = (database: Database, id: string): Memory | undefined => memoryWith(database, "id", id);

export const memoryInSlot = (database: Database, slot: string): Memory | undefined =>
  memoryWith(database, "slot", slot);

/** In the order given. */
export const memoriesAt = (database: Database, seqs: readonly number[]): Memory[] =>
  seqs.flatMap((seq) => memoryWith(database, "seq", seq) ?? []);

/** The memories that an agent is shown on a step: people's, then those of runs; of each kind the newest. */
export function shownOnStep(database: Database, view: View, step: string): number[] {
  const newest = (source: string): number[] =>
    newestMatches(database, "memory_terms", [source, placeTerm("step", step)], CAPS.memoriesPerStep);
  const ofRuns = newest(view.ofRuns);
  const ofPeople = newest(view.ofPeople).slice(0, CAPS.memoriesPerStep - Math.min(ofRuns.length, PLACES_KEPT_FOR_RUNS));
  return [...ofPeople.reverse(), ...ofRuns.slice(0, CAPS.memoriesPerStep - ofPeople.length).reverse()];
}

function within({ playbook, step }: MemoryQuery): { where: string; values: string[] } {
  const given = Object.entries({ playbook, step }).filter((pair): pair is [string, string] => pair[1] !== undefined);
  return {
    where: ["1", ...given.map(([column]) => `${column} = ?`)].join(" AND "),
    values: given.map(([, value]) => value),
  };
}

export function memoryIds(database: Database, place: MemoryQuery): string[] {
  const { where, values } = within(place);
  return database.all<{ id: string }>(`SELECT id FROM memories WHERE ${where}`, ...values).map(({ id }) => id);
}

export function memoryPage(database: Database, query: MemoryQuery): MemoryPage {
  const { limit = DEFAULT_PAGE_MEMORIES, cursor } = query;
  const { where, values } = within(query);
  const rows = database.all<MemoryRow & { seq: number }>(
    `SELECT seq, ${MEMORY} FROM memories WHERE ${where} AND seq < ? ORDER BY seq DESC LIMIT ?`,
    ...[...values, Number(cursor ?? Number.MAX_SAFE_INTEGER), limit + 1],
  );
  return {
    memories: rows.slice(0, limit).map(({ seq: _, ...row }) => fromRow(row)),
    next: rows.length > limit ? String(rows[limit - 1]?.seq) : null,
  };
}
