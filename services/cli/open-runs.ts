import type { RemoteRuns } from "../../packages/hosting/remote/index.ts";
import type { RunService } from "../../packages/hosting/run-service.ts";
import type { Observer } from "../../packages/runtime/ports.ts";
import type { EmbeddedRuns } from "../../packages/sdk/embedded.ts";
import type { TeamParts } from "../../packages/sdk/team-parts.ts";
import type { GlobalOptions } from "./action.ts";
import { remoteOf } from "./remote.ts";

export async function openServer(url: string, data: string): Promise<RemoteRuns> {
  const { connectRemote } = await import("../../packages/hosting/remote/index.ts");
  return connectRemote(remoteOf(url, data));
}

export async function openLocal(data: string, observer?: Observer, team?: TeamParts): Promise<EmbeddedRuns> {
  const { openEmbedded } = await import("../../packages/sdk/embedded.ts");
  const program = team && (await import("../../packages/sdk/team-parts.ts")).programOf(() => [team]);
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
