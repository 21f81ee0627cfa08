import { CAPS } from "../../../schemas/caps.ts";
import { isJsonObject, type Json, type JsonObject, nestsDeeperThan, own, parseJson } from "../../../schemas/json.ts";
import { follow } from "./pointer.ts";

const MAY_BE_JSON = /^\s*(?:[[{"]|(?:-?\d[\d.eE+-]*|true|false|null)\s*$)/;

const holdsJsonText = (value: Json): boolean =>
  typeof value === "string"
    ? MAY_BE_JSON.test(value)
    : typeof value === "object" && Object.values(value ?? {}).some(holdsJsonText);

const listOf = (value: Json | undefined): readonly Json[] => (Array.isArray(value) ? value : []);

function typeOf(value: Json): string {
  return value === null ? "null" : Array.isArray(value) ? "array" : typeof value;
}

/** The schemas that speak of one value, through references and combinations. */
function gather(schemas: readonly (Json | undefined)[], root: JsonObject): JsonObject[] {
  const found = new Set(schemas.filter(isJsonObject));
  for (const { $ref, anyOf, oneOf, allOf } of found) {
    const referred = typeof $ref === "string" && $ref.startsWith("#") ? follow(root, $ref.slice(1)) : undefined;
    for (const inner of [referred, ...listOf(anyOf), ...listOf(oneOf), ...listOf(allOf)])
      if (isJsonObject(inner)) found.add(inner);
  }
  return [...found];
}

function typesOf(schema: JsonObject): Json[] {
  if (schema.type !== undefined) return [schema.type].flat().map((type) => (type === "integer" ? "number" : type));
  if ("const" in schema || "enum" in schema) return listOf(schema.enum ?? [schema.const ?? null]).map(typeOf);
  // One that says nothing of the type takes text too.
  return ["$ref", "anyOf", "oneOf", "allOf"].some((key) => key in schema) ? [] : ["string"];
}

function fromText(text: string, schemas: readonly JsonObject[]): Json {
  const types = schemas.flatMap(typesOf);
  const value = types.includes("string") ? undefined : parseJson(text);
  if (value === undefined || !types.includes(typeOf(value)) || nestsDeeperThan(value, CAPS.nestingLevels)) return text;
  // A long id would come out as another number.
  return typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER ? text : value;
}

function read(given: Json, wanted: readonly (Json | undefined)[], root: JsonObject): Json {
  const schemas = holdsJsonText(given) ? gather(wanted, root) : [];
  if (schemas.length === 0) return given;
  const value = typeof given === "string" ? fromText(given, schemas) : given;
  if (Array.isArray(value)) {
    const ofItem = (index: number): (Json | undefined)[] =>
      schemas.map(({ prefixItems, items }) => listOf(prefixItems ?? items)[index] ?? items);
    return value.map((item, index) => read(item, ofItem(index), root));
  }
  if (!isJsonObject(value)) return value;
  const ofKey = (key: string): (Json | undefined)[] =>
    schemas.map(
      ({ properties, additionalProperties }) =>
        (isJsonObject(properties) ? own(properties, key) : undefined) ?? additionalProperties,
    );
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, read(item, ofKey(key), root)]));
}

/** Models often send a number, list or object as JSON text. Where the schema wants no text, this gives what they meant. */
export const withJsonTextRead = (value: Json, schema: JsonObject): Json => read(value, [schema], schema);
