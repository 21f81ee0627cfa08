import { createRequire } from "node:module";
import type { Ajv, ErrorObject, ValidateFunction } from "ajv";
import { messageOf } from "../../schemas/errors.ts";
import type { JsonObject } from "../../schemas/json.ts";
import { UNUSABLE_SCHEMA, type Validate } from "../core/index.ts";

const MAX_ERRORS_SHOWN = 8;
const MAX_COMPILED = 1000;
const require = createRequire(import.meta.url);

const validators = new Map<string, Ajv>();
/** By text, as every run has its own copy of its team. */
const compiled = new Map<string, ValidateFunction>();

/** Loaded on first use, since most runs have no schema to check. */
function validatorFor({ $schema: dialect }: JsonObject, text: string): Ajv {
  const isOld = dialect === undefined ? text.includes('"items":[') : /draft-0/.test(String(dialect));
  const module = isOld ? "ajv" : /2019-09/.test(String(dialect)) ? "ajv/dist/2019.js" : "ajv/dist/2020.js";
  let ajv = validators.get(module);
  if (!ajv) {
    const Dialect = require(module).default as typeof Ajv;
    // Not strict, since users' and MCP servers' schemas carry keywords and formats of their own.
    ajv = new Dialect({
      strict: false,
      allErrors: true,
      validateFormats: false,
      addUsedSchema: false,
      ownProperties: true,
      logger: false,
    });
    validators.set(module, ajv);
  }
  return ajv;
}

function compile(schema: JsonObject): ValidateFunction {
  const text = JSON.stringify(schema);
  let check = compiled.get(text);
  if (!check) {
    if (compiled.size >= MAX_COMPILED) for (const cache of [compiled, validators]) cache.clear();
    const { $schema: _, $async: __, ...body } = schema;
    check = validatorFor(schema, text).compile(body);
    compiled.set(text, check);
  }
  return check;
}

function describe({ instancePath, message, params }: ErrorObject): string {
  const detail = params.additionalProperty ?? params.allowedValues;
  return `${instancePath || "the value"} ${message}${detail === undefined ? "" : ` (${JSON.stringify(detail)})`}`;
}

/** Says why something is not a usable JSON Schema, if it is not. */
export function schemaProblem(schema: JsonObject): string | undefined {
  try {
    compile(schema);
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}

export const validate: Validate = (schema, value) => {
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
    const check = compile(schema);
    return check(value) ? undefined : (check.errors ?? []).slice(0, MAX_ERRORS_SHOWN).map(describe).join("; ");
  } catch (error) {
    return `${UNUSABLE_SCHEMA} (${messageOf(error)})`;
  }
};
