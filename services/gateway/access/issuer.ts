import { setTimeout as sleep } from "node:timers/promises";
import { createLocalJWKSet, errors, type JSONWebKeySet, type JWTVerifyGetKey } from "jose";
import { fetch, type RequestInit } from "undici";
import { z } from "zod";
import { Connections } from "../../../packages/models/http/connections.ts";
import type { Environment } from "../../../packages/models/providers.ts";
import { ArtelError } from "../../../schemas/errors.ts";
import { isSafeAddress } from "./local.ts";

const TIMEOUT_MS = 5000;
/** So long can a key that the issuer has withdrawn go on working. */
const REFRESH_MS = 5 * 60_000;
/** Tokens with made-up keys cause no more requests to the issuer than this allows. */
const PAUSE_MS = 1000;

const Address = z.string().refine(isSafeAddress, "it is not an https address");
const Discovery = z.object({ issuer: z.string(), jwks_uri: Address, token_endpoint: z.url().optional() });

interface Answer {
  readonly status: number;
  readonly text: string;
}

/**
 * An OpenID provider's keys, as they last were. jose's own remote set forgets them when it cannot renew them, which
 * would lock everyone out while the provider is away.
 */
export class Issuer {
  /** Rises whenever the keys change. */
  version = 0;
  /** Whether the last try to read the keys failed. */
  isAway = false;
  /** Where a browser trades its code for a token. */
  tokenEndpoint: string | undefined;
  readonly #url: string;
  readonly #connections: Connections;
  readonly #onProblem: (error: unknown) => void;
  readonly #closing: AbortController = new AbortController();
  readonly #timer: NodeJS.Timeout;
  #keys: JWTVerifyGetKey = createLocalJWKSet({ keys: [] });
  #published = "";
  #nextTryMs = 0;
  #refreshing: Promise<void> | undefined;

  constructor(url: string, env: Environment, onProblem: (error: unknown) => void) {
    this.#connections = new Connections(env);
    this.#url = url;
    this.#onProblem = onProblem;
    this.#timer = setInterval(() => this.refresh(), REFRESH_MS).unref();
    void this.refresh();
  }

  readonly keyFor: JWTVerifyGetKey = async (header, token) => {
    try {
      return await this.#keys(header, token);
    } catch (error) {
      if (!(error instanceof errors.JWKSNoMatchingKey)) throw error;
      await this.refresh();
      return this.#keys(header, token);
    }
  };

  /** Never rejects. */
  refresh(): Promise<void> {
    this.#refreshing ??= this.#load()
      .catch((error) => {
        this.isAway = true;
        if (!this.#closing.signal.aborted) this.#onProblem(error);
      })
      .finally(() => {
        this.#nextTryMs = performance.now() + PAUSE_MS;
        this.#refreshing = undefined;
      });
    return this.#refreshing;
  }

  /** Posts to the token endpoint. The answer is the provider's own, a refusal too. */
  async trade(form: URLSearchParams): Promise<Answer> {
    if (this.tokenEndpoint === undefined) await this.refresh();
    try {
      return await this.#ask(Address.parse(this.tokenEndpoint), { method: "POST", body: form });
    } catch (error) {
      this.#onProblem(error);
      throw new ArtelError("unavailable", `${this.#url} cannot be reached.`, "The gateway's log has the cause.");
    }
  }

  close(): void {
    clearInterval(this.#timer);
    this.#closing.abort();
    void this.#connections.close();
  }

  async #load(): Promise<void> {
    await sleep(Math.max(0, this.#nextTryMs - performance.now()), undefined, { signal: this.#closing.signal });
    const found = Discovery.parse(await this.#get(`${this.#url.replace(/\/$/, "")}/.well-known/openid-configuration`));
    if (found.issuer !== this.#url) throw new Error(`It calls itself ${found.issuer}. Write that as oidc.issuer.`);
    this.tokenEndpoint = found.token_endpoint;
    const keys = await this.#get(found.jwks_uri);
    const published = JSON.stringify(keys);
    if (published !== this.#published) {
      // jose checks the shape.
      this.#keys = createLocalJWKSet(keys as JSONWebKeySet);
      this.#published = published;
      this.version++;
    }
    this.isAway = false;
  }

  async #get(url: string): Promise<unknown> {
    const { status, text } = await this.#ask(url);
    if (status !== 200) throw new Error(`${url} answered with status ${status}.`);
    return JSON.parse(text);
  }

  async #ask(url: string, init: RequestInit = {}): Promise<Answer> {
    const dispatcher = await this.#connections.dispatcher();
    const response = await fetch(url, {
      ...init,
      dispatcher,
      redirect: "error",
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    return { status: response.status, text: await response.text() };
  }
}
