import type { UsageTotal } from "../../../schemas/summary.ts";
import { chanceOf, intervalOf, type Score } from "./statistics.ts";

const SIGNIFICANT = 0.05;

/** One run of one case. */
export interface Attempt {
  readonly run: string;
  readonly problems: readonly string[];
  readonly usage: UsageTotal;
  readonly elapsedMs: number;
  readonly reusedCalls: number;
}

export interface CaseReport extends Score {
  readonly name: string;
  readonly runs: readonly string[];
  readonly failures: readonly Pick<Attempt, "run" | "problems">[];
  /** The model on whose verdict it rests, if on one. */
  readonly judgedBy?: string | undefined;
}

export interface TeamReport extends Score {
  readonly team: string;
  readonly file: string;
  readonly cases: readonly CaseReport[];
  readonly interval: readonly [number, number];
  /** Of one run, on average. */
  readonly mean: { readonly tokens: number; readonly cost: number | null; readonly elapsedMs: number };
  readonly reusedCalls: number;
  /** From the first team. */
  readonly difference?: { readonly chance: number; readonly isReal: boolean };
}

export interface TeamResults extends Pick<TeamReport, "team" | "file"> {
  readonly cases: readonly (Pick<CaseReport, "name" | "judgedBy"> & { readonly attempts: readonly Attempt[] })[];
}

const scoreOf = (attempts: readonly Attempt[]): Score => ({
  passed: attempts.filter(({ problems }) => problems.length === 0).length,
  total: attempts.length,
});

function reportOn({ cases, ...names }: TeamResults): TeamReport {
  const all = cases.flatMap(({ attempts }) => attempts);
  const sumOf = (part: (attempt: Attempt) => number): number => all.reduce((sum, each) => sum + part(each), 0);
  return {
    ...names,
    ...scoreOf(all),
    interval: intervalOf(scoreOf(all)),
    mean: {
      tokens: Math.round(sumOf(({ usage }) => usage.inputTokens + usage.outputTokens) / all.length),
      cost: all.some(({ usage }) => usage.cost === null) ? null : sumOf(({ usage }) => usage.cost ?? 0) / all.length,
      elapsedMs: Math.round(sumOf(({ elapsedMs }) => elapsedMs) / all.length),
    },
    reusedCalls: sumOf(({ reusedCalls }) => reusedCalls),
    cases: cases.map(({ attempts, ...about }) => ({
      ...about,
      ...scoreOf(attempts),
      runs: attempts.map(({ run }) => run),
      failures: attempts.flatMap(({ run, problems }) => (problems.length > 0 ? { run, problems } : [])),
    })),
  };
}

/** Runs that share replies are no separate draws, so they prove no difference. */
export function reportOf(results: readonly TeamResults[]): { teams: TeamReport[] } {
  const [first, ...others] = results.map(reportOn);
  if (!first) return { teams: [] };
  const compared = others.map((other) => {
    const chance = chanceOf(first, other);
    const isReal = chance < SIGNIFICANT / others.length && first.reusedCalls + other.reusedCalls === 0;
    return { ...other, difference: { chance, isReal } };
  });
  return { teams: [first, ...compared] };
}

// XML has no way to write most control characters.
const xml = (text: string): string =>
  text
    .replace(/[^\P{Cc}\n\t]|[\p{Cs}\uFFFE\uFFFF]/gu, "\uFFFD")
    .replace(/[<>&"]/g, (mark) => `&#${mark.charCodeAt(0)};`);

export function asJunit(teams: readonly TeamReport[]): string {
  const suites = teams.map(({ team, file, cases }) => {
    const lines = cases.map(({ name, passed, total, failures }) => {
      const details = failures.map(({ run, problems }) => `${run}: ${problems.join(" ")}`).join("\n");
      const failure =
        passed < total ? `<failure message="${passed} of ${total} runs passed">${xml(details)}</failure>` : "";
      return `    <testcase classname="${xml(team)}" name="${xml(name)}">${failure}</testcase>\n`;
    });
    const failed = cases.filter(({ passed, total }) => passed < total).length;
    return `  <testsuite name="${xml(`${team} (${file})`)}" tests="${cases.length}" failures="${failed}">\n${lines.join("")}  </testsuite>\n`;
  });
  return `<?xml version="1.0" encoding="UTF-8"?>\n<testsuites>\n${suites.join("")}</testsuites>\n`;
}
