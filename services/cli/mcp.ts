import { Console } from "node:console";
import { randomUUID } from "node:crypto";
import { statSync } from "node:fs";
import { resolve } from "node:path";
import { newRunId } from "../../packages/hosting/run-id.ts";
import { TeamList } from "../../schemas/api.ts";
import { ArtelError, messageOf } from "../../schemas/errors.ts";
import { type DeskParts, openDesk } from "../protocols/desk.ts";
import { serveMcpOverStdio } from "../protocols/mcp/stdio.ts";
import { outlineOf } from "../protocols/team-outline.ts";
import type { Terms } from "../protocols/terms.ts";
import { type GlobalOptions, stopSignal } from "./action.ts";
import { openServer } from "./open-runs.ts";
import { note } from "./output.ts";
import { remoteOf } from "./remote.ts";
import { refuseOptions, SERVER_DECIDES } from "./team-options.ts";

export interface McpOptions extends GlobalOptions, Terms {
  readonly teams?: string;
  readonly workspace?: string;
}

type Source = Pick<DeskParts, "runs" | "teams" | "start"> & { readonly runs: { close(): Promise<void> } };

const onError = (error: unknown): void => note(`error: ${messageOf(error)}`);

async function onServer(url: string, options: McpOptions): Promise<Source> {
  refuseOptions(options, ["workspace"], SERVER_DECIDES);
  if (options.teams !== undefined) {
    const problem = "--teams has no effect with a server, which runs its own teams.";
    throw new ArtelError("invalid_request", problem, "Leave out either --teams, or --server and ARTEL_SERVER.");
  }
  const { Connection } = await import("../../packages/client/connection.ts");
  const runs = await openServer(url, options.data);
  const connection = new Connection(remoteOf(url, options.data));
  return {
    runs,
    teams: async () => (await connection.json(TeamList, "GET", "/v1/teams")).teams,
    start: (request) => runs.start(request),
  };
}

async function here({ data, teams: folder, workspace: given = "." }: McpOptions): Promise<Source> {
  if (folder === undefined)
    throw new ArtelError("invalid_request", "There are no teams to serve.", "Give --teams DIR, or --server URL.");
  const workspace = resolve(given);
  if (!statSync(workspace, { throwIfNoEntry: false })?.isDirectory())
    throw new ArtelError("workspace_unusable", `${workspace} is not a folder.`, "Make it, or change --workspace.");
  const [{ TeamFolder }, { openEmbedded }, { programOf }] = await Promise.all([
    import("../gateway/team-folder.ts"),
    import("../../packages/sdk/embedded.ts"),
    import("../../packages/sdk/team-parts.ts"),
  ]);
  const teams = new TeamFolder(folder, process.env.ARTEL_MODEL);
  await teams.check();
  // As a server, it goes on with a run after the call has returned, and with those that an earlier process left.
  const program = programOf(() => teams.parts);
  const runs = openEmbedded({ data, service: "artel-mcp", serving: true, program, onError, onWarning: note });
  return {
    runs,
    teams: async () => (await teams.all()).map(outlineOf),
    async start({ id: run = newRunId(), team: name, request, constraints }) {
      const team = await teams.named(name);
      await runs.submit({ type: "start", id: randomUUID(), run, request, constraints, team, workspace });
      return run;
    },
  };
}

export async function serveMcp(options: McpOptions): Promise<void> {
  // Standard output carries the protocol, and a team's module may log.
  globalThis.console = new Console(process.stderr);
  const stop = stopSignal();
  const source = await (options.server ? onServer(options.server, options) : here(options));
  const desk = openDesk({ ...source, mayReply: options.allowReplies, onError });
  await serveMcpOverStdio(desk, { seconds: options.mcpWait, stop, onError }).finally(() => source.runs.close());
}
