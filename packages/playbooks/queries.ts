import { CAPS } from "../../schemas/caps.ts";
import type { Memory, MemoryPage, MemoryQuery, Playbook, PlaybookEntry, SavedScript } from "../../schemas/types.ts";
import type { Database } from "../sqlite/index.ts";

/** However many notes people have left on a step, what runs learned last is still shown. */
const PLACES_KEPT_FOR_RUNS = 5;
const DEFAULT_PAGE_MEMORIES = 100;

const MEMORY = "id, playbook, step, tldr, detail, source, run, at";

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
  definitions(database.all("SELECT definition FROM scripts ORDER BY id"));

export const scriptsOf = (database: Database, team: string, role: string): SavedScript[] =>
  definitions(database.all("SELECT definition FROM scripts WHERE team = ? AND role = ? ORDER BY id", team, role));

export const memoryWithId = (database: Database, id: string): Memory | undefined =>
  database.get(`SELECT ${MEMORY} FROM memories WHERE id = ?`, id);

/** In the order given. */
export const memoriesAt = (database: Database, seqs: readonly number[]): Memory[] =>
  seqs.flatMap((seq) => database.all<Memory>(`SELECT ${MEMORY} FROM memories WHERE seq = ?`, seq));

/** The memories that an agent is shown on a step: people's, then those of runs; of each kind the newest. */
export function shownOnStep(database: Database, playbook: string, step: string): number[] {
  const newest = (source: Memory["source"]): number[] =>
    database
      .all<{ seq: number }>(
        "SELECT seq FROM memories WHERE playbook = ? AND step = ? AND source = ? ORDER BY seq DESC LIMIT ?",
        ...[playbook, step, source, CAPS.memoriesPerStep],
      )
      .map(({ seq }) => seq);
  const ofRuns = newest("run");
  const ofPeople = newest("person").slice(0, CAPS.memoriesPerStep - Math.min(ofRuns.length, PLACES_KEPT_FOR_RUNS));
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
  const rows = database.all<Memory & { seq: number }>(
    `SELECT seq, ${MEMORY} FROM memories WHERE ${where} AND seq < ? ORDER BY seq DESC LIMIT ?`,
    ...[...values, Number(cursor ?? Number.MAX_SAFE_INTEGER), limit + 1],
  );
  return {
    memories: rows.slice(0, limit).map(({ seq: _, ...memory }) => memory),
    next: rows.length > limit ? String(rows[limit - 1]?.seq) : null,
  };
}
