import { resolve } from "node:path";
import { count } from "../../packages/core/debugging/figures.ts";
import { examine, faultOf, reportOf } from "../../packages/sdk/doctor/index.ts";
import { inspectTeam } from "../../packages/teams/index.ts";
import { ArtelError, hasCode } from "../../schemas/errors.ts";
import type { DoctorCheck, DoctorReport, Team } from "../../schemas/types.ts";
import { type GlobalOptions, stopSignal } from "./action.ts";
import { builtInTeam, builtInText } from "./built-in-team.ts";
import { EXIT } from "./exit.ts";
import { openServer } from "./open-runs.ts";
import { note, print, printJson } from "./output.ts";
import type { TeamOptions } from "./read-team.ts";
import { remedyText } from "./remedies.ts";
import { refuseOptions, SERVER_DECIDES, teamFileOf, teamName, workspaceOf } from "./team-options.ts";

export type DoctorOptions = GlobalOptions & TeamOptions;

const TEXT_INDENT = " ".repeat("warning  ".length);

/** A team file with a mistake is one more failed check, and the machine is checked all the same. */
async function checkTeam(path: string | undefined, options: TeamOptions): Promise<[DoctorCheck[], Team?]> {
  const { model } = options;
  try {
    if (path === undefined) {
      const { team, warnings } = await builtInTeam(options);
      const warned = warnings.map((text): DoctorCheck => ({ kind: "team", name: team.name, status: "warning", text }));
      return [[{ kind: "team", name: team.name, status: "ok", text: builtInText(team) }, ...warned], team];
    }
    const { team, warnings } = await inspectTeam(path, { model });
    const check = (status: DoctorCheck["status"], text: string): DoctorCheck => ({
      kind: "team",
      name: team.name,
      status,
      text,
    });
    return [[check("ok", `${path} is valid.`), ...warnings.map((text) => check("warning", text))], team];
  } catch (error) {
    // A machine that has neither a team nor a key may be meant for a server's teams.
    return [[{ kind: "team", ...faultOf(error), ...(hasCode(error, "missing_key") && { status: "warning" }) }]];
  }
}

async function examineHere(path: string | undefined, options: DoctorOptions): Promise<DoctorReport> {
  const { sandbox, data } = options;
  const [ofTeam, team] = await checkTeam(path, options);
  const signal = stopSignal();
  const checks = await examine({ team, sandbox, data, workspace: resolve(workspaceOf(options)), signal });
  if (signal.aborted) throw new ArtelError("interrupted", "The checks were stopped.", "Run them again.");
  return reportOf([...ofTeam, ...checks]);
}

async function examineThere(url: string, team: string | undefined, options: DoctorOptions): Promise<DoctorReport> {
  refuseOptions(options, ["model", "sandbox", "workspace"], SERVER_DECIDES);
  const { client } = await openServer(url, options.data);
  return client.doctor(team && (await teamName(team)));
}

function describe({ kind, name, status, text, remedy, means }: DoctorCheck): string {
  const lines = `${name ? `${kind} ${name}` : kind}: ${text}${remedy ? `\n${remedyText(remedy, means)}` : ""}`;
  return status.padEnd(TEXT_INDENT.length) + lines.replaceAll("\n", `\n${TEXT_INDENT}`);
}

export async function doctor(options: DoctorOptions): Promise<number> {
  const team = teamFileOf(options);
  if (process.stderr.isTTY) note("Checking. This takes up to a minute.");
  const report = options.server ? await examineThere(options.server, team, options) : await examineHere(team, options);
  const failures = report.checks.filter(({ status }) => status === "failed").length;
  const ending = report.ok ? "All that is needed works." : `${count(failures, "check")} failed.`;
  if (options.json) printJson(report);
  else print(`${report.checks.map(describe).join("\n")}\n\n${ending}`);
  return report.ok ? EXIT.ok : EXIT.failed;
}
