import { realpath, stat } from "node:fs/promises";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import { z } from "zod";
import { CAPS } from "../../schemas/caps.ts";
import { own } from "../../schemas/json.ts";
import { Name } from "../../schemas/names.ts";
import { Playbook } from "../../schemas/playbook.ts";
import { TeamFile } from "../../schemas/team-file.ts";
import type { Team } from "../../schemas/types.ts";
import { type Problem, resolveTeam, teamWarnings } from "../core/index.ts";
import { quote } from "../core/text.ts";
import { repeatedSteps } from "../playbooks/checks.ts";
import { withChildTeams } from "./child-teams.ts";
import { SourceDocument } from "./document.ts";
import { readInstructions } from "./instruction-files.ts";
import { knownModel } from "./known-models.ts";
import { assertModelName } from "./model-name.ts";
import { placeholderWarnings, teamProblems } from "./problems.ts";
import { searchWarnings } from "./search-warnings.ts";
import { listedBy } from "./server-list.ts";
import { firstProblems } from "./shape.ts";
import { readTextFile } from "./text-file.ts";

export interface LoadOptions {
  /** Replaces every role's model. */
  readonly model?: string | undefined;
  /** The providers that the program supplies itself. */
  readonly otherProviders?: readonly string[] | undefined;
  /** Hears of each file that the team names, before it is looked for. */
  readonly onFile?: ((path: string) => void) | undefined;
}

async function readSource(path: string, what: string): Promise<SourceDocument> {
  const text = await readTextFile(path, { what, maxBytes: CAPS.teamFileBytes, code: "invalid_team" });
  return new SourceDocument(text, path, "invalid_team");
}

const beside = (teamPath: string, name: string): string => (isAbsolute(name) ? name : join(dirname(teamPath), name));
const statOf = (path: string) => stat(path).catch(() => undefined);
const looksLikeFile = (name: string): boolean => /\.(ya?ml|json)$/i.test(name) || !Name.safeParse(name).success;

export function parsePlaybook(source: SourceDocument): Playbook {
  const playbook = source.parse(Playbook);
  const repeated = firstProblems(repeatedSteps(playbook));
  if (repeated.length > 0) throw source.error(repeated);
  return playbook;
}

/** A role's `playbook` is a file if there is one of that name, and otherwise a name in agents.db. */
async function readPlaybooks(
  file: TeamFile,
  teamPath: string,
  problems: Problem[],
  { onFile }: LoadOptions,
): Promise<Record<string, Playbook>> {
  const playbooks = new Map<string, Playbook>();
  for (const [role, { playbook: name }] of Object.entries(file.roles)) {
    if (name === undefined || playbooks.has(name)) continue;
    const path = beside(teamPath, name);
    onFile?.(path);
    const isFile = (await statOf(path))?.isFile();
    if (isFile) playbooks.set(name, parsePlaybook(await readSource(path, "playbook")));
    else if (looksLikeFile(name))
      problems.push({ path: ["roles", role, "playbook"], message: `There is no file ${path}.` });
  }
  return Object.fromEntries(playbooks);
}

/** A bare path is legal as instructions, and is surely meant as a file. */
async function unreadFiles({ roles }: TeamFile, teamPath: string): Promise<Problem[]> {
  const warnings: Problem[] = [];
  for (const [role, { instructions: text }] of Object.entries(roles)) {
    const isNoFile = typeof text !== "string" || !/^\S+\.\w+$/.test(text) || !(await statOf(beside(teamPath, text)));
    if (isNoFile) continue;
    const message = `Agents are told this path, and not what the file says. Write { file: ${text} }.`;
    warnings.push({ path: ["roles", role, "instructions"], message });
  }
  return warnings;
}

/** A role's model may have been written at the top of the file, or not in it at all. */
function traceModel(problem: Problem, file: TeamFile, model: string | undefined): Problem {
  const [section, role, key] = problem.path;
  if (section !== "roles" || key !== "model") return problem;
  if (model !== undefined)
    return { path: [], message: `The model ${quote(model)} was given for every role. ${problem.message}` };
  const isInherited = file.model !== undefined && own(file.roles, String(role))?.model === undefined;
  return isInherited ? { ...problem, path: ["model"] } : problem;
}

