import { setTimeout as sleep } from "node:timers/promises";
import type { z } from "zod";
import { ApiError } from "../../schemas/api.ts";
import { ArtelError, type ErrorCode, messageOf } from "../../schemas/errors.ts";

const ANSWER_TIMEOUT_MS = 120_000;
const OVERLOAD_RETRIES = 5;
const LONGEST_RETRY_AFTER_SECONDS = 10;

export interface RemoteOptions {
  /** The gateway's address. It may have a path, as behind a proxy, and the token that the gateway made in its fragment. */
  readonly url: string;
  readonly token?: string | undefined;
  /** The token that the gateway has made for itself. It is asked for at each request, since a restart changes it. */
  readonly findToken?: (() => string | undefined) | undefined;
}

type Method = "GET" | "POST" | "PUT" | "DELETE";

/** Builds a path in which each value stays one segment. */
export const path = (parts: TemplateStringsArray, ...values: string[]): string =>
  String.raw(parts, ...values.map(segment));

function segment(value: string): string {
  // An address has no way to hold these: they would be resolved, encoded or not.
  if (!/^\.{0,2}$/.test(value)) return encodeURIComponent(value);
  throw new ArtelError("not_found", `Nothing is named ${JSON.stringify(value)}.`, "Check the id.");
}

/** The server's own error, if `value` is one. */
export function errorIn(value: unknown): ArtelError | undefined {
  const { error } = ApiError.safeParse(value).data ?? {};
  const code = error?.code === "internal" ? "storage_failed" : (error?.code as ErrorCode);
  return error && new ArtelError(code, error.problem, error.remedy);
}

/** Requests to one gateway. Whatever goes wrong comes out as an `ArtelError`. */
export class Connection {
  readonly #base: string;
  readonly #token: () => string | undefined;

  constructor({ url, token, findToken }: RemoteOptions) {
    const address = URL.canParse(url) ? new URL(url) : undefined;
    if (!address || !/^https?:$/.test(address.protocol) || address.username || address.password) {
      const remedy = "Write it like http://127.0.0.1:8080, and put the token in ARTEL_TOKEN.";
      throw new ArtelError("invalid_request", "The server's address is not a plain http:// or https:// URL.", remedy);
    }
    const bearer = new URLSearchParams(address.hash.slice(1)).get("token") || token?.trim();
    if (bearer && /[^ -~]/.test(bearer))
      throw new ArtelError("unauthorized", "The token holds a character that HTTP cannot carry.", "Check ARTEL_TOKEN.");
    this.#base = address.origin + address.pathname.replace(/\/+$/, "");
    this.#token = () => bearer || findToken?.();
  }

  /** Sends a request, and checks its answer against `schema`. */
  async json<Value>(
    schema: z.ZodType<Value>,
    method: Method,
    path: string,
    body?: unknown,
    headers = {},
  ): Promise<Value> {
    const response = await this.send(method, path, { body, headers });
    const parsed = schema.safeParse(await response.json().catch(() => undefined));
    if (!parsed.success) throw this.stranger(response);
    return parsed.data;
  }

  /** The body of an answer of any length, as it arrives. */
  async *bytes(path: string, mediaType: string, signal: AbortSignal): AsyncGenerator<Uint8Array, void> {
    const response = await this.send("GET", path, { signal });
    if (!response.headers.get("content-type")?.includes(mediaType)) throw this.stranger(response);
    try {
      yield* response.body ?? [];
    } catch (error) {
      throw this.unreachable(error);
    }
  }

  /** Resolves with a successful answer. With a `signal`, the caller keeps the time. */
  async send(
    method: Method,
    path: string,
    options: { body?: unknown; headers?: object; signal?: AbortSignal } = {},
  ): Promise<Response> {
    const body = options.body === undefined ? undefined : JSON.stringify(options.body);
    const token = this.#token();
    const headers = {
      ...(token && { authorization: `Bearer ${token}` }),
      ...options.headers,
      ...(body && { "content-type": "application/json" }),
    };
    for (let retries = 0; ; retries++) {
      const signal = options.signal ?? AbortSignal.timeout(ANSWER_TIMEOUT_MS);
      // A redirect would turn a POST into a GET, whose success would pass for the command's.
      const response = await fetch(this.#base + path, { method, headers, body, signal, redirect: "manual" }).catch(
        (error) => Promise.reject(this.unreachable(error)),
      );
      if (response.ok) return response;
      const error = errorIn(await response.json().catch(() => undefined)) ?? this.stranger(response);
      // Only after a 429 is it certain that the request had no effect.
      if (response.status !== 429 || retries === OVERLOAD_RETRIES) throw error;
      await sleep(1000 * Math.min(Number(response.headers.get("retry-after")) || 1, LONGEST_RETRY_AFTER_SECONDS));
    }
  }

  unreachable(error: unknown): ArtelError {
    const { cause } = error as { cause?: NodeJS.ErrnoException };
    return new ArtelError(
      "unavailable",
      `The gateway at ${this.#base} could not be reached (${cause?.code ?? messageOf(cause ?? error)}).`,
      "Check --server, and that the gateway is running. A run that it has accepted is not lost.",
      { cause: error },
    );
  }

  stranger({ status }: Response): ArtelError {
    const problem = `${this.#base} answered with status ${status}, and not as an Artel gateway does.`;
    return new ArtelError("unavailable", problem, "Check --server, and any proxy in between.");
  }
}
