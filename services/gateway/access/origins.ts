import type { MiddlewareHandler } from "hono";
import { cors } from "hono/cors";

const PREFLIGHT_SECONDS = 600;

/** Lets pages from these origins read the answers. They still need a token, and no cookie is ever one. */
export function allowOrigins(origins: readonly string[]): MiddlewareHandler {
  const allow = cors({
    origin: [...origins],
    allowMethods: ["GET", "HEAD", "POST", "DELETE"],
    exposeHeaders: ["Location", "Retry-After", "WWW-Authenticate"],
    maxAge: PREFLIGHT_SECONDS,
  });
  return (c, next) => (origins.includes(c.req.header("origin") ?? "") ? allow(c, next) : next());
}
