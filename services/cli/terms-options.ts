import { DEFAULT_TERMS, LONGEST_WAIT_SECONDS } from "../protocols/terms.ts";
import { type Command, wholeNumber } from "./action.ts";

/** The options of a command that serves teams to other agents. They are its `Terms`. */
export const withTerms = (command: Command): Command =>
  command
    .option("--allow-replies", "let a calling agent answer and approve what a run asks of a person", false)
    .option(
      "--mcp-wait <seconds>",
      "how long an MCP call waits before it returns the run's id",
      wholeNumber(0, LONGEST_WAIT_SECONDS),
      DEFAULT_TERMS.mcpWait,
    );
