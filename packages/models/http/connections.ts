import type { Dispatcher } from "undici";
import { ArtelError } from "../../../schemas/errors.ts";
import type { Environment } from "../providers.ts";

/** The role's `timeout` and `stall` are the limits on a call. Only an address that never answers is given up sooner. */
const OPTIONS = { headersTimeout: 0, bodyTimeout: 0, connectTimeout: 30_000, autoSelectFamily: true, allowH2: false };

function proxyIn(env: Environment, variable: string): string {
  const value = (env[variable.toLowerCase()] || env[variable])?.trim();
  if (!value) return "";
  const url = value.includes("://") ? value : `http://${value}`;
  if (URL.canParse(url)) return url;
  throw new ArtelError("invalid_request", `${variable} is not an address.`, "Write it like http://proxy.example:3128.");
}

/** The connections of one process to its model services, kept alive between calls. */
export class Connections {
  readonly #env: Environment;
  #dispatcher: Promise<Dispatcher> | undefined;
  hasProxy = false;

  constructor(env: Environment) {
    this.#env = env;
  }

  dispatcher(): Promise<Dispatcher> {
    this.#dispatcher ??= this.#open();
    return this.#dispatcher;
  }

  async #open(): Promise<Dispatcher> {
    const httpProxy = proxyIn(this.#env, "HTTP_PROXY");
    const httpsProxy = proxyIn(this.#env, "HTTPS_PROXY");
    this.hasProxy = httpProxy !== "" || httpsProxy !== "";
    // undici's entry point also loads fetch, WebSocket, caches and mocks. Its version is pinned, so this path holds.
    if (!this.hasProxy) return new (await import("undici/lib/dispatcher/agent.js")).default(OPTIONS);
    const { EnvHttpProxyAgent } = await import("undici");
    const noProxy = this.#env.no_proxy || this.#env.NO_PROXY || "";
    return new EnvHttpProxyAgent({ ...OPTIONS, httpProxy, httpsProxy, noProxy });
  }

  async close(): Promise<void> {
    // A call has reported the failure to open.
    const opening = this.#dispatcher?.catch(() => undefined);
    this.#dispatcher = undefined;
    await (await opening)?.destroy();
  }
}
