import { setTimeout as sleep } from "node:timers/promises";
import {
  type FetchLike,
  InsufficientScopeError,
  SdkHttpError,
  StreamableHTTPClientTransport,
} from "@modelcontextprotocol/client";
import { fetch, type RequestInit } from "undici";
import type { McpServer } from "../../../schemas/types.ts";
import { agentFor } from "../http-agent.ts";
import type { Environment } from "../process/environment.ts";
import { codeOf } from "../refusal.ts";
import type { Link } from "./link.ts";

const FAREWELL_TIMEOUT_MS = 1000;
const NEVER_CONNECTED = ["ECONNREFUSED", "ENOTFOUND", "EAI_AGAIN", "UND_ERR_CONNECT_TIMEOUT"];

export function httpLink({ url = "", tokenEnv }: McpServer, env: Environment): Link {
  const token = tokenEnv && env[tokenEnv]?.trim();
  if (tokenEnv && !token) throw new Error(`Its token is missing: set the variable ${tokenEnv}.`);
  const dispatcher = agentFor(env);
  const transport = new StreamableHTTPClientTransport(new URL(url), {
    fetch: ((address, init) => fetch(address, { ...(init as RequestInit), dispatcher })) as FetchLike,
    requestInit: { headers: token ? { authorization: `Bearer ${token}` } : {} },
  });
  const end = async (): Promise<void> => {
    await Promise.race([
      transport.terminateSession().catch(() => {}),
      sleep(FAREWELL_TIMEOUT_MS, null, { ref: false }),
    ]);
    await transport.close();
    await dispatcher.destroy();
  };
  let ending: Promise<void> | undefined;
  return {
    transport,
    bearsProbe: true,
    lastWords: () => "",
    wasNotDelivered: (error) =>
      error instanceof SdkHttpError
        ? [400, 401, 403, 404, 405, 413, 429].includes(error.status)
        : error instanceof InsufficientScopeError ||
          (error instanceof Error && NEVER_CONNECTED.includes(codeOf(error.cause) ?? "")),
    end: () => (ending ??= end()),
  };
}
