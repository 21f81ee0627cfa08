import { hash } from "node:crypto";
import type { ToolInvocation } from "../core/index.ts";

// A trace goes by its run's nonce and, after an "@", the `traceparent` of the run's caller. Every id follows from that.

export const hex = (text: string, chars: number): string => hash("sha256", text, "hex").slice(0, chars);

export const traceName = (nonce: string, traceparent: string | undefined): string =>
  traceparent ? `${nonce}@${traceparent}` : nonce;

export interface Ids {
  readonly traceId: string;
  readonly spanId: string;
  readonly traceFlags: number;
}

export function callerOf(name: string): Ids | undefined {
  const [, traceId, spanId = "", flags = ""] = name.split("@")[1]?.split("-") ?? [];
  return traceId ? { traceId, spanId, traceFlags: Number.parseInt(flags, 16) & 1 } : undefined;
}

export const traceIdOf = (name: string): string => callerOf(name)?.traceId ?? hex(name, 32);

export const spanIdOf = (name: string, key: string): string => hex(`${name} ${key}`, 16);

export const asTraceparent = ({ traceId, spanId, traceFlags }: Ids): string =>
  `00-${traceId}-${spanId}-0${traceFlags & 1}`;

/** A call's id ends with the two numbers that its span's key is made of. */
export const spanKeyOf = (call = ""): string => call.split("_").slice(2).join(".");

/** The call's span, as whichever process owns the run will export it. */
export function traceparentOf({ nonce, traceparent, call }: ToolInvocation): string {
  const name = traceName(nonce, traceparent);
  const traceFlags = callerOf(name)?.traceFlags ?? 1;
  return asTraceparent({ traceId: traceIdOf(name), spanId: spanIdOf(name, spanKeyOf(call)), traceFlags });
}
