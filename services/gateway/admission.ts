import type { MiddlewareHandler } from "hono";
import { API_CAPS } from "../../schemas/api.ts";
import { ArtelError } from "../../schemas/errors.ts";
import { badField } from "./failures.ts";

/** How much one gateway takes on at once. Past any of these it answers 429. */
export interface Capacity {
  /** Requests in progress. */
  readonly requests: number;
  /** The size of their bodies together. */
  readonly bodyBytes: number;
  /** Event streams, logs and downloads, each of which stays open for as long as its reader likes. */
  readonly streams: number;
}

export const CAPACITY: Capacity = { requests: 1024, bodyBytes: 8 * API_CAPS.bodyBytes, streams: 2048 };

export const overloaded = (what: string): ArtelError =>
  new ArtelError("overloaded", `The gateway has too many ${what}.`, "Nothing was changed. Try again in a moment.");

const oversized = (): ArtelError =>
  badField("body", `it can have at most ${API_CAPS.bodyBytes} bytes`, "Put large inputs in the team's `files`.", 413);

/** Counts requests until they are answered, and reads their bodies within the caps, whatever length they declare. */
export function admit(capacity: Capacity): MiddlewareHandler {
  const open = { requests: 0, bodyBytes: 0 };
  return async (c, next) => {
    if (Number(c.req.header("content-length")) > API_CAPS.bodyBytes) throw oversized();
    if (open.requests >= capacity.requests) throw overloaded("requests in progress");
    let bytes = 0;
    const count = (chunk: Uint8Array): void => {
      bytes += chunk.length;
      open.bodyBytes += chunk.length;
      if (bytes > API_CAPS.bodyBytes) throw oversized();
      if (open.bodyBytes > capacity.bodyBytes) throw overloaded("uploads in progress");
    };
    open.requests++;
    try {
      if (c.req.method === "POST" || c.req.method === "PUT") c.req.raw = await buffered(c.req.raw, count);
      await next();
    } finally {
      open.requests--;
      open.bodyBytes -= bytes;
    }
  };
}

/** An empty body stands for `{}`, so that `curl -X POST` is enough where no field is required. */
async function buffered(request: Request, count: (chunk: Uint8Array) => void): Promise<Request> {
  const chunks: Uint8Array[] = [];
  try {
    // Cancelling the body would reset the connection, and the client would never see why it was refused.
    for await (const chunk of request.body?.values({ preventCancel: true }) ?? []) {
      count(chunk);
      chunks.push(chunk);
    }
  } catch (error) {
    throw error instanceof ArtelError ? error : badField("body", "it was cut off", "Send the request again.");
  }
  const body = decode(Buffer.concat(chunks));
  const headers = new Headers(request.headers);
  if (!body) headers.set("content-type", "application/json");
  return new Request(request.url, { method: request.method, headers, body: body || "{}" });
}

/** A lenient decoder would put U+FFFD into a brief that can never be changed. */
function decode(bytes: Uint8Array): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw badField("body", "it is not UTF-8", "Encode it as UTF-8.");
  }
}
