import { createRequire } from "node:module";
import type { Ajv, Options, ValidateFunction } from "ajv";
import { messageOf } from "../../schemas/errors.ts";
import type { Json, JsonObject } from "../../schemas/types.ts";
import type { Validate } from "../core/index.ts";
import { fragmentOf, plainSchema, pointerTo } from "../core/team/plain-schema.ts";
import { type CheckPart, describeErrors } from "./json-schema/faults.ts";
import { formatsOf } from "./json-schema/formats.ts";
import { MULTIPLE_OF, UNIQUE_ITEMS } from "./json-schema/keywords.ts";
import { patternOf } from "./json-schema/patterns.ts";
import { tooSlowToCheck, withinTime } from "./within-time.ts";

const MAX_COMPILED = 1000;
const ROOT = "schema";
/** A value takes about as long to check as this many characters take to match. */
const CHARS_PER_VALUE = 150;
const require = createRequire(import.meta.url);

/** `chars` says how much there is to check. */
type Check = (value: Json, chars: number, ifUnusable?: "accept") => string | undefined;

/** By text, as every run has its own copy of its team. */
const compiled = new Map<string, Check>();
let schemaChecker: Ajv | undefined;

/** Loaded on first use, since most runs have no schema to check. Not strict, since schemas carry keywords of their own. */
function newAjv(options: Options): Ajv {
  const Ajv2020 = require("ajv/dist/2020.js").default as typeof Ajv;
  return new Ajv2020({ strict: false, allErrors: true, ownProperties: true, logger: false, ...options });
}

function* placesIn(value: unknown, pointer: string): Generator<[unknown, string]> {
  if (typeof value !== "object" || value === null) return;
  yield [value, pointer];
  for (const [key, inner] of Object.entries(value)) yield* placesIn(inner, pointerTo(pointer, key));
}

function compile(schema: JsonObject): Check {
  // A copy, so that each part has one place, even if the program used an object twice.
  const { $schema: _, $async: __, ...body } = JSON.parse(JSON.stringify(plainSchema(schema))) as JsonObject;
  schemaChecker ??= newAjv({ validateFormats: false, allErrors: false });
  schemaChecker.validateSchema(body, true);
  // A value that is itself a schema is described by a reference to its draft.
  const mayReferToDraft = JSON.stringify(body).includes('"$ref":"http');
  let matching: string | undefined;
  const regExp = (pattern: string): { test(text: string): boolean; toString(): string } => {
    const regex = patternOf(pattern);
    const test = (text: string): boolean => {
      matching = pattern;
      const isMatch = regex.test(text);
      matching = undefined;
      return isMatch;
    };
    return { test, toString: () => String(regex) };
  };
  // One for each schema, since two may give the same $id to different things.
  const ajv = newAjv({
    meta: mayReferToDraft,
    validateSchema: false,
    verbose: true,
    formats: formatsOf(require("ajv-formats")),
    code: { regExp: Object.assign(regExp, { code: "patternOf" }) },
  });
  if (mayReferToDraft) ajv.addMetaSchema(require("ajv/dist/refs/json-schema-draft-07.json"));
  ajv.removeKeyword("multipleOf").addKeyword(MULTIPLE_OF).removeKeyword("uniqueItems").addKeyword(UNIQUE_ITEMS);
  ajv.addSchema(body, ROOT);
  const check = ajv.getSchema(ROOT) as ValidateFunction;
  const places = new Map(placesIn(body, ""));
  const compilePart = (part: unknown): ValidateFunction | "" | undefined => {
    const place = places.get(part);
    return typeof part === "boolean" ? ajv.compile(part) : place && ajv.getSchema(ROOT + fragmentOf(place));
  };
  const checkPart: CheckPart = (part, value) => {
    const checkIt = compilePart(part);
    if (!checkIt) return undefined;
    return checkIt(value) ? [] : (checkIt.errors ?? []);
  };
  return (value, chars, ifUnusable) => {
    matching = undefined;
    const verdict = withinTime(chars, () => check(value));
    if (!verdict) return ifUnusable === "accept" ? undefined : tooSlowToCheck(matching);
    if (verdict.result) return undefined;
    const errors = check.errors ?? [];
    check.errors = null;
    // To compile the branches is no cost of this value's, so it is kept out of its time.
    const unions = new Set(errors.filter(({ keyword }) => /^(any|one)Of$/.test(keyword)).map((error) => error.schema));
    for (const part of [...unions].flat()) compilePart(part);
    const described = withinTime(chars, () => describeErrors(errors, checkPart));
    // It may have been stopped while it compiled a part.
    if (!described) compiled.delete(JSON.stringify(schema));
    return described?.result ?? `${errors[0]?.instancePath || "the value"} ${errors[0]?.message}`;
  };
}

