import type { Team } from "../../schemas/team.ts";
import type { Tool } from "../../schemas/tool.ts";
import type { EquipmentRequest, ToolInvocation, ToolOutcome } from "../core/index.ts";
import { type FunctionTool, runFunction } from "./function-tool.ts";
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
  /** The MCP tools that the request names. Rejects with a message that names the server or tool at fault. */
  mcpTools(request: EquipmentRequest, signal: AbortSignal): Promise<Tool[]>;
  /** Stops the MCP servers of one run. */
  release(nonce: string): Promise<void>;
  close(): Promise<void>;
}

export function createTools(options: ToolsOptions): ToolRunner {
  const groups = new Groups();
  return {
    async run(invocation, folder, signal) {
      const { tool, team } = invocation;
      if (tool.kind === "function") {
        const found = options.functions?.(team, tool.name);
        if (found) return runFunction(found, invocation, signal);
        return { status: "broken", output: `This process does not have the function tool "${tool.name}".` };
      }
      if (tool.kind !== "builtin" || tool.name === "bash")
        return new (await import("./process/commands.ts")).Commands(options, groups).run(invocation, folder, signal);
      return (await import("./files/index.ts")).runFileTool(options, invocation, folder, signal);
    },
    mcpTools: async () => [],
    release: async () => {},
    close: () => groups.close(),
  };
}
