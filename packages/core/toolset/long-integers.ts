import { type Json, type JsonObject, own, parseJson } from "../../../schemas/json.ts";

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
const LONG_INTEGER = /^-?\d{16,}$/;

/** The first integer of a valid JSON text that parsing would turn into another. */
export function roundedInText(json: string): string | undefined {
  if (!/\d{16}/.test(json)) return undefined;
  return json.match(STRING_OR_NUMBER)?.find((token) => LONG_INTEGER.test(token) && String(Number(token)) !== token);
}

const isNested = (value: Json | undefined): value is JsonObject => typeof value === "object" && value !== null;

/** The first integer that was rounded on the way from `written` to `read`, at whichever depth JSON text was parsed. */
export function roundedInteger(written: Json | undefined, read: Json | undefined): string | undefined {
  if (read === undefined || typeof read === "string") return undefined;
  if (typeof written === "string") return roundedInText(written) ?? roundedInteger(parseJson(written), read);
  if (!isNested(written) || !isNested(read)) return undefined;
  for (const [key, inner] of Object.entries(written)) {
    const rounded = roundedInteger(inner, own(read, key));
    if (rounded !== undefined) return rounded;
  }
  return undefined;
}
