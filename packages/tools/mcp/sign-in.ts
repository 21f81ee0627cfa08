import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import {
  auth,
  extractWWWAuthenticateParams,
  type FetchLike,
  type OAuthClientProvider,
  type OAuthDiscoveryState,
  type StoredOAuthClientInformation,
  type StoredOAuthTokens,
} from "@modelcontextprotocol/client";
import { agentFor } from "../http-agent.ts";
import type { Environment } from "../process/environment.ts";
import { fetchThrough } from "./http.ts";
import { type Login, loginFor } from "./login.ts";
import type { Settings } from "./settings.ts";

const REQUEST_TIMEOUT_MS = 30_000;
const CALLBACK = "/callback";

/** What the library learns in the course of one sign-in. */
class Attempt implements OAuthClientProvider {
  readonly redirectUrl: string;
  readonly sdkLogger = {};
  readonly #state = randomUUID();
  readonly #show: (url: string) => void;
  #client: StoredOAuthClientInformation | undefined;
  #discovery: OAuthDiscoveryState | undefined;
  #resource: string | undefined;
  #verifier = "";
  login: Login | undefined;

  constructor(redirectUrl: string, clientId: string | undefined, show: (url: string) => void) {
    this.redirectUrl = redirectUrl;
    this.#client = clientId === undefined ? undefined : { client_id: clientId };
    this.#show = show;
  }

  get clientMetadata(): OAuthClientProvider["clientMetadata"] {
    return {
      client_name: "Artel",
      redirect_uris: [this.redirectUrl],
      grant_types: ["authorization_code", "refresh_token"],
      response_types: ["code"],
      token_endpoint_auth_method: "none",
    };
  }

  state(): string {
    return this.#state;
  }

  clientInformation(): StoredOAuthClientInformation | undefined {
    return this.#client;
  }

  saveClientInformation(client: StoredOAuthClientInformation): void {
    this.#client = client;
  }

  discoveryState(): OAuthDiscoveryState | undefined {
    return this.#discovery;
  }

  saveDiscoveryState(discovery: OAuthDiscoveryState): void {
    this.#discovery = discovery;
  }

  saveResourceUrl(resource: string): void {
    this.#resource = resource;
  }

  codeVerifier(): string {
    return this.#verifier;
  }

  saveCodeVerifier(verifier: string): void {
    this.#verifier = verifier;
  }

  tokens(): undefined {}

  saveTokens({ access_token: accessToken, refresh_token: refreshToken }: StoredOAuthTokens): void {
    if (!this.#discovery || !this.#client) return;
    const { authorizationServerUrl: issuer, authorizationServerMetadata: metadata } = this.#discovery;
    this.login = { issuer, metadata, resource: this.#resource, client: this.#client, accessToken, refreshToken };
  }

  redirectToAuthorization(url: URL): void {
    if (!/^https?:$/.test(url.protocol)) throw new Error("Its page for signing in is no web address.");
    this.#show(url.href);
  }
}

/** The query with which the browser comes back. Any page can call this port, so only the attempt's `state` counts. */
const replyAt = (listener: Server, state: string): Promise<URLSearchParams> =>
  new Promise((resolve) => {
    listener.on("request", ({ url = "" }, response) => {
      const query = new URLSearchParams(url.startsWith(`${CALLBACK}?`) ? url.slice(CALLBACK.length) : "");
      const isOurs = query.get("state") === state;
      response.writeHead(isOurs ? 200 : 400, { "content-type": "text/plain; charset=utf-8" });
      if (isOurs) response.end("You can close this page, and go back to the terminal.\n", () => resolve(query));
      else response.end("This is not the sign-in that Artel waits for.\n");
    });
  });

/** A server says in its refusal where its metadata is, and which scope it wants. */
async function challengeOf(url: string, isSse: boolean | undefined, fetch: FetchLike) {
  const headers = { "content-type": "application/json", accept: "application/json, text/event-stream" };
  const ping = { method: "POST", body: JSON.stringify({ jsonrpc: "2.0", id: 0, method: "ping" }) };
  const response = await fetch(url, { headers, ...(!isSse && ping) });
  await response.body?.cancel();
  const { resourceMetadataUrl, scope } = extractWWWAuthenticateParams(response);
  return { ...(resourceMetadataUrl && { resourceMetadataUrl }), ...(scope && { scope }) };
}

/** Signs in by OAuth, and stores the tokens. `show` gets the address that the person must open. An earlier login stands until then. */
export async function signIn(
  { url = "", isSse, oauth }: Settings,
  env: Environment,
  show: (url: string) => void,
  signal: AbortSignal,
): Promise<void> {
  const dispatcher = agentFor(env);
  const listener = createServer();
  const stopped = once(signal, "abort").then(() => Promise.reject(signal.reason));
  const fetchFn: FetchLike = (address, init) =>
    fetchThrough(dispatcher)(address, { ...init, signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS) });
  const steps = async (): Promise<void> => {
    await once(listener.listen(oauth?.callbackPort ?? 0, "127.0.0.1"), "listening");
    // A client that was registered beforehand has the address that other agents use.
    const host = oauth?.callbackPort ? "localhost" : "127.0.0.1";
    const { port } = listener.address() as AddressInfo;
    const attempt = new Attempt(`http://${host}:${port}${CALLBACK}`, oauth?.clientId, show);
    const replied = replyAt(listener, attempt.state());
    const options = { serverUrl: url, fetchFn, ...(await challengeOf(url, isSse, fetchFn)) };
    await auth(attempt, options);
    const reply = await replied;
    const authorizationCode = reply.get("code");
    if (!authorizationCode)
      throw new Error(`It was refused: ${reply.get("error_description") ?? reply.get("error") ?? "no code came back"}`);
    const iss = reply.get("iss");
    await auth(attempt, { ...options, authorizationCode, ...(iss !== null && { iss }) });
    if (!attempt.login) throw new Error("It gave no token.");
    await loginFor(url, env).write(attempt.login);
  };
  try {
    await Promise.race([steps(), stopped]);
  } finally {
    listener.close().closeAllConnections();
    await dispatcher.destroy();
  }
}
