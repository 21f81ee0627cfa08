import { Console } from "node:console";
import { statSync } from "node:fs";
import { resolve } from "node:path";
import { newRunId } from "../../packages/hosting/run-id.ts";
import { ArtelError } from "../../schemas/errors.ts";
import { serveMcpOverStdio } from "../protocols/mcp/stdio.ts";
import { type ServingParts, serveTeams } from "../protocols/served-teams.ts";
import { outlineOf } from "../protocols/team-outline.ts";
import type { Terms } from "../protocols/terms.ts";
import { type GlobalOptions, stopSignal } from "./action.ts";
import { openServer } from "./open-runs.ts";
import { note } from "./output.ts";
import { errorText } from "./remedies.ts";
import { refuseOptions, SERVER_DECIDES } from "./team-options.ts";

export interface McpOptions extends GlobalOptions, Terms {
  readonly teams?: string;
  readonly workspace?: string;
}

type Source = Pick<ServingParts, "runs" | "teams" | "start"> & { readonly runs: { close(): Promise<void> } };

const onError = (error: unknown): void => note(`error: ${errorText(error)}`);

async function onServer(url: string, options: McpOptions): Promise<Source> {
  refuseOptions(options, ["workspace"], SERVER_DECIDES);
  if (options.teams !== undefined) {
    const problem = "--teams has no effect with a server, which runs its own teams.";
    throw new ArtelError("invalid_request", problem, "Leave out either --teams, or --server and ARTEL_SERVER.");
  }
  const { runs, client } = await openServer(url, options.data);
  return {
    runs,
    teams: async () => (await client.teams()).teams,
    start: ({ id = newRunId(), ...request }) => client.start({ id, ...request }),
  };
}

async function here({ data, teams: folder, workspace: given = "." }: McpOptions): Promise<Source> {
  if (folder === undefined)
    throw new ArtelError("invalid_request", "There are no teams to serve.", "Give --teams DIR, or --server URL.");
  const workspace = resolve(given);
  if (!statSync(workspace, { throwIfNoEntry: false })?.isDirectory())
    throw new ArtelError("workspace_unusable", `${workspace} is not a folder.`, "Make it, or change --workspace.");
  const [{ TeamFolder }, { inFolder }, { programOf }] = await Promise.all([
    import("../gateway/team-folder.ts"),
    import("../../packages/sdk/backends/in-folder.ts"),
    import("../../packages/sdk/team-parts.ts"),
  ]);
  const teams = new TeamFolder(folder, process.env.ARTEL_MODEL);
  await teams.check();
  // As a server, it goes on with a run after the call has returned, and with those that an earlier process left.
  const program = programOf(() => teams.parts);
  const backend = inFolder({ data, service: "artel-mcp", serving: true, program, onError, onWarning: note });
  return {
    runs: backend.runs,
    teams: async () => (await teams.all()).map(outlineOf),
    async start({ id = newRunId(), team: name, request, constraints }) {
      const team = await teams.named(name);
      await backend.start({ id, team, request, constraints, workspace });
      return id;
    },
  };
}

export async function serveMcp(options: McpOptions): Promise<void> {
  // Standard output carries the protocol, and a team's module may log.
  globalThis.console = new Console(process.stderr);
  const stop = stopSignal();
  const source = await (options.server ? onServer(options.server, options) : here(options));
  const served = serveTeams({ ...source, mayReply: options.allowReplies, onError });
  await serveMcpOverStdio(served, { seconds: options.mcpWait, stop, onError }).finally(() => source.runs.close());
}
