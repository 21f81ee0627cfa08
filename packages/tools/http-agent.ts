import { EnvHttpProxyAgent } from "undici";
import { MAX_MESSAGE_BYTES } from "./mcp/link.ts";
import type { Environment } from "./process/environment.ts";

/** As for curl, a proxy's address needs no scheme. */
const withScheme = (proxy = ""): string => (proxy === "" || proxy.includes("://") ? proxy : `http://${proxy}`);

export function agentFor(env: Environment): EnvHttpProxyAgent {
  const direct = env.no_proxy ?? env.NO_PROXY ?? "";
  return new EnvHttpProxyAgent({
    httpProxy: withScheme(env.http_proxy || env.HTTP_PROXY),
    httpsProxy: withScheme(env.https_proxy || env.HTTPS_PROXY),
    noProxy: direct === "*" ? direct : `localhost,127.0.0.1,[::1],${direct}`,
    // The role's timeout is the only one: a tool may rightly be silent for longer than undici would wait.
    headersTimeout: 0,
    bodyTimeout: 0,
    maxResponseSize: MAX_MESSAGE_BYTES,
  });
}
