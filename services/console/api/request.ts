import { Store } from "../store.ts";

const TOKEN_KEY = "artel.token";

/** `status` is 0 when the gateway could not be reached. */
export class RequestError extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }

  get mayPass(): boolean {
    return this.status === 0 || this.status === 408 || this.status === 429 || this.status >= 500;
  }
}

/** `wanted`: the gateway asks for a token. `refused`: it did not accept the one that it got. */
export const access = new Store<"open" | "wanted" | "refused">("open");

export const hasToken = (): boolean => sessionStorage.getItem(TOKEN_KEY) !== null;

/** The token stays with this tab. As a cookie, the browser would send it for other sites' pages too. */
export function signIn(token: string): void {
  sessionStorage.setItem(TOKEN_KEY, token);
  access.set("open");
}

export function signOut(reason: "wanted" | "refused"): void {
  sessionStorage.removeItem(TOKEN_KEY);
  access.set(reason);
}

async function errorOf(response: Response): Promise<RequestError> {
  const body: { error?: { message?: unknown } } | null = await response.json().catch(() => null);
  const message = body?.error?.message;
  return new RequestError(
    response.status,
    typeof message === "string" ? message : `The gateway answered with status ${response.status}.`,
  );
}

export async function request(path: string, init: RequestInit = {}): Promise<Response> {
  const token = sessionStorage.getItem(TOKEN_KEY);
  const headers = new Headers(init.headers);
  if (token !== null) headers.set("authorization", `Bearer ${token}`);
  const response = await fetch(`v1/${path}`, { ...init, headers, cache: "no-store" }).catch(() => {
    throw new RequestError(0, "The gateway cannot be reached. Check that it is running.");
  });
  if (response.ok) return response;
  if (response.status === 401 && token === sessionStorage.getItem(TOKEN_KEY)) {
    signOut(token === null ? "wanted" : "refused");
  }
  throw await errorOf(response);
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

export const runPath = (run: string, ...rest: string[]): string =>
  ["runs", run, ...rest].map(encodeURIComponent).join("/");
