import { createRequire } from "node:module";
import type { Agent, Dispatcher, EnvHttpProxyAgent } from "undici";
import { ArtelError } from "../../../schemas/errors.ts";
import type { Environment } from "../providers.ts";

/** The role's `timeout` and `stall` are the limits on a call. Only an address that never answers is given up sooner. */
const OPTIONS = { headersTimeout: 0, bodyTimeout: 0, connectTimeout: 30_000, autoSelectFamily: true };

/** undici's entry point also loads fetch, WebSocket, caches and mocks. Its version is pinned, so these paths hold. */
const load = <Module>(name: string): Module => createRequire(import.meta.url)(`undici/lib/dispatcher/${name}.js`);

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
    const [httpProxy, httpsProxy] = [proxyIn(this.#env, "HTTP_PROXY"), proxyIn(this.#env, "HTTPS_PROXY")];
    this.hasProxy = httpProxy !== "" || httpsProxy !== "";
    if (!this.hasProxy) return new (load<typeof Agent>("agent"))(OPTIONS);
    const noProxy = this.#env.no_proxy || this.#env.NO_PROXY || "";
    return new (load<typeof EnvHttpProxyAgent>("env-http-proxy-agent"))({ ...OPTIONS, httpProxy, httpsProxy, noProxy });
  }

  async close(): Promise<void> {
    const dispatcher = this.#dispatcher;
    this.#dispatcher = undefined;
    await dispatcher?.destroy();
  }
}
