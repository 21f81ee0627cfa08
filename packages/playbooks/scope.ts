import { own } from "../../schemas/json.ts";
import type { Context, Scope, Team } from "../../schemas/types.ts";
import type { Database } from "../log/sqlite/driver/index.ts";
import { digest } from "./records.ts";

/*
 * Who sees what a run has saved. The rule is a query of the full-text index, so that a search finds the newest
 * matches among what its run may see, however much other contexts have saved.
 */

/** What a run's scope says apart from its context. A playbook has few of these. */
export type Saver = Omit<Scope, "context">;

/** A run, as far as its scope follows from it. */
export interface Asker {
  readonly team: Pick<Team, "name" | "memory">;
  readonly context?: Context | undefined;
}

export function scopeOf({ team, context = {} }: Asker, hasPlaybook: boolean): Scope {
  const kept = Object.entries(context).filter(([key]) => !key.startsWith("eval."));
  // A misspelt key would otherwise be equal in all runs, and share everything.
  const by = team.memory?.by.every((key) => own(context, key) !== undefined) ? team.memory.by : undefined;
  return {
    team: team.name,
    context: Object.fromEntries(kept),
    ...(by && { by: [...by] }),
    ...(!hasPlaybook && { teamOnly: true }),
  };
}

/** No word has an underscore. */
export const term = (...parts: string[]): string => `_${digest(...parts)}`;

const pairsOf = (context: Context, keys: readonly string[] = Object.keys(context)): string =>
  JSON.stringify(keys.toSorted().map((key) => [key, own(context, key) ?? null]));

/** Each of these names a set of entries: those of a team on a shelf, and those that it saved there with the same keys. */
const teamSet = (shelf: string, { team }: Saver): string => digest("team", shelf, team);
const saverSet = (shelf: string, { team, by }: Saver): string =>
  digest("saver", shelf, team, JSON.stringify(by ?? null));

/** Equal for the runs of one team that count as the same context. */
export const ownerOf = ({ team, context, by }: Scope): string => digest(team, String(!by), pairsOf(context, by));

/** What people have filed under a playbook is indexed under this. */
export const peopleTerm = (playbook: string): string => term("people", playbook);

/** What runs with no context have saved is indexed under this. */
export const NO_CONTEXT_TERM: string = term("no context");

/** Each set has terms of its own for a context and its pairs: to cross a set's term with a pair's takes a search longer. */
const termsIn = (set: string, context: Context): string[] => [
  term(set),
  term(set, pairsOf(context)),
  ...Object.entries(context).map(([key, value]) => term(set, key, value)),
];

/** What a run has saved is indexed under these. `shelf` is the playbook of a memory, or the role of a script. */
export function scopeTerms(shelf: string, scope: Scope): string[] {
  const sets = [teamSet(shelf, scope), ...(scope.teamOnly ? [] : [saverSet(shelf, scope)])];
  return [
    ...sets.flatMap((set) => termsIn(set, scope.context)),
    ...Object.keys(scope.context).map((key) => term("has", key)),
    ...(Object.keys(scope.context).length === 0 ? [NO_CONTEXT_TERM] : []),
  ];
}

/** The entries of a set that have these keys as `context` has them, and lack those that it lacks. No list is every key. */
function agreeing(set: string, context: Context, keys: readonly string[] | undefined): string {
  if (!keys) return term(set, pairsOf(context));
  const pairs = Object.entries(context).flatMap(([key, value]) => (keys.includes(key) ? term(set, key, value) : []));
  const lacking = keys.filter((key) => own(context, key) === undefined).map((key) => term("has", key));
  const present = pairs.length > 0 ? pairs.join(" AND ") : term(set);
  return lacking.length > 0 ? `((${present}) NOT (${lacking.join(" OR ")}))` : `(${present})`;
}

/** What runs of the scope's own team have saved for it. The keys that the team names now also go for older entries. */
export const savedByTeam = (shelf: string, scope: Scope): string =>
  agreeing(teamSet(shelf, scope), scope.context, scope.by);

/** The memories that runs have saved for this scope, and that it may therefore replace. */
export function savedByRuns(database: Database, playbook: string, scope: Scope): string {
  const sql = "SELECT saver FROM savers WHERE playbook = ? AND team <> ?";
  const others = scope.teamOnly ? [] : database.all<{ saver: string }>(sql, playbook, scope.team);
  const ofOthers = others
    .map(({ saver }) => JSON.parse(saver) as Saver)
    .map((saver) =>
      agreeing(saverSet(playbook, saver), scope.context, scope.by && saver.by && [...scope.by, ...saver.by]),
    );
  return `(${[savedByTeam(playbook, scope), ...ofOthers].join(" OR ")})`;
}

/** The memories of a playbook that one run may see, as two queries of the index. */
export interface View {
  readonly ofPeople: string;
  readonly ofRuns: string;
}

export const viewOf = (database: Database, playbook: string, scope: Scope): View => ({
  ofPeople: peopleTerm(playbook),
  ofRuns: savedByRuns(database, playbook, scope),
});
