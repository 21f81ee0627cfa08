import {
  type CallToolResult,
  ProtocolError,
  ProtocolErrorCode,
  Server,
  type ServerContext,
} from "@modelcontextprotocol/server";
import { choices, quote } from "../../../packages/core/text.ts";
import type { Summary } from "../../../schemas/types.ts";
import type { ServedTeams } from "../served-teams.ts";
import type { TeamOutline } from "../team-outline.ts";
import { VERSION } from "../version.ts";
import { type Call, callCancel, callReply, callTeam, callWait } from "./calls.ts";
import { listTools, runToolNames } from "./catalog.ts";
import { progressOf } from "./progress.ts";
import { refusal, resultOf } from "./result.ts";

export interface McpSettings {
  /** How long a call waits for its run. */
  readonly seconds: number;
  /** Once it aborts, calls return how their runs stand. */
  readonly stopping: AbortSignal;
  /** Whether a team's call that was aborted for this reason takes its run with it. Only the transport can tell. */
  cancelsRun(reason: unknown, isNamed: boolean): boolean;
}

type Action = (call: Call) => Promise<Summary>;

function actionOf(name: string, teams: readonly TeamOutline[], mayReply: boolean): Action {
  if (teams.some((team) => team.name === name)) return (call) => callTeam(call, name);
  const names = runToolNames(teams);
  if (name === names.wait) return callWait;
  if (name === names.cancel) return callCancel;
  // Also where it is not listed: the call then says why it is refused.
  if (name === names.reply) return callReply;
  const listed = listTools(teams, mayReply).map((tool) => tool.name);
  throw new ProtocolError(ProtocolErrorCode.InvalidParams, `There is no tool ${quote(name)}. ${choices(name, listed)}`);
}

/** The SDK's plain server, since the tools change with the team files and so cannot be registered ahead. */
export function createMcpServer(served: ServedTeams, { seconds, stopping, cancelsRun }: McpSettings): Server {
  const readTeams = (): Promise<TeamOutline[]> =>
    served.teams().catch((error) => {
      throw new ProtocolError(ProtocolErrorCode.InternalError, served.explain(error));
    });

  async function callTool(name: string, input: unknown, context: ServerContext): Promise<CallToolResult> {
    const teams = await readTeams();
    const action = actionOf(name, teams, served.mayReply);
    const { signal } = context.mcpReq;
    const progress = progressOf(context);
    const isWithdrawn = (isNamed: boolean): boolean =>
      signal.aborted && !stopping.aborted && cancelsRun(signal.reason, isNamed);
    try {
      const summary = await action({ served, input, progress, seconds, stops: [signal, stopping], isWithdrawn });
      const result = resultOf(summary, runToolNames(teams), served.mayReply);
      return action === callCancel ? { ...result, isError: false } : result;
    } catch (error) {
      return refusal(served.explain(error));
    } finally {
      progress.close();
    }
  }

  const server = new Server({ name: "artel", version: VERSION }, { capabilities: { tools: {} } });
  server.setRequestHandler("tools/list", async () => ({ tools: listTools(await readTeams(), served.mayReply) }));
  server.setRequestHandler("tools/call", ({ params }, context) =>
    callTool(params.name, params.arguments ?? {}, context),
  );
  return server;
}
