import type { Instruction, Memory, Playbook } from "../../schemas/types.ts";
import { wordsIn, wordsSought } from "../log/search-words.ts";
import type { Database } from "../log/sqlite/driver/index.ts";
import { memoriesAt, newestMatches } from "./queries.ts";
import type { View } from "./scope.ts";
import { placeTerm } from "./tables.ts";
import { completedTermsOf, termsOf } from "./terms.ts";

const MAX_QUERY_CHARS = 10_000;
const MAX_QUERY_TERMS = 32;
const CANDIDATES_PER_TERM = 24;
const TLDR_WEIGHT = 1.5;
const PREFERRED_WEIGHT = 1.25;
/** Marks a term as a beginning. No term holds it. */
const ANY_END = "*";

export interface Search {
  readonly query: string;
  readonly playbook?: string | undefined;
  readonly step?: string | undefined;
  /** A run's. People search all memories. */
  readonly view?: View;
  readonly limit: number;
  /** Memories, by `seq`, that are weighed however old they are, and that win over equals. */
  readonly preferred?: readonly number[];
  /** A word also finds those that begin with it, as a person who is still typing expects. */
  readonly takesBeginnings?: boolean;
}

export const queryTerms = (query: string, wordsOf = wordsIn): string[] =>
  termsOf(query.slice(0, MAX_QUERY_CHARS), wordsOf).slice(0, MAX_QUERY_TERMS);

/**
 * The best matches first. FTS5's own ranking reads every match, so a common word would cost as much as there are
 * memories. Here the index only offers candidates: the newest few for each term, and for all the terms together.
 * They are ranked by how rare their terms are, which shows in how far back those newest few reach.
 */
export function searchMemories(database: Database, search: Search): Memory[] {
  const { query, playbook, step, view, limit, preferred = [], takesBeginnings } = search;
  const places = [
    playbook && placeTerm("playbook", playbook),
    step && placeTerm("step", step),
    view && `(${view.ofPeople} OR ${view.ofRuns})`,
  ].flatMap((place) => place || []);
  const wanted = Math.max(limit, CANDIDATES_PER_TERM);
  const newestWith = (terms: readonly string[]): number[] => {
    const quoted = terms.map((term) => (term.endsWith(ANY_END) ? `"${term.slice(0, -1)}"*` : `"${term}"`));
    return newestMatches(database, "memory_terms", [...quoted, ...places], wanted);
  };
  const end = (database.get<{ seq: number | null }>("SELECT max(seq) AS seq FROM memories")?.seq ?? 0) + 1;
  const lookUp = (term: string): { term: string; seqs: number[] } => ({ term, seqs: newestWith([term]) });
  const whole = queryTerms(query, takesBeginnings ? wordsSought : wordsIn).map(lookUp);
  // To match a beginning the index reads every match, so a word that fills the page by itself is left whole.
  const begun = takesBeginnings
    ? [
        ...whole.filter(({ seqs }) => seqs.length < wanted).map(({ term }) => term + ANY_END),
        ...completedTermsOf(query.slice(0, MAX_QUERY_CHARS)).slice(0, MAX_QUERY_TERMS),
      ]
    : [];
  const terms = [...whole, ...[...new Set(begun)].map(lookUp)]
    .filter(({ seqs }) => seqs.length > 0)
    .map(({ term, seqs }) => {
      const isCommon = seqs.length === wanted;
      return { term, seqs, isCommon, weight: Math.log(1 + (isCommon ? end - Math.min(...seqs) : end) / seqs.length) };
    });
  // Every memory with a rare term is a candidate already.
  const common = terms.filter(({ isCommon }) => isCommon).map(({ term }) => term);
  const candidates = [...preferred, ...terms.flatMap(({ seqs }) => seqs), ...(common[1] ? newestWith(common) : [])];

  const best = database.all<{ seq: number }>(
    `WITH term AS MATERIALIZED (SELECT value ->> 0 AS text, value ->> 1 AS weight FROM json_each(?1)),
       scored AS MATERIALIZED (
         SELECT memory.rowid AS seq, (
           SELECT total(weight * iif(instr(tldr, text), ${TLDR_WEIGHT}, instr(detail, text) > 0)) FROM term
         ) * iif(memory.rowid IN (SELECT value FROM json_each(?2)), ${PREFERRED_WEIGHT}, 1) AS score
         FROM json_each(?3) AS candidate CROSS JOIN memory_terms AS memory ON memory.rowid = candidate.value)
     SELECT seq FROM scored WHERE score > 0 ORDER BY score DESC, seq DESC LIMIT ?4`,
    JSON.stringify(
      terms.map(({ term, weight }) => [term.endsWith(ANY_END) ? ` ${term.slice(0, -1)}` : ` ${term} `, weight]),
    ),
    JSON.stringify(preferred),
    JSON.stringify([...new Set(candidates)]),
    limit,
  );
  return memoriesAt(
    database,
    best.map(({ seq }) => seq),
  );
}

/** The steps that have most of the query's terms first. Playbooks are few, so they need no index. */
export function searchInstructions(playbooks: readonly Playbook[], query: string): Instruction[] {
  const wanted = queryTerms(query);
  return playbooks
    .flatMap(({ name, steps }) => steps.map((step) => ({ playbook: name, ...step })))
    .map((instruction) => {
      const terms = new Set(termsOf(Object.values(instruction).flat().join(" ")));
      return { instruction, matches: wanted.filter((term) => terms.has(term)).length };
    })
    .filter(({ matches }) => matches > 0)
    .sort((one, other) => other.matches - one.matches)
    .map(({ instruction }) => instruction);
}
