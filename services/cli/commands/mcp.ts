import { type Command, notBlank } from "../action.ts";
import type { McpOptions } from "../mcp.ts";
import { withTerms } from "../terms-options.ts";

export function registerMcp(program: Command): void {
  const command = program
    .command("mcp")
    .description("serve teams as MCP tools, over standard input and output")
    .option("--teams <dir>", "the folder of team files; with --server, the server's teams are used", notBlank)
    .option("--workspace <dir>", "the folder that agents work in (default: this one)", notBlank);
  withTerms(command).does(async (options: McpOptions) => (await import("../mcp.ts")).serveMcp(options));
}
