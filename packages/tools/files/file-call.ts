import type { Environment } from "../process/environment.ts";
import type { FileAccess } from "./file-access.ts";
import type { Seen } from "./seen.ts";

/** What a file tool works with, beside its arguments. */
export interface FileCall {
  readonly fileAccess: FileAccess;
  readonly seen: Seen;
  /** Whether the agent has `read_file`. */
  readonly canRead: boolean;
  /** An agent reads the answer. That of a tool step is data, whose form programs rely on. */
  readonly isAgents?: boolean;
  /** Whether a picture can be handed on: only `read_file` does that, and only to an agent. */
  readonly canSee?: boolean;
  readonly env: Environment;
  readonly signal: AbortSignal;
  readonly nonce: string;
  /** Of its `tool.started`. */
  readonly seq?: number | undefined;
}
