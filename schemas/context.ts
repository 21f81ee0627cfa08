import { z } from "zod";
import { CAPS } from "./caps.ts";

export const ContextKey = z
  .string()
  .regex(
    /^[A-Za-z][\w.-]{0,63}$/,
    "a key has up to 64 ASCII letters, digits, '_', '.' or '-', and starts with a letter",
  );

/** For whom a run acts, such as a tenant. Tools get it, and no model does. */
export const Context = z
  .record(ContextKey, z.string().max(CAPS.contextValueChars))
  .refine((context) => Object.keys(context).length <= CAPS.contextKeys, `it can have at most ${CAPS.contextKeys} keys`);
export type Context = z.infer<typeof Context>;

/** The key that holds the `contextId` of a run that was started over A2A. */
export const A2A_CONTEXT_KEY = "a2aContext";

/** A span of the caller's, as the W3C writes it. */
export const Traceparent = z.string().regex(/^00-(?!0{32})[\da-f]{32}-(?!0{16})[\da-f]{16}-[\da-f]{2}$/);
