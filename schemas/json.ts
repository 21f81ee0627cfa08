import { z } from "zod";
import { CAPS } from "./caps.ts";

export type Json = null | boolean | number | string | readonly Json[] | JsonObject;
export type JsonObject = { readonly [key: string]: Json };

/** For values that came out of a JSON parser, where walking them again would prove nothing. */
export const Json = z.unknown() as z.ZodType<Json>;
export const JsonObject = z.record(z.string(), Json) as z.ZodType<JsonObject>;

export const isJsonObject = (value: unknown): value is JsonObject =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** Looks up a name that a user or a model chose, where `constructor` must find nothing. */
export const own = <Value>(record: Readonly<Record<string, Value>>, name: string): Value | undefined =>
  Object.hasOwn(record, name) ? record[name] : undefined;

/** Whether `value` nests more than `levels` deep. It stops there, so it is safe on cyclic values too. */
export function nestsDeeperThan(value: unknown, levels: number): boolean {
  if (typeof value !== "object" || value === null) return false;
  if (levels === 0) return true;
  if (Array.isArray(value)) return value.some((item) => nestsDeeperThan(item, levels - 1));
  for (const key in value) if (nestsDeeperThan(value[key as keyof object], levels - 1)) return true;
  return false;
}

type Text = { toString(): string } | null;

/** For what Artel itself has stored. Undefined if it is not JSON. */
export function parseStored(text: Text): Json | undefined {
  try {
    return JSON.parse(String(text));
  } catch {
    return undefined;
  }
}

/** A replacer for `JSON.stringify`, under which equal values give equal text. */
export const inKeyOrder = (_: string, value: unknown): unknown =>
  isJsonObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
/** Undefined if it is not JSON, or nests so deeply that walking it might overflow the stack. */
export function parseJson(text: Text): Json | undefined {
  const written = String(text);
  const value = parseStored(written);
  return written.length > 2 * CAPS.dataLevels && nestsDeeperThan(value, CAPS.dataLevels) ? undefined : value;
}

export const TOO_DEEP: string = `nests more than ${CAPS.dataLevels} levels deep`;

/** Whether it is JSON text that `parseJson` refuses. */
export const isTooDeep = (text: Json | undefined): boolean =>
  typeof text === "string" && /^\s*[[{]/.test(text) && nestsDeeperThan(parseStored(text), CAPS.dataLevels);

/** The order of keys does not count. */
export const isSameJson = (a: unknown, b: unknown): boolean =>
  JSON.stringify(a, inKeyOrder) === JSON.stringify(b, inKeyOrder);
