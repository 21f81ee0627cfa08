import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";

export const MAX_MESSAGE_BYTES = 32 * 1024 * 1024;

/** The way to one MCP server. */
export interface Link {
  readonly transport: Transport;
  /** What is known of why it broke, as a sentence or nothing. */
  lastWords(): string;
  /** Whether this error proves that the server did not act on the request. */
  wasNotDelivered(error: unknown): boolean;
  /** Leaves no process and no socket behind. It may be called more than once. */
  end(): Promise<void>;
}
