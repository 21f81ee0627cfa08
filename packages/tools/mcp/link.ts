import type { Transport } from "@modelcontextprotocol/client";

export const MAX_MESSAGE_BYTES = 32 * 1024 * 1024;

/** The way to one MCP server. */
export interface Link {
  readonly transport: Transport;
  /** Whether to ask for the current revision before trying the older handshake. */
  readonly bearsProbe: boolean;
  /** What must stay out of messages: by each value, its name. */
  readonly secrets: ReadonlyMap<string, string>;
  /** What is known of why it broke, as a sentence or nothing. */
  lastWords(): string;
  /** Whether this error proves that the server did not act on the request. */
  wasNotDelivered(error: unknown): boolean;
  /** Leaves no process and no socket behind. It may be called more than once. */
  end(): Promise<void>;
}
