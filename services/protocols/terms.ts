/** What the operator has decided about other agents that call the teams. */
export interface Terms {
  /** Whether they may answer and approve what a run asks of a person. */
  readonly allowReplies: boolean;
  /** How many seconds an MCP call waits for its run. */
  readonly mcpWait: number;
}

/** MCP clients commonly give a call up after a minute, and would then never learn the run's id. */
export const DEFAULT_TERMS: Terms = { allowReplies: false, mcpWait: 45 };

export const LONGEST_WAIT_SECONDS = 86_400;
