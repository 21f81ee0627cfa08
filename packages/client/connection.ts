import { z } from "zod";
import { ApiError } from "../../schemas/api.ts";
import { ArtelError, type ErrorCode, messageOf } from "../../schemas/errors.ts";
import { Means } from "../../schemas/means.ts";
import { pause } from "./pause.ts";
import { randomKey } from "./random-key.ts";

const ANSWER_TIMEOUT_MS = 120_000;
const OVERLOAD_RETRIES = 5;
const LONGEST_RETRY_AFTER_SECONDS = 10;

export interface ClientOptions {
  /** The gateway's address. It may have a path, as behind a proxy, and the token that the gateway made in its fragment. */
  readonly url: string;
  readonly token?: string | undefined;
  /** Asked at each request that has no `token`, since a restart or a sign-in changes it. */
  readonly findToken?: (() => string | undefined) | undefined;
  /** Resolves with whether `findToken` now has a newer token than the refused one. The request is then sent once more. */
  readonly renewToken?: ((refused: string) => Promise<boolean>) | undefined;
  /** Hears that the gateway wants a token, or will not take the one that it got. */
  readonly onRefused?: ((token: string | undefined, error: ArtelError) => void) | undefined;
  /** Aborts the requests, in place of a time limit. */
  readonly signal?: AbortSignal | undefined;
}

export interface RequestOptions {
  readonly body?: unknown;
  /** For a caller that may repeat the request itself. Without one, the request gets a key of its own. */
  readonly key?: string | undefined;
  readonly traceparent?: string | undefined;
  readonly signal?: AbortSignal | undefined;
}

type Method = "GET" | "POST" | "DELETE";

/** Builds a path in which each value stays one segment. */
export const path = (parts: TemplateStringsArray, ...values: string[]): string =>
  String.raw(parts, ...values.map(segment));

export function segment(value: string): string {
  // An address has no way to hold these: they would be resolved, encoded or not.
  if (!/^\.{0,2}$/.test(value)) return encodeURIComponent(value);
  throw new ArtelError("not_found", `Nothing is named ${JSON.stringify(value)}.`, "Check the id.");
}

/** Leaves out what is undefined. */
export function queryOf(fields: Readonly<Record<string, string | number | true | undefined>>): URLSearchParams {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(fields)) if (value !== undefined) query.set(name, String(value));
  return query;
}

/** A later release may name means that this one does not know. */
const AnyError = z.object({ error: ApiError.shape.error.extend({ means: z.array(z.unknown()).default([]) }) });

/** The server's own error, if `value` is one. */
export function errorIn(value: unknown): ArtelError | undefined {
  const error = AnyError.safeParse(value).data?.error;
  if (!error) return undefined;
  const code = error.code === "internal" ? "storage_failed" : (error.code as ErrorCode);
  const means = error.means.flatMap((each) => Means.safeParse(each).data ?? []);
  return new ArtelError(code, error.problem, error.remedy, { means });
}

/** Safari cannot iterate over a stream. */
export async function* chunksOf({ body }: Response): AsyncGenerator<Uint8Array, void> {
  if (!body) return;
  const reader = body.getReader();
  try {
    for (;;) {
      const { done, value } = await reader.read();
      if (done) return;
      yield value;
    }
  } finally {
    reader.cancel().catch(() => {});
  }
}

function retryAfterMs({ headers }: Response): number {
  const seconds = Number(headers.get("retry-after")) || 1;
  return 1000 * Math.min(seconds, LONGEST_RETRY_AFTER_SECONDS);
}

/** Requests to one gateway. Whatever goes wrong comes out as an `ArtelError`. */
export class Connection {
  readonly #options: ClientOptions;
  readonly #base: string;
  readonly #token: string | undefined;

