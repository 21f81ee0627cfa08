import { createHash, timingSafeEqual } from "node:crypto";
import type { MiddlewareHandler } from "hono";
import { ArtelError } from "../../schemas/errors.ts";
import { Refusal } from "./failures.ts";

const LOOPBACK = /^(localhost|127(\.\d{1,3}){3}|::1|\[::1\])$/i;

export const isLoopback = (host: string): boolean => LOOPBACK.test(host);

/** Digests are of one length, so comparing them gives away neither the token's length nor its start. */
const digest = (text: string): Buffer => createHash("sha256").update(text).digest();

export function requireToken(token: string): MiddlewareHandler {
  const expected = digest(token);
  return async (c, next) => {
    const [, given = ""] = /^Bearer +(\S.*)$/i.exec(c.req.header("authorization") ?? "") ?? [];
    if (!timingSafeEqual(digest(given), expected)) {
      throw new ArtelError(
        "unauthorized",
        given ? "The token is wrong." : "This gateway wants a token.",
        "Send its ARTEL_TOKEN as a bearer token; the command line reads it from that variable.",
      );
    }
    await next();
  };
}

/**
 * Without a token, any page in the user's browser could reach the gateway: by posting across origins, which `Origin`
 * gives away, or by pointing its own name at 127.0.0.1, which `Host` does.
 */
export const requireLocalCaller: MiddlewareHandler = async (c, next) => {
  const [host = "", origin] = [c.req.header("host"), c.req.header("origin")];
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
