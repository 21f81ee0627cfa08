import { once, setMaxListeners } from "node:events";
import { SdkError } from "@modelcontextprotocol/server";
import { StdioServerTransport, serveStdio } from "@modelcontextprotocol/server/stdio";
import type { ServedTeams } from "../served-teams.ts";
import { createMcpServer } from "./server.ts";

/** Tells when it closes, as it does at the end of its input or when nobody reads its output. */
class Pipes extends StdioServerTransport {
  readonly closing: AbortController = new AbortController();

  override close(): Promise<void> {
    this.closing.abort();
    return super.close();
  }
}

/** Resolves once the client has left, or `stop` has aborted. */
export async function serveMcpOverStdio(
  served: ServedTeams,
  { seconds, stop, onError }: { seconds: number; stop: AbortSignal; onError(error: Error): void },
): Promise<void> {
  const transport = new Pipes();
  const stopping = transport.closing.signal;
  // Every call in flight listens.
  setMaxListeners(0, stopping);
  // The SDK aborts with an error of its own when the connection ends, and with the client's reason when that cancels.
  const cancelsRun = (reason: unknown): boolean => !(reason instanceof SdkError);
  const server = serveStdio(() => createMcpServer(served, { seconds, stopping, cancelsRun }), {
    transport,
    onerror: onError,
  });
  if (!stop.aborted) await Promise.race([once(stop, "abort"), once(stopping, "abort")]);
  await server.close();
}
