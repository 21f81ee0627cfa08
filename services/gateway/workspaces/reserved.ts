// The paths of a workspace that are the team's to fill, so that a request can bring no file there.
import { readlink, realpath } from "node:fs/promises";
import { join, posix } from "node:path";
import { foldPath } from "../../../packages/core/state/uploads.ts";
import { withItsTeams } from "../../../packages/core/team/child-teams.ts";
import { REPOSITORY_RULES } from "../../../packages/core/team/included-files.ts";
import { compilePattern, covers } from "../../../packages/core/toolset/protect.ts";
import type { Team } from "../../../schemas/types.ts";
import { pathsIn } from "./fill.ts";
import { isLoadable, isLoadedFrom, programsOf } from "./programs.ts";

/** Says why a path is reserved, if it is. */
export type Reservation = (path: string) => string | undefined;

/** An outside agent looks for these by itself, so Artel cannot keep them from it. Most have a hidden folder too. */
const OF_AGENTS =
  /(^|\/)((agents?|claude|gemini|qwen|context)(\.\w+)?\.md|opencode\.jsonc?|\.(mcp\.json|\w*rules|env|aider.*)|\.[^/]+\/.*)$/i;

/** The path, and each folder above it. */
const placesOf = (path: string): string[] =>
  foldPath(path)
    .split("/")
    .map((_, index, names) => names.slice(0, index + 1).join("/"));

/** A client may no more write a protected script, or plant a git hook, than an agent may. */
function byProtection({ protect }: Team): Reservation {
  const patterns = ["**/.git", ...protect].map((written) => compilePattern(written, "", true));
  return (path) => (covers(patterns, path) ? "it is in .git, or the team lists it under `protect`" : undefined);
}

interface TeamFiles {
  readonly taken: ReadonlySet<string>;
  /** Where their links lead. */
  readonly linked: ReadonlySet<string>;
}

async function filesOf({ files }: Team, except: readonly string[]): Promise<TeamFiles> {
  if (files === undefined) return { taken: new Set(), linked: new Set() };
  const source = await realpath(files);
  const taken = new Set<string>();
  const linked = new Set<string>();
  for (const [path, stats] of await pathsIn(source, { except })) {
    if (!stats.isDirectory()) taken.add(foldPath(path));
    const target = stats.isSymbolicLink() ? await readlink(join(source, path)) : undefined;
    if (target !== undefined) linked.add(foldPath(posix.relative(source, posix.resolve(source, path, "..", target))));
  }
  return { taken, linked };
}

function byFiles({ taken, linked }: TeamFiles): Reservation {
  return (path) => {
    const places = placesOf(path);
    if (places.some((place) => taken.has(place))) return "the team has a file in that place";
    return places.some((place) => linked.has(place)) ? "a link among the team's files leads there" : undefined;
  };
}

/** A repository's own rules may be missing, so a request can bring them as a plain file. */
function byInstructions({ roles }: Team): Reservation {
  const included = Object.values(roles).flatMap(({ include = [] }) =>
    include.filter((path) => path !== REPOSITORY_RULES),
  );
  const folded = new Set(included.map(foldPath));
  const hasOutsideAgent = Object.values(roles).some(({ agent }) => agent?.command);
  return (path) => {
    if (folded.has(foldPath(path))) return "a role includes it as instructions";
    return hasOutsideAgent && OF_AGENTS.test(path)
      ? "the team's outside agent could read it as its settings"
      : undefined;
  };
}

function byCommands({ tools, roles, sandbox }: Team, { taken }: TeamFiles): Reservation {
  const reachOut = sandbox.kind === "none" || sandbox.network || sandbox.env.length > 0;
  const declared = Object.values(tools).filter((tool) => tool.kind === "command");
  const agents = Object.values(roles).flatMap(({ agent }) => (agent?.command ? [agent.command] : []));
  const programs = [...declared.map(({ command }) => command), ...agents].flatMap(programsOf);
  const folded = new Set(programs.map(foldPath));
  const trusted = declared.filter((tool) => reachOut || tool.network || !tool.sandbox || tool.env.length > 0);
  const folders = new Set(trusted.flatMap(({ command }) => [".", ...programsOf(command).map(posix.dirname)]));
  // A new file among the team's modules can take the place of one, as `bank/__init__.py` does that of `bank.py`.
  const modules = new Set(trusted.length > 0 ? [...taken].filter(isLoadable).map((path) => placesOf(path)[0]) : []);
  return (path) => {
    if (folded.has(foldPath(path))) return "a command of the team runs it";
    const isAmongModules = isLoadable(path) && modules.has(placesOf(path)[0]);
    const isLoaded = isAmongModules || [...folders].some((folder) => isLoadedFrom(folder, path));
    return isLoaded ? "a command that has a key, the network or no sandbox could load it as code" : undefined;
  };
}

/** `except` are the real paths that a copy of the team's files leaves out. */
export async function reservedBy(team: Team, except: readonly string[]): Promise<Reservation> {
  const files = await filesOf(team, except);
  const teams = withItsTeams(team);
  const rules = [
    ...teams.map(byProtection),
    byFiles(files),
    ...teams.flatMap((each) => [byInstructions(each), byCommands(each, files)]),
  ];
  return (path) => rules.map((rule) => rule(path)).find((reason) => reason !== undefined);
}
