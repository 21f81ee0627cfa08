import { type Json, type JsonObject, own, parseJson } from "../../../schemas/json.ts";
import { excerpt } from "../text.ts";

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
const LONG_INTEGER = /^-?\d{16,}$/;
/** In JSON text that is itself a string, digits may be escaped. */
const MAY_HOLD_ONE = /\d{16}|\\u003/;
const SHOWN_DIGITS = 60;

export const tooLong = (integer: string): string =>
  `${excerpt(integer, SHOWN_DIGITS)} has more digits than a number keeps`;

function everyRounded(json: string): string[] {
  const tokens = /\d{16}/.test(json) ? (json.match(STRING_OR_NUMBER) ?? []) : [];
  return tokens.filter((token) => LONG_INTEGER.test(token) && String(Number(token)) !== token);
}

/** The first integer of a valid JSON text that parsing would turn into another. */
export const roundedInText = (json: string): string | undefined => everyRounded(json)[0];

/** The first of those that lies in `part`, which was taken from the parsed text. */
export function roundedInPart(json: string, part: Json): string | undefined {
  const rounded = everyRounded(json);
  const held = new Set(rounded.length > 0 ? JSON.stringify(part).match(STRING_OR_NUMBER) : []);
  return rounded.find((token) => held.has(String(Number(token))));
}

const isNested = (value: Json | undefined): value is JsonObject => typeof value === "object" && value !== null;

/** The first integer that was rounded on the way from `written` to `read`, at whichever depth JSON text was parsed. */
export function roundedInteger(written: Json | undefined, read: Json | undefined): string | undefined {
  if (read === undefined || typeof read === "string") return undefined;
  if (typeof written === "string")
    return MAY_HOLD_ONE.test(written)
      ? (roundedInText(written) ?? roundedInteger(parseJson(written), read))
      : undefined;
  if (!isNested(written) || !isNested(read)) return undefined;
  for (const [key, inner] of Object.entries(written)) {
    const rounded = roundedInteger(inner, own(read, key));
    if (rounded !== undefined) return rounded;
  }
  return undefined;
}
