import { isJsonObject, type Json, type JsonObject } from "../../schemas/json.ts";

/** `JSON.stringify` escapes a surrogate only when it is alone. An escaped backslash is matched so as to be skipped. */
const LONE_SURROGATE = /\\\\|\\ud[89a-f][0-9a-f]{2}/g;

/** JSON that every service accepts: several refuse a whole request over half a surrogate pair. */
export function toJson(value: unknown): string {
  const text = JSON.stringify(value);
  return text.includes("\\ud") ? text.replace(LONE_SURROGATE, (found) => (found === "\\\\" ? found : "\uFFFD")) : text;
}

// Servers put null, or nothing, or another type, almost anywhere. These read a field whatever it holds.
export const asObject = (value: unknown): JsonObject => (isJsonObject(value) ? value : {});
export const asList = (value: unknown): readonly Json[] => (Array.isArray(value) ? value : []);
export const asString = (value: unknown): string => (typeof value === "string" ? value : "");
export function asCount(value: unknown): number | undefined {
  // Services that turn protocol buffers into JSON write large integers as text.
  if (typeof value === "string") return /^\d{1,15}$/.test(value) ? Number(value) : undefined;
  return typeof value === "number" && Number.isFinite(value) && value >= 0 ? value : undefined;
}

/** A call's arguments as text, whether they came as text or already parsed. */
export const asArguments = (value: unknown): string =>
  typeof value === "string" ? value : value === undefined || value === null ? "" : JSON.stringify(value);
