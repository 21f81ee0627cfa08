import { createRequire } from "node:module";
import type { Agent, Dispatcher } from "undici";
import { ArtelError } from "../../../schemas/errors.ts";
import type { Environment } from "../providers.ts";

/** The role's `timeout` and `stall` are the limits on a call. Only an address that never answers is given up sooner. */
const OPTIONS = { headersTimeout: 0, bodyTimeout: 0, connectTimeout: 30_000, autoSelectFamily: true };

const require = createRequire(import.meta.url);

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
  #dispatcher: Dispatcher | undefined;
  hasProxy = false;

  constructor(env: Environment) {
    this.#env = env;
  }

  get dispatcher(): Dispatcher {
    this.#dispatcher ??= this.#open();
    return this.#dispatcher;
  }

  #open(): Dispatcher {
    const httpProxy = proxyIn(this.#env, "HTTP_PROXY");
    const httpsProxy = proxyIn(this.#env, "HTTPS_PROXY");
    this.hasProxy = httpProxy !== "" || httpsProxy !== "";
    // undici's entry point also loads fetch, WebSocket, caches and mocks. Its version is pinned, so this path holds.
    if (!this.hasProxy) return new (require("undici/lib/dispatcher/agent.js") as typeof Agent)(OPTIONS);
    const { EnvHttpProxyAgent } = require("undici") as typeof import("undici");
    const noProxy = this.#env.no_proxy || this.#env.NO_PROXY || "";
    return new EnvHttpProxyAgent({ ...OPTIONS, httpProxy, httpsProxy, noProxy });
  }

  async close(): Promise<void> {
    const dispatcher = this.#dispatcher;
    this.#dispatcher = undefined;
    await dispatcher?.destroy();
  }
}
