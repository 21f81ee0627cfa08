import { setTimeout as sleep } from "node:timers/promises";
import {
  type FetchLike,
  InsufficientScopeError,
  SdkHttpError,
  SSEClientTransport,
  StreamableHTTPClientTransport,
} from "@modelcontextprotocol/client";
import { type Dispatcher, fetch, type RequestInit } from "undici";
import { agentFor } from "../http-agent.ts";
import type { Environment } from "../process/environment.ts";
import { codeOf } from "../refusal.ts";
import type { Link } from "./link.ts";
import { loginFor, storedLogin } from "./login.ts";
import type { Settings } from "./settings.ts";

const FAREWELL_TIMEOUT_MS = 1000;
const NEVER_CONNECTED = ["ECONNREFUSED", "ENOTFOUND", "EAI_AGAIN", "UND_ERR_CONNECT_TIMEOUT"];

export const fetchThrough = (dispatcher: Dispatcher): FetchLike =>
  ((address, init) => fetch(address, { ...(init as RequestInit), dispatcher })) as FetchLike;

export function httpLink({ url = "", isSse, headers, secrets }: Settings, env: Environment): Link {
  const dispatcher = agentFor(env);
  const fetch = fetchThrough(dispatcher);
  const login = headers.authorization === undefined && {
    authProvider: storedLogin(loginFor(url, env), fetch, secrets),
  };
  const options = { fetch, requestInit: { headers }, ...login };
  const streamable = isSse ? undefined : new StreamableHTTPClientTransport(new URL(url), options);
  const transport = streamable ?? new SSEClientTransport(new URL(url), options);
  const end = async (): Promise<void> => {
    await Promise.race([
      streamable?.terminateSession().catch(() => {}),
      sleep(FAREWELL_TIMEOUT_MS, null, { ref: false }),
    ]);
    await transport.close();
    await dispatcher.destroy();
  };
  let ending: Promise<void> | undefined;
  return {
    transport,
    secrets,
    bearsProbe: !isSse,
    lastWords: () => "",
    wasNotDelivered: (error) =>
      error instanceof SdkHttpError
        ? [400, 401, 403, 404, 405, 413, 429].includes(error.status)
        : error instanceof InsufficientScopeError ||
          (error instanceof Error && NEVER_CONNECTED.includes(codeOf(error.cause) ?? "")),
    end: () => (ending ??= end()),
  };
}