interface Inspected {
  readonly team: Team;
  readonly warnings: string[];
}

/** The files that are being read, outermost first, and those that have been, by their real paths. */
interface Family {
  readonly above: readonly string[];
  readonly read: Map<string, Inspected>;
}

async function readChild(path: string, options: LoadOptions, { above, read }: Family): Promise<Inspected | string> {
  options.onFile?.(path);
  if (!/\.(ya?ml|json)$/i.test(path))
    return "Name a YAML or JSON file beside this one, such as ./fraud.yaml. A team in code can be the child only of another in code.";
  const stats = await statOf(path);
  if (!stats?.isFile()) return `There is no file ${path}.`;
  const real = await realpath(path);
  if (above.includes(real)) {
    const circle = [...above.slice(above.indexOf(real)), real].map((each) => basename(each));
    return `These teams include one another: ${circle.join(" → ")}. Remove one of the links.`;
  }
  const child = read.get(real) ?? (await inspect(path, options, { above, read }));
  read.set(real, child);
  return child;
}

/** `loadTeam`, and a line on each thing in the team that is legal but likely to be regretted. */
export const inspectTeam = (path: string, options: LoadOptions = {}): Promise<Inspected> =>
  inspect(path, options, { above: [], read: new Map() });

/** By the place of their steps in the plan. */
async function readChildren(
  { plan = [] }: TeamFile,
  { path, source }: { readonly path: string; readonly source: SourceDocument },
  options: LoadOptions,
  family: Family,
): Promise<Map<number, Inspected>> {
  const children = new Map<number, Inspected>();
  for (const [index, { team }] of plan.entries()) {
    if (team === undefined) continue;
    const above = [...family.above, await realpath(path)];
    const child = await readChild(beside(path, team), options, { ...family, above });
    if (typeof child === "string") throw source.error([{ path: ["plan", index, "team"], message: child }]);
    children.set(index, child);
  }
  return children;
}

async function inspect(path: string, options: LoadOptions, family: Family): Promise<Inspected> {
  const { model, otherProviders } = options;
  if (model !== undefined) assertModelName(model);
  const source = await readSource(path, "team file");
  const file = source.parse(TeamFile);
  const { problems, ...read } = readInstructions(file, dirname(path), options.onFile);
  const playbooks = await readPlaybooks(file, path, problems, options);
  const listed = listedBy(file, dirname(path), options.onFile);
  const files = file.files && resolve(beside(path, file.files));
  const alone = resolveTeam({ ...file, files }, { file: resolve(path), model, playbooks, listed, ...read, knownModel });
  const children = await readChildren(file, { path, source }, options, family);
  const team = withChildTeams(alone, new Map([...children].map(([index, child]) => [index, child.team])), problems);
  problems.push(...teamProblems(team, otherProviders).map((problem) => traceModel(problem, file, model)));
  if (problems.length > 0) throw source.error(problems);

  const warnings = [
    ...teamWarnings(team).map((warning) => traceModel(warning, file, model)),
    ...placeholderWarnings(team),
    ...(await searchWarnings(team)),
    ...(await unreadFiles(file, path)),
  ];
  // Only a server needs the folder.
  const isNoFolder = files && !(await statOf(files))?.isDirectory();
  if (isNoFolder) warnings.push({ path: ["files"], message: `There is no folder ${files}.` });
  const ofChildren = [...children.values()].flatMap((child) => child.warnings);
  return { team, warnings: [...new Set([...warnings.map((warning) => source.describe(warning)), ...ofChildren])] };
}

/**
 * Reads and checks a team file, YAML or JSON. Rejects with the file, line and key of each mistake.
 *
 * @example
 * const team = await loadTeam("artel.yaml", { model: "ollama/qwen3:8b" });
 */
export async function loadTeam(path: string, options: LoadOptions = {}): Promise<Team> {
  return (await inspectTeam(path, options)).team;
}

/** Checks nothing else in the file. */
export const readTeamName = async (path: string): Promise<string> =>
  (await readSource(path, "team file")).parse(z.object({ name: Name })).name;