function checkFor(schema: JsonObject): Check {
  const text = JSON.stringify(schema);
  let check = compiled.get(text);
  if (!check) {
    if (compiled.size >= MAX_COMPILED) compiled.clear();
    check = compile(schema);
    compiled.set(text, check);
  }
  return check;
}

/** Says why something is not a usable JSON Schema, if it is not. */
export function schemaProblem(schema: JsonObject): string | undefined {
  try {
    checkFor(schema);
    return undefined;
  } catch (error) {
    const { missingRef } = error as { missingRef?: string };
    if (missingRef === undefined) return messageOf(error);
    return `nothing is at the $ref ${missingRef.replace(`${ROOT}#`, "#")}. Put what it refers to into this schema`;
  }
}

function weightOf(value: Json): number {
  if (typeof value !== "object" || value === null)
    return CHARS_PER_VALUE + (typeof value === "string" ? value.length : 0);
  return Object.values(value).reduce<number>((sum, inner) => sum + weightOf(inner), CHARS_PER_VALUE);
}

/**
 * `input`, `output` and `parameters` take JSON Schema from draft 4 to 2020-12, or a schema of OpenAPI 3.0. What
 * Pydantic or zod writes can be pasted in. A value that breaks it goes back to the agent, with the place and what is
 * wanted there.
 *
 * - `$ref` may lead anywhere in the same schema, such as `#`, `#/$defs/NAME` or `#/components/schemas/NAME`. Nothing is
 *   fetched.
 * - `nullable`, `discriminator`, and a boolean `exclusiveMinimum` or `exclusiveMaximum` mean what they do in OpenAPI.
 * - `multipleOf` counts in decimals, so 19.99 is a multiple of 0.01.
 * - `pattern` is read as JavaScript's, or else as Python's or Rust's, with `(?P<name>`, `(?i)`, `\A` and `\Z`. `\w` and
 *   `\d` are ASCII, so write `\p{L}` for any letter.
 * - `format` is checked for `date`, `time`, `date-time`, `duration`, `email`, `hostname`, `ipv4`, `ipv6`, `uri`, `url`,
 *   `uuid` and its versions, `json-pointer`, `decimal`, `byte`, `int32` and `int64`. A time may leave out its seconds
 *   and zone. Any other format passes.
 *
 * A check gets two tries of 40 ms, and more time for a large value. After that the value is refused, so a `pattern`
 * that backtracks holds up no other run. A zod `refine` in a function tool is your own code, and has no such limit.
 */
export const validate: Validate = (schema, value, ifUnusable) => {
  // Most tools take no arguments, and are not worth loading the validator for.
  if (
    JSON.stringify(schema) === '{"type":"object","properties":{}}' &&
    typeof value === "object" &&
    value &&
    !Array.isArray(value)
  ) {
    return undefined;
  }
  try {
    return checkFor(schema)(value, weightOf(value), ifUnusable);
  } catch (error) {
    return ifUnusable === "accept" ? undefined : `its schema cannot be used (${messageOf(error)})`;
  }
};
