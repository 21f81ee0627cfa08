import type { Backend, BackendRuns, Viewer } from "../../packages/sdk/backends/backend.ts";
import type { FolderBackend } from "../../packages/sdk/backends/in-folder.ts";
import type { ServerBackend } from "../../packages/sdk/backends/on-server.ts";
import type { Program } from "../../packages/sdk/program.ts";
import type { TeamParts } from "../../packages/sdk/team-parts.ts";
import { ArtelError } from "../../schemas/errors.ts";
import type { Team } from "../../schemas/types.ts";
import { readToken } from "../gateway/access/token-file.ts";
import type { GlobalOptions } from "./action.ts";

export async function openServer(url: string, data: string, viewer?: Viewer): Promise<ServerBackend> {
  const { ServerBackend } = await import("../../packages/sdk/backends/on-server.ts");
  return new ServerBackend({ url, token: process.env.ARTEL_TOKEN, findToken: () => readToken(data, url) }, viewer);
}

/** A run keeps its team, but a tool that has come to need approval in the team's file gets that. */
function teamFiles(): Program {
  const loaded = new Map<string, Promise<Team | undefined>>();
  const load = async (file: string): Promise<Team> =>
    (await import("../../packages/teams/load-team.ts")).loadTeam(file);
  return {
    tool: () => undefined,
    model: () => undefined,
    redact: () => undefined,
    async team({ file, name }) {
      if (file === undefined) return undefined;
      // The run needs no file, so one that is gone or being edited holds nothing up.
      const loading = loaded.get(file) ?? load(file).catch(() => undefined);
      loaded.set(file, loading);
      const present = await loading;
      return present?.name === name ? present : undefined;
    },
  };
}

/** `module` is the team of a module, whose functions only this process has. */
export async function openFolder(data: string, observer?: Viewer, module?: TeamParts): Promise<FolderBackend> {
  const { inFolder } = await import("../../packages/sdk/backends/in-folder.ts");
  const program = module ? (await import("../../packages/sdk/team-parts.ts")).programOf(() => [module]) : teamFiles();
  return inFolder({ data, observer, program, service: "artel" });
}

/** That of `--server`, or else that of `--data`. The caller closes its runs. */
export const openBackend = ({ server, data }: GlobalOptions, viewer?: Viewer, module?: TeamParts): Promise<Backend> =>
  server ? openServer(server, data, viewer) : openFolder(data, viewer, module);

export async function withBackend<Result>(
  options: GlobalOptions,
  use: (backend: Backend) => Promise<Result>,
): Promise<Result> {
  const backend = await openBackend(options);
  return use(backend).finally(() => backend.runs.close());
}

export const openRuns = async (options: GlobalOptions): Promise<BackendRuns> => (await openBackend(options)).runs;

export const withRuns = <Result>(
  options: GlobalOptions,
  use: (runs: BackendRuns) => Promise<Result>,
): Promise<Result> => withBackend(options, ({ runs }) => use(runs));

export const NEWEST_BY_DEFAULT = "its id (default: the newest run)";

/** The run that is named, or else the newest. */
export async function runOrNewest(options: GlobalOptions, named: string | undefined): Promise<string> {
  if (named !== undefined) return named;
  const [newest] = (await withRuns(options, (runs) => runs.list({ limit: 1 }))).runs;
  if (newest) return newest.id;
  throw new ArtelError("not_found", "There are no runs yet.", "Start one, or name the folder that has them.", {
    means: [{ setting: "data" }],
  });
}
