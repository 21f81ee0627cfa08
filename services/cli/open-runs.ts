import type { RemoteRuns } from "../../packages/client/index.ts";
import type { RunService } from "../../packages/hosting/run-service.ts";
import type { Observer } from "../../packages/runtime/ports.ts";
import type { EmbeddedRuns } from "../../packages/sdk/embedded.ts";
import type { TeamParts } from "../../packages/sdk/team-parts.ts";
import type { Program } from "../../packages/sdk/wiring.ts";
import type { Team } from "../../schemas/types.ts";
import type { GlobalOptions } from "./action.ts";
import { remoteOf } from "./remote.ts";

export async function openServer(url: string, data: string): Promise<RemoteRuns> {
  const { connectRemote } = await import("../../packages/client/index.ts");
  return connectRemote(remoteOf(url, data));
}

/** A run keeps its team, but a tool that has come to need approval in the team's file gets that. */
function teamFiles(): Program {
  const loaded = new Map<string, Promise<Team | undefined>>();
  const load = async (file: string): Promise<Team> =>
    (await import("../../packages/teams/load-team.ts")).loadTeam(file);
  return {
    tool: () => undefined,
    model: () => undefined,
    async team({ file, name }) {
      if (file === undefined) return undefined;
      // The run needs no file, so one that is gone or being edited holds nothing up.
      if (!loaded.has(file))
        loaded.set(
          file,
          load(file).catch(() => undefined),
        );
      const present = await loaded.get(file);
      return present?.name === name ? present : undefined;
    },
  };
}

export async function openLocal(data: string, observer?: Observer, team?: TeamParts): Promise<EmbeddedRuns> {
  const { openEmbedded } = await import("../../packages/sdk/embedded.ts");
  const program = team ? (await import("../../packages/sdk/team-parts.ts")).programOf(() => [team]) : teamFiles();
  return openEmbedded({ data, observer, program, service: "artel" });
}

/** The runs of `--server`, or else those in `--data`. The caller closes them. */
export async function openRuns({ server, data }: GlobalOptions): Promise<RunService> {
  return server ? openServer(server, data) : openLocal(data);
}

export async function withRuns<Result>(
  options: GlobalOptions,
  use: (runs: RunService) => Promise<Result>,
): Promise<Result> {
  const runs = await openRuns(options);
  return use(runs).finally(() => runs.close());
}
