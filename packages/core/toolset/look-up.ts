import { own } from "../../../schemas/json.ts";
import type { Team, Tool } from "../../../schemas/types.ts";
import { builtinTool, isBuiltin } from "./builtins.ts";
/** `github.get_issue` and `github.*` name tools of an MCP server. */
export function splitMcpName(name: string): { server: string; tool: string } | undefined {
  const dot = name.indexOf(".");
  return dot < 0 ? undefined : { server: name.slice(0, dot), tool: name.slice(dot + 1) };
}

/** Whether a name, as people write it in a team file or a playbook, means this tool. */
export const names = (written: string, tool: Tool): boolean =>
  written === tool.name ||
  (tool.kind === "mcp" && (written === `${tool.server}.${tool.remoteName}` || written === `${tool.server}.*`));

export const findTool = (tools: readonly Tool[], name: string): Tool | undefined =>
  tools.find((tool) => tool.name === name) ??
  (name.endsWith(".*") ? undefined : tools.find((tool) => names(name, tool)));

export function lookUpTool(name: string, team: Team, equipment: readonly Tool[] = []): Tool[] {
  const known = isBuiltin(name) ? builtinTool(name) : own(team.tools, name);
  return known ? [known] : equipment.filter((tool) => names(name, tool));
}
