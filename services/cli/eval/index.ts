import { mkdir, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { everyRole } from "../../../packages/core/team/child-teams.ts";
import { modelsOf } from "../../../schemas/team.ts";
import { type GlobalOptions, stopSignal } from "../action.ts";
import { EXIT } from "../exit.ts";
import { note, oneLine, print, printJson } from "../output.ts";
import { readTeam } from "../read-team.ts";
import { loadCases } from "./cases.ts";
import { type Attempt, asJunit, reportOf } from "./report.ts";
import { reportText } from "./report-text.ts";
import { Trials } from "./trials.ts";

export interface EvalOptions extends GlobalOptions {
  readonly team?: readonly string[];
  readonly model?: string;
  readonly reuse?: boolean;
  readonly junit?: string;
  readonly jobs: number;
}

export async function evaluate(options: EvalOptions, path: string): Promise<number> {
  const { cases, repeat, ...file } = await loadCases(path);
  const teams = await Promise.all(
    (options.team ?? [file.team]).map((team) => readTeam({ team, model: options.model })),
  );
  // One judge for all teams, or each would be marked by its own model.
  const judge = file.judgeModel ?? teams.flatMap(({ team }) => everyRole(team).flatMap(modelsOf))[0];
  const trials = new Trials(
    options.data,
    teams.flatMap(({ parts }) => parts ?? []),
    judge,
  );
  stopSignal().addEventListener("abort", () => void trials.close());
  const results = teams.map(({ team }, index) => ({
    team: team.name,
    file: options.team?.[index] ?? team.file ?? "",
    cases: cases.map(({ name, expect }) => ({ name, judgedBy: expect.judge && judge, attempts: [] as Attempt[] })),
  }));
  try {
    const plans = await trials.plan(
      teams.map(({ team }) => team),
      cases,
      repeat,
      options.reuse === true,
    );
    const left = plans.values();
    let done = 0;
    const work = async (): Promise<void> => {
      for (const plan of left) {
        const attempt = await trials.attempt(plan);
        const ofTeam = results[plan.teamAt];
        const verdict = attempt.problems.length > 0 ? "failed" : "passed";
        Object.assign(ofTeam?.cases[plan.caseAt]?.attempts ?? [], { [plan.round]: attempt });
        note(oneLine(`[${++done}/${plans.length}] ${plan.team.name}, ${plan.given.name}: ${verdict} (${attempt.run})`));
      }
    };
    await Promise.all(Array.from({ length: Math.min(options.jobs, plans.length) }, work));
  } finally {
    await trials.close();
  }
  const report = reportOf(results);
  if (options.json) printJson(report);
  else print(reportText(report.teams));
  if (options.junit) {
    await mkdir(dirname(options.junit), { recursive: true });
    await writeFile(options.junit, asJunit(report.teams));
  }
  return report.teams.every(({ passed, total }) => passed === total) ? EXIT.ok : EXIT.failed;
}
