import { createMcpHandler } from "@modelcontextprotocol/server";
import { API_CAPS } from "../../../schemas/api.ts";
import type { Exchange } from "../exchange.ts";
import type { ServedTeams } from "../served-teams.ts";
import { createMcpServer } from "./server.ts";

/** Keeps nothing between requests, so any gateway can take any of them. */
export function answerMcp(
  served: ServedTeams,
  { request, left, stopping }: Exchange,
  seconds: number,
): Promise<Response> {
  const handler = createMcpHandler(
    // Since 2026-07-28 a client cancels by hanging up. So does a broken network, and an id is there to survive that.
    ({ era }) =>
      createMcpServer(served, { seconds, stopping, cancelsRun: (_, isNamed) => era === "modern" && !isNamed }),
    // A stream sends its headers at once and then keep-alives, so proxies let a long call be.
    { responseMode: "sse", maxRequestBodySize: API_CAPS.bodyBytes },
  );
  left.addEventListener("abort", () => void handler.close());
  return handler.fetch(request);
}
