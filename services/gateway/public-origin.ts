import type { Context } from "hono";

/** As the caller reached it. The gateway speaks plain HTTP, so only a proxy in front of it knows of TLS. */
export function publicOrigin(c: Context): string {
  const scheme = c.req.header("x-forwarded-proto")?.startsWith("https") ? "https" : "http";
  return `${scheme}://${new URL(c.req.url).host}`;
}
