import { relative } from "node:path";
import { ArtelError } from "../../schemas/errors.ts";
import type { Team } from "../../schemas/types.ts";
import { topTeam, withItsTeams } from "../core/team/child-teams.ts";
import { refuseMidMerge } from "./commits/commit.ts";
import { type Repository, withoutFilters } from "./git/repository.ts";
import { fields } from "./git/run-git.ts";
import { isWithin, listed } from "./paths.ts";

/** The setting that makes the team's run need git, if there is one. */
export function gitSetting(team: Team): string | undefined {
  if (team.commit) return '"commit: true"';
  const roles = withItsTeams(topTeam(team)).flatMap((each) => Object.entries(each.roles));
  const [role] = roles.find(([, { workspace }]) => workspace === "isolated") ?? [];
  return role && `"workspace: isolated" of role ${role}`;
}

export const withoutGit = (team: Team, workspace: string, reason: string): ArtelError =>
  new ArtelError(
    "workspace_unusable",
    `${gitSetting(team)} needs a git repository at ${workspace}, but ${reason}.`,
    "Run `git init` there and commit your files, or take that setting out of the team file.",
  );

/** `own` are our files, which no task can commit: the data folder and the team's files. */
export async function refuseDirty(repository: Repository, workspace: string, own: readonly string[]): Promise<void> {
  refuseMidMerge(repository.gitDir);
  const { git } = await withoutFilters(repository);
  const leftOut = own
    .filter((path) => path !== workspace && isWithin(workspace, path))
    .map((path) => `:(exclude,literal)${relative(workspace, path)}`);
  // To look into a submodule, git would obey that repository's settings.
  const flags = ["--porcelain", "-z", "--no-renames", "--untracked-files=normal", "--ignore-submodules=dirty"];
  const dirty = fields(await git(["status", ...flags, "--", ".", ...leftOut], { cwd: workspace }));
  if (dirty.length === 0) return;
  throw new ArtelError(
    "workspace_unusable",
    `"commit: true" wants a clean tree, but ${workspace} has uncommitted changes: ${listed(dirty.map((line) => line.slice(3)))}.`,
    "Commit or stash them, or set commit to false.",
  );
}