  constructor(options: ClientOptions) {
    const { url, token } = options;
    const address = URL.canParse(url) ? new URL(url) : undefined;
    if (!address || !/^https?:$/.test(address.protocol) || address.username || address.password) {
      const problem = "The server's address is not a plain http:// or https:// URL.";
      const remedy = "Write it like http://127.0.0.1:8080, and give the token apart from it.";
      throw new ArtelError("invalid_request", problem, remedy, { means: [{ setting: "token" }] });
    }
    const bearer = new URLSearchParams(address.hash.slice(1)).get("token") || token?.trim();
    if (bearer && /[^ -~]/.test(bearer)) {
      const problem = "The token holds a character that HTTP cannot carry.";
      throw new ArtelError("unauthorized", problem, "Check it.", { means: [{ setting: "token" }] });
    }
    this.#options = options;
    this.#base = address.origin + address.pathname.replace(/\/+$/, "");
    this.#token = bearer;
  }

  /** Sends a request, and checks its answer against `schema`. */
  async json<Value>(schema: z.ZodType<Value>, method: Method, path: string, options?: RequestOptions): Promise<Value> {
    const response = await this.send(method, path, options);
    const parsed = schema.safeParse(await response.json().catch(() => undefined));
    if (!parsed.success) throw this.stranger(response);
    return parsed.data;
  }

  /** The body of an answer of any length, as it arrives. It has no time limit. */
  async *bytes(path: string, mediaType = "", signal = this.#options.signal): AsyncGenerator<Uint8Array, void> {
    const response = await this.send("GET", path, { signal: signal ?? new AbortController().signal });
    if (!response.headers.get("content-type")?.includes(mediaType)) throw this.stranger(response);
    try {
      yield* chunksOf(response);
    } catch (error) {
      throw this.unreachable(error);
    }
  }

  /** Resolves with a successful answer. All tries carry one key, so the request acts once. */
  async send(method: Method, path: string, options: RequestOptions = {}): Promise<Response> {
    const { findToken, renewToken, onRefused } = this.#options;
    const key = method === "GET" ? undefined : (options.key ?? randomKey());
    let overloads = 0;
    let hasRenewed = false;
    for (;;) {
      const token = this.#token || findToken?.();
      const response = await this.#fetch(method, path, token, { ...options, key });
      if (response.ok) return response;
      const error = errorIn(await response.json().catch(() => undefined)) ?? this.stranger(response);
      if (response.status === 429 && error.code !== "over_budget" && overloads < OVERLOAD_RETRIES) {
        overloads++;
        await pause(retryAfterMs(response));
        continue;
      }
      if (response.status !== 401) throw error;
      const isRenewed: boolean | undefined = !hasRenewed && token !== undefined && (await renewToken?.(token));
      if (!isRenewed) {
        onRefused?.(token, error);
        throw error;
      }
      hasRenewed = true;
    }
  }

  unreachable(error: unknown): ArtelError {
    const { cause } = error as { cause?: { code?: string } };
    return new ArtelError(
      "unavailable",
      `The gateway at ${this.#base} cannot be reached (${cause?.code ?? messageOf(cause ?? error)}).`,
      "Check its address, and that it is running. A run that it has accepted is not lost.",
      { cause: error, means: [{ setting: "server" }] },
    );
  }

  stranger({ status }: Response): ArtelError {
    const problem = `${this.#base} answered with status ${status}, and not as an Artel gateway does.`;
    const remedy = "Check its address, and any proxy in between.";
    return new ArtelError("unavailable", problem, remedy, { means: [{ setting: "server" }] });
  }

  async #fetch(method: Method, path: string, token: string | undefined, options: RequestOptions): Promise<Response> {
    const { key, traceparent } = options;
    const body = options.body === undefined ? undefined : JSON.stringify(options.body);
    const request = {
      method,
      body,
      headers: {
        ...(token && { authorization: `Bearer ${token}` }),
        ...(key && { "idempotency-key": key }),
        ...(traceparent && { traceparent }),
        ...(body && { "content-type": "application/json" }),
      },
      signal: options.signal ?? this.#options.signal ?? AbortSignal.timeout(ANSWER_TIMEOUT_MS),
      cache: "no-store",
      // A redirect would turn a POST into a GET, whose success would pass for the command's.
      redirect: "manual",
    } as const;
    try {
      return await fetch(this.#base + path, request);
    } catch (error) {
      throw this.unreachable(error);
    }
  }
}
