import { mkdirSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { type SandboxKind, TeamFile } from "../../../schemas/team-file.ts";
import type { DoctorCheck, DoctorReport, Team } from "../../../schemas/types.ts";
import { resolveTeam } from "../../core/index.ts";
import { changeEachTeam, teamsAtWork } from "../../core/team/child-teams.ts";
import { createModels, type ModelServices } from "../../models/index.ts";
import { createTools } from "../../tools/index.ts";
import { shareableFolder } from "../../tools/sandbox/temporary.ts";
import { gitSetting } from "../../workspaces/check.ts";
import { createWorkspaces } from "../../workspaces/index.ts";
import { checkAgent } from "./agents.ts";
import { checkData, checkGit, checkNode } from "./machine.ts";
import { checkModel, distinctModels } from "./models.ts";
import { checkMcpServer, checkSandbox, confinesCommands, type ToolBench } from "./tools.ts";
import { faultOf, ok, type Verdict } from "./verdict.ts";

export { faultOf };

export interface Examination {
  /** Without one, the machine alone is checked. */
  readonly team?: Team | undefined;
  /** Replaces the team's kind of sandbox. */
  readonly sandbox?: SandboxKind | undefined;
  /** Left out on a server, which makes each run's workspace itself. */
  readonly workspace?: string | undefined;
  readonly data: string;
  readonly env?: NodeJS.ProcessEnv | undefined;
  readonly signal: AbortSignal;
}

export const reportOf = (checks: DoctorCheck[]): DoctorReport => ({
  ok: checks.every(({ status }) => status !== "failed"),
  checks,
});

async function attempt(
  kind: DoctorCheck["kind"],
  check: () => Verdict | Promise<Verdict>,
  name?: string,
): Promise<DoctorCheck> {
  return { kind, name, ...(await Promise.resolve().then(check).catch(faultOf)) };
}

async function checkRepository(team: Team, workspace: string, data: string): Promise<Verdict> {
  await createWorkspaces({ data }).check(team, workspace);
  return ok(`${workspace} is fit for ${gitSetting(team)}.`);
}

/** What one team has of its own. A child's checks go by its name. */
function checkTeam(bench: ToolBench, models: ModelServices): Promise<DoctorCheck>[] {
  const { team } = bench.place;
  const label = (name: string): string => (team.parent ? `${name} of ${team.name}` : name);
  const hasSandbox = !team.parent || confinesCommands(team);
  return [
    ...(hasSandbox ? [attempt("sandbox", () => checkSandbox(bench), team.parent && `of ${team.name}`)] : []),
    ...[...distinctModels(team)].map(([name, roles]) =>
      attempt("model", () => checkModel(models, team, roles, bench.signal), label(name)),
    ),
    ...Object.entries(team.roles).flatMap(([name, role]) =>
      role.agent ? attempt("agent", () => checkAgent(bench, name, role), label(name)) : [],
    ),
    ...Object.keys(team.mcp).map((name) => attempt("mcp", () => checkMcpServer(bench, name), label(name))),
  ];
}

/** Tries all that a run of the team would need, side by side, and records nothing. */
export async function examine({ env = process.env, signal, workspace, ...given }: Examination): Promise<DoctorCheck[]> {
  const written = given.team ?? resolveTeam(TeamFile.parse({ name: "doctor" }));
  const team = changeEachTeam(written, (each) => ({
    ...each,
    sandbox: { ...each.sandbox, kind: given.sandbox ?? each.sandbox.kind },
  }));
  const data = resolve(given.data);
  const trial = shareableFolder("artel-doctor-");
  const scratch = join(trial, "workspace");
  mkdirSync(scratch);
  const models = createModels({ env });
  const tools = createTools({ data: join(trial, "data"), env });
  const place = { run: "doctor", nonce: "doctor", task: "doctor", role: undefined, isolation: [] };
  const bench: ToolBench = { tools, env, scratch, signal, place: { ...place, team, workspace: workspace ?? scratch } };
  const needsGit = gitSetting(team);
  try {
    return await Promise.all([
      attempt("node", () => checkNode(process.versions.node)),
      attempt("data", () => checkData(data)),
      attempt("git", () => checkGit(bench.place.workspace, needsGit)),
      ...(workspace && needsGit ? [attempt("repository", () => checkRepository(team, workspace, data))] : []),
      ...teamsAtWork(team).flatMap((each) => checkTeam({ ...bench, place: { ...bench.place, team: each } }, models)),
    ]);
  } finally {
    await Promise.all([models.close(), tools.close()]);
    rmSync(trial, { recursive: true, force: true });
  }
}
