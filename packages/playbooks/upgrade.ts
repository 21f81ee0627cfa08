import type { Event, Memory, SavedScript, Scope, Team } from "../../schemas/types.ts";
import type { Database } from "../log/sqlite/driver/index.ts";
import type { KnowledgeRecord, ReadRuns } from "../runtime/knowledge-log.ts";
import { memoriesAt, scriptsAt } from "./queries.ts";
import { record } from "./records.ts";
import { type Asker, scopeOf } from "./scope.ts";

/*
 * Format 1 kept no scope. Each of its memories and scripts is written again under its own key, with the scope that
 * its run's log gives. One whose run is gone gets none, so people still have it and no run sees it.
 */

type Saved = Memory | SavedScript;

/** What a run's log says about the scope of what it saved. */
interface Past extends Pick<Asker, "context"> {
  readonly teams: readonly { readonly sinceMs: number; readonly team: Team }[];
  /** Since when the id has been this run's. A deleted run may have had it before. */
  readonly bornMs: number;
  readonly lastMs: number;
}

/** By run. One that was sought and is gone has none. */
export type Pasts = ReadonlyMap<string, Past | undefined>;

function pastOf(events: readonly Event[]): Past | undefined {
  const [first] = events;
  if (first?.type !== "run.started") return undefined;
  // An import ends with a fork from the run itself.
  const birth = events.findLast((event) => event.type === "run.forked" && event.data.from !== event.run) ?? first;
  const teams = events.flatMap((event) =>
    event.type === "run.started" || event.type === "run.team_changed"
      ? { sinceMs: Date.parse(event.at), team: event.data.team }
      : [],
  );
  const lastMs = Date.parse((events.at(-1) ?? first).at);
  return { context: first.data.context, teams, bornMs: Date.parse(birth.at), lastMs };
}

export async function readPasts(readRuns: ReadRuns, runs: readonly (string | null | undefined)[]): Promise<Pasts> {
  const wanted = [...new Set(runs.flatMap((run) => run || []))];
  const pasts = new Map<string, Past | undefined>(wanted.map((run) => [run, undefined]));
  if (wanted.length === 0) return pasts;
  for await (const { run, events } of readRuns(wanted)) pasts.set(run, pastOf(events));
  return pasts;
}

function scopeFrom(pasts: Pasts, saved: Saved): Scope | null {
  const past = pasts.get(saved.run ?? "");
  const atMs = Date.parse(saved.at);
  const team = past?.teams.findLast(({ sinceMs }) => sinceMs <= atMs)?.team;
  if (!past || !team || atMs < past.bornMs) return null;
  const hasPlaybook = "playbook" in saved && (saved.playbook !== team.name || usesPlaybook(team, saved));
  return scopeOf({ team, context: past.context }, hasPlaybook);
}

/** For a memory under its team's name, where a role with no playbook files them too. */
const usesPlaybook = ({ roles }: Team, { playbook: name, step }: Memory): boolean =>
  Object.values(roles).some(({ playbook }) => (typeof playbook === "string" ? playbook : playbook?.name) === name) &&
  !Object.entries(roles).some(([role, { playbook }]) => role === step && playbook === undefined);

/** An export may come from another log, so a run of that id here counts only if it was under way at the time. */
export function scopeOfExported(pasts: Pasts, memory: Memory): Scope | null {
  const lastMs = pasts.get(memory.run ?? "")?.lastMs ?? 0;
  return Date.parse(memory.at) <= lastMs ? scopeFrom(pasts, memory) : null;
}

export const hasOldRecords = (database: Database): boolean =>
  database.get("SELECT 1 FROM memories WHERE is_old UNION ALL SELECT 1 FROM scripts WHERE is_old LIMIT 1") !==
  undefined;

export function runsOfOldRecords(database: Database): string[] {
  const sql = `SELECT run FROM memories WHERE is_old AND run IS NOT NULL
               UNION SELECT definition ->> 'run' FROM scripts WHERE is_old`;
  return database.all<{ run: string }>(sql).map(({ run }) => run);
}

/** The next old records in today's format. People's are among them, so that all keep their order. */
export function upgradedRecords(database: Database, pasts: Pasts, limit: number): KnowledgeRecord[] {
  const oldest = (table: string): number[] =>
    database
      .all<{ seq: number }>(`SELECT seq FROM ${table} WHERE is_old ORDER BY seq LIMIT ?`, limit)
      .map(({ seq }) => seq);
  const scoped = <One extends Saved>(saved: One): One => ({ ...saved, scope: scopeFrom(pasts, saved) });
  // A process of an older release may have added one since the runs were read.
  const wasSought = ({ run }: Saved): boolean => !run || pasts.has(run);
  const memories = memoriesAt(database, oldest("memories")).filter(wasSought);
  const scripts = scriptsAt(database, oldest("scripts")).filter(({ script }) => wasSought(script));
  return [
    ...memories.map((memory) => record("memory", memory.id, scoped(memory))),
    ...scripts.map(({ id, script }) => record("script", id, scoped(script))),
  ];
}
