import { realpathSync, statSync } from "node:fs";
import { ArtelError } from "../../schemas/errors.ts";
import type { Team } from "../../schemas/team.ts";
import type { Workspaces } from "../runtime/ports.ts";
import { Turns } from "./turns.ts";

export interface WorkspacesOptions {
  /** The data folder. */
  readonly data: string;
  /** `false` where the log fences a run's former owner, whose lock must then not hold up the new one. */
  readonly sharedAcrossProcesses?: boolean | undefined;
}

export interface LocalWorkspaces extends Workspaces {
  /** Throws `workspace_unusable` unless a new run of this team can work there. */
  check(team: Team, workspace: string): Promise<void>;
}

function realFolder(workspace: string): string {
  if (statSync(workspace, { throwIfNoEntry: false })?.isDirectory()) return realpathSync(workspace);
  throw new ArtelError(
    "workspace_unusable",
    `The workspace ${workspace} is not a folder.`,
    "Create it, or name another.",
  );
}

export function createWorkspaces({ sharedAcrossProcesses = true }: WorkspacesOptions): LocalWorkspaces {
  const turns = new Turns(sharedAcrossProcesses);
  return {
    check: async (_team, workspace) => void realFolder(workspace),
    folder: async ({ workspace }) => realFolder(workspace),
    async hold({ mode, workspace }, signal) {
      const end = mode === "shared" ? undefined : await turns.take(realFolder(workspace), signal);
      return { release: async () => end?.() };
    },
    land: async () => ({}),
    tidy: async () => {},
  };
}
