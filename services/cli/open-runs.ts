import type { RunService } from "../../packages/runtime/run-service.ts";
import type { RemoteRuns } from "../../packages/sdk/remote/index.ts";
import type { GlobalOptions } from "./action.ts";

export async function openServer(url: string): Promise<RemoteRuns> {
  const { connectRemote } = await import("../../packages/sdk/remote/index.ts");
  return connectRemote({ url, token: process.env.ARTEL_TOKEN });
}

/** The runs of `--server`, or else those in `--data`. The caller closes them. */
export async function openRuns({ server, data }: GlobalOptions): Promise<RunService> {
  if (server) return openServer(server);
  const { openEmbedded } = await import("../../packages/sdk/embedded-runs.ts");
  return openEmbedded({ data });
}

export async function withRuns<Result>(
  options: GlobalOptions,
  use: (runs: RunService) => Promise<Result>,
): Promise<Result> {
  const runs = await openRuns(options);
  try {
    return await use(runs);
  } finally {
    await runs.close();
  }
}
