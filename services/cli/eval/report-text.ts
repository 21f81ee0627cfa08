import { relative } from "node:path";
import { count, elapsed, grouped } from "../../../packages/core/debugging/figures.ts";
import { dollars } from "../format.ts";
import { oneLine, table } from "../output.ts";
import type { TeamReport } from "./report.ts";

const percent = (share: number): string => `${Math.round(100 * share)}%`;
const nameOf = ({ team, file }: TeamReport): string => (file ? relative(".", file) : team);

function comparison(first: TeamReport, other: TeamReport): string {
  const { chance = 1, isReal } = other.difference ?? {};
  const one = nameOf(other);
  const another = nameOf(first);
  if (isReal)
    return `${one} passes ${other.passed > first.passed ? "more" : "less"} often than ${another} (p = ${chance.toPrecision(2)}).`;
  const reason =
    first.reusedCalls + other.reusedCalls > 0 ? "they share reused replies" : "a gap like this could be chance";
  return `These runs do not show that ${one} and ${another} differ: ${reason}.`;
}

export function reportText(teams: readonly TeamReport[]): string {
  const [first, ...others] = teams;
  if (!first) return "";
  const row = (label: string, cell: (team: TeamReport) => string): string[] => [label, ...teams.map(cell)];
  const rows = [
    row("CASE", nameOf),
    ...first.cases.map(({ name, judgedBy }, at) =>
      row(`${oneLine(name)}${judgedBy ? " *" : ""}`, ({ cases }) => `${cases[at]?.passed}/${cases[at]?.total}`),
    ),
    row("passed", ({ passed, total }) => `${passed}/${total}`),
    row("95% interval", ({ interval }) => interval.map(percent).join(" to ")),
    row("tokens a run", ({ mean }) => grouped(mean.tokens)),
    row("cost a run", ({ mean }) => (mean.cost === null ? "-" : dollars(mean.cost))),
    row("time a run", ({ mean }) => elapsed(mean.elapsedMs)),
  ];
  const judge = first.cases.find(({ judgedBy }) => judgedBy)?.judgedBy;
  const reused = teams.reduce((sum, { reusedCalls }) => sum + reusedCalls, 0);
  const failures = teams.flatMap((team) =>
    team.cases.flatMap(({ name, failures }) =>
      failures.map(({ run, problems }) => oneLine(`${nameOf(team)}, ${name}, run ${run}: ${problems.join(" ")}`)),
    ),
  );
  return [
    failures.join("\n"),
    table(rows),
    judge && `* Rests on the verdict of a model, ${judge}.`,
    reused > 0 && `${count(reused, "model call")} cost nothing, being reused. Tokens and cost count them all the same.`,
    others.map((other) => comparison(first, other)).join("\n"),
  ]
    .filter(Boolean)
    .join("\n\n");
}
