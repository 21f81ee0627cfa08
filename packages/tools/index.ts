import type { IncludedFile, Team, Tool } from "../../schemas/types.ts";
import type { EquipmentRequest, InstructionsRequest, ToolInvocation, ToolOutcome } from "../core/index.ts";
import { splitMcpName } from "../core/toolset/look-up.ts";
import { type FunctionTool, runFunction } from "./function-tool.ts";
import type { McpServers } from "./mcp/servers.ts";
import type { Commands } from "./process/commands.ts";
import type { Environment } from "./process/environment.ts";
import { Groups } from "./process/groups.ts";

export type { FunctionTool } from "./function-tool.ts";

export interface ToolsOptions {
  /** The data folder's absolute path. */
  readonly data: string;
  readonly env: Environment;
  readonly functions?: ((team: Team, name: string) => FunctionTool | undefined) | undefined;
  /** Further folders to keep out of sight, such as a server's folder of all workspaces. */
  readonly hidden?: readonly string[] | undefined;
}

export interface ToolRunner {
  /** `folder` is where the task works. Once aborted, it ends what it started and returns the output so far. */
  run(invocation: ToolInvocation, folder: string, signal: AbortSignal): Promise<ToolOutcome>;
  keep: Commands["keep"];
  /** The MCP tools that the request names. Rejects with a message that names the server or tool at fault. */
  mcpTools(request: EquipmentRequest, signal: AbortSignal): Promise<Tool[]>;
  instructions(request: InstructionsRequest, folder: string, signal: AbortSignal): Promise<IncludedFile[]>;
  /** Stops the MCP servers of one run. */
  release(nonce: string): Promise<void>;
  close(): Promise<void>;
}

/** `write_file` and `edit_file` know which file they change. */
const mayChangeAnyFile = ({ kind, name, effect }: Tool): boolean =>
  kind === "command" || (effect !== "none" && !(kind === "builtin" && ["write_file", "edit_file"].includes(name)));

/** All but function tools are loaded when first called, so that a run pays only for what it uses. */
export function createTools(options: ToolsOptions): ToolRunner {
  const groups = new Groups();
  let commands: Promise<Commands> | undefined;
  let servers: Promise<McpServers> | undefined;
  const loadCommands = (): Promise<Commands> =>
    (commands ??= import("./process/commands.ts").then((module) => new module.Commands(options, groups)));
  const loadServers = (): Promise<McpServers> =>
    (servers ??= import("./mcp/servers.ts").then((module) => new module.McpServers(options.data, options.env, groups)));

  async function dispatch(invocation: ToolInvocation, folder: string, signal: AbortSignal): Promise<ToolOutcome> {
    const { tool, team, args } = invocation;
    if (tool.kind === "function") {
      const found = options.functions?.(team, tool.name);
      if (found) return runFunction(found, invocation, signal);
      return { status: "broken", output: `This process does not have the function tool "${tool.name}".` };
    }
    if (tool.kind === "mcp") return (await loadServers()).call(invocation, tool, signal);
    if (tool.kind !== "builtin" || tool.name === "bash") return (await loadCommands()).run(invocation, folder, signal);
    if (tool.name === "fetch_url")
      return (await import("./fetch/fetch-url.ts")).fetchUrl(String(args.url), team.fetch.allow, signal);
    return (await import("./files/index.ts")).runFileTool(options, invocation, folder, signal);
  }

  return {
    async run(invocation, folder, signal) {
      const { tool, team, role = "", seen: known = {} } = invocation;
      const isWatched = Object.keys(known).length > 0 && mayChangeAnyFile(tool);
      const changes = isWatched ? await (await import("./files/seen.ts")).watchSeen(known, folder) : undefined;
      const outcome = await dispatch(invocation, folder, signal);
      const seen = await changes?.();
      const wanted = team.roles[role]?.tools ?? [];
      const mcpTools = wanted.some(splitMcpName)
        ? await (await loadServers()).changedTools(invocation, wanted, signal)
        : undefined;
      return { ...outcome, ...(seen && { seen }), ...(mcpTools && { mcpTools }) };
    },
    keep: async (...given) => (await loadCommands()).keep(...given),
    async mcpTools(request, signal) {
      return request.tools.some(splitMcpName) ? (await loadServers()).tools(request, signal) : [];
    },
    async instructions(request, folder, signal) {
      return (await import("./instructions/index.ts")).readInstructions(options, request, folder, signal);
    },
    async release(nonce) {
      await (await servers)?.release(nonce);
    },
    async close() {
      const tidied = (await commands)?.close();
      await (await servers)?.close();
      await groups.close();
      await tidied;
    },
  };
}
