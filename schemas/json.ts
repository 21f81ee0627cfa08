import { z } from "zod";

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
export const nestsDeeperThan = (value: unknown, levels: number): boolean =>
  typeof value === "object" &&
  value !== null &&
  (levels === 0 || Object.values(value).some((inner) => nestsDeeperThan(inner, levels - 1)));

/** Undefined if it is not JSON. */
export function parseJson(text: { toString(): string } | null): Json | undefined {
  try {
    return JSON.parse(String(text));
  } catch {
    return undefined;
  }
}

/** A replacer for `JSON.stringify`, under which equal values give equal text. */
export const inKeyOrder = (_: string, value: unknown): unknown =>
  isJsonObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
