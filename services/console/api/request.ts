import { forBrowser } from "../model/remedies.ts";
import { currentToken, renewToken, signOut } from "./sign-in.ts";

/** `status` is 0 when the gateway could not be reached. */
export class RequestError extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(forBrowser(message));
    this.status = status;
  }

  get mayPass(): boolean {
    return this.status === 0 || this.status === 408 || this.status === 429 || this.status >= 500;
  }
}

export const hasStatus = (error: unknown, status: number): boolean =>
  error instanceof RequestError && error.status === status;

export const mayPass = (error: unknown): boolean => error instanceof RequestError && error.mayPass;

async function errorOf(response: Response): Promise<RequestError> {
  const body: { error?: { message?: unknown } } | null = await response.json().catch(() => null);
  const message = body?.error?.message;
  return new RequestError(
    response.status,
    typeof message === "string" ? message : `The gateway answered with status ${response.status}.`,
  );
}

export async function request(path: string, init: RequestInit = {}, mayRenew = true): Promise<Response> {
  const token = currentToken();
  const headers = new Headers(init.headers);
  if (token !== null) headers.set("authorization", `Bearer ${token}`);
  const response = await fetch(`v1/${path}`, { ...init, headers, cache: "no-store" }).catch(() => {
    throw new RequestError(0, "The gateway cannot be reached. Check that it is running.");
  });
  if (response.ok) return response;
  const error = await errorOf(response);
  if (response.status !== 401) throw error;
  if (token !== null && mayRenew && (await renewToken(token))) return request(path, init, false);
  if (token === currentToken()) {
    if (token === null) signOut("wanted");
    else signOut("refused", error.message);
  }
  throw error;
}

export const getJson = async <Body>(path: string, signal: AbortSignal): Promise<Body> =>
  (await request(path, { signal })).json();

/** With a `key`, the gateway acts once however often the request is sent. */
export const send = (method: "POST" | "DELETE", path: string, body?: object, key?: string): Promise<Response> =>
  request(path, {
    method,
    headers: { ...(body && { "content-type": "application/json" }), ...(key && { "idempotency-key": key }) },
    ...(body && { body: JSON.stringify(body) }),
  });

/** What is gone already counts as removed: the answer to an earlier try may have been lost. */
export const remove = (path: string): Promise<unknown> =>
  send("DELETE", path).catch((error: unknown) => {
    if (!hasStatus(error, 404)) throw error;
  });

export const runPath = (run: string, ...rest: string[]): string =>
  ["runs", run, ...rest].map(encodeURIComponent).join("/");

/** Leaves out what is empty. */
export const queryOf = (fields: Record<string, string | undefined>): URLSearchParams =>
  new URLSearchParams(Object.entries(fields).filter((pair): pair is [string, string] => !!pair[1]));
