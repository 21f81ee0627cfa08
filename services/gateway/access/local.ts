import type { MiddlewareHandler } from "hono";
import { Refusal } from "../failures.ts";

const LOOPBACK = /^(localhost|127(\.\d{1,3}){3}|::1|\[::1\])$/i;

export const isLoopback = (host: string): boolean => LOOPBACK.test(host);

/** Whether nobody on the way can change what this address answers. */
export function isSafeAddress(address: string): boolean {
  const url = URL.canParse(address) ? new URL(address) : undefined;
  return url?.protocol === "https:" || (url?.protocol === "http:" && isLoopback(url.hostname));
}

/**
 * Without a token, any page in the user's browser could reach the gateway: by posting across origins, which `Origin`
 * gives away, or by pointing its own name at 127.0.0.1, which `Host` does.
 */
export const requireLocalCaller: MiddlewareHandler = async (c, next) => {
  const host = c.req.header("host") ?? "";
  const origin = c.req.header("origin");
  if (!isLoopback(host.replace(/:\d+$/, ""))) throw foreign("Host");
  if (origin !== undefined && origin.toLowerCase() !== `http://${host.toLowerCase()}`) throw foreign("Origin");
  await next();
};

const foreign = (header: string): Refusal =>
  new Refusal(
    403,
    "unauthorized",
    `This gateway has no token, so it refuses a foreign ${header}.`,
    "Reach it directly as localhost, or start it with ARTEL_TOKEN set.",
  );
