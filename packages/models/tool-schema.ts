import { isJsonObject, type Json, type JsonObject, own } from "../../schemas/json.ts";
import type { ToolOffer } from "../core/index.ts";
import { asList, asObject, asString } from "./json.ts";

/** What hosted services refuse at the top of a tool's schema, though they take it further down. */
const REFUSED = ["$ref", "allOf", "anyOf", "oneOf", "not", "enum", "const", "if", "then", "else"];
/** Where these go when something refers into them. */
const MOVED = "topLevel";
const INTO_REFUSED = new RegExp(`(?<="\\$ref":"#)(?=/(?:${REFUSED.slice(1).join("|")})[/"])`, "g");

interface Fields {
  readonly properties: readonly (readonly [string, Json])[];
  readonly required: readonly Json[];
}

function target(root: JsonObject, reference: Json | undefined): Json | undefined {
  const [start, ...steps] = asString(reference).split("/");
  if (start !== "#") return undefined;
  const follow = (at: Json | undefined, step: string): Json | undefined =>
    Array.isArray(at) ? at[Number(step)] : own(asObject(at), step.replaceAll("~1", "/").replaceAll("~0", "~"));
  return steps.reduce(follow, root);
}

/** Every property that any branch knows, and those that are required whichever is taken. */
function fieldsOf(schema: Json | undefined, root: JsonObject, found: Map<Json, Fields>): Fields {
  const none = { properties: [], required: [] };
  if (!isJsonObject(schema)) return none;
  const known = found.get(schema);
  if (known) return known;
  // A schema may refer to itself.
  found.set(schema, none);
  const of = (branch: Json | undefined): Fields => fieldsOf(branch, root, found);
  const always = [target(root, schema.$ref), ...asList(schema.allOf)].map(of);
  const choices = [asList(schema.anyOf), asList(schema.oneOf), [schema.then, schema.else]].map((list) => list.map(of));
  const shared = choices.flatMap(
    (branches) =>
      branches[0]?.required.filter((name) => branches.every(({ required }) => required.includes(name))) ?? [],
  );
  const inner = [...always, ...choices.flat()].flatMap(({ properties }) => properties);
  const fields = {
    properties: [...new Set([...Object.entries(asObject(schema.properties)), ...inner])],
    required: [...new Set([...asList(schema.required), ...always.flatMap(({ required }) => required), ...shared])],
  };
  found.set(schema, fields);
  return fields;
}

function merged(properties: Fields["properties"]): JsonObject {
  const forms = new Map<string, Map<string, Json>>();
  for (const [name, schema] of properties) {
    forms.set(name, (forms.get(name) ?? new Map<string, Json>()).set(JSON.stringify(schema), schema));
  }
  const either = ([...schemas]: Iterable<Json>): Json => (schemas.length > 1 ? { anyOf: schemas } : (schemas[0] ?? {}));
  return Object.fromEntries([...forms].map(([name, schemas]) => [name, either(schemas.values())]));
}

function flatten(schema: JsonObject): JsonObject {
  const entries = Object.entries(schema);
  const rules = Object.fromEntries(entries.filter(([key]) => REFUSED.includes(key)));
  const { properties, required } = fieldsOf(schema, schema, new Map());
  const rule = Object.keys(rules).length ? `The arguments must also match: ${JSON.stringify(rules)}` : "";
  const description = `${asString(schema.description)} ${rule}`.trim();
  const flat: JsonObject = {
    ...Object.fromEntries(entries.filter(([key]) => !REFUSED.includes(key))),
    type: "object",
    ...(description && { description }),
    properties: merged(properties),
    required: [...required],
  };
  if (JSON.stringify(flat).search(INTO_REFUSED) < 0) return flat;
  const whole = { ...flat, $defs: { ...asObject(schema.$defs), [MOVED]: rules } };
  return JSON.parse(JSON.stringify(whole).replace(INTO_REFUSED, `/$$defs/${MOVED}`)) as JsonObject;
}

function isPlain(schema: JsonObject): boolean {
  const { type = "object", properties = {}, required = [] } = schema;
  return (
    type === "object" && isJsonObject(properties) && Array.isArray(required) && !REFUSED.some((key) => key in schema)
  );
}

const offers = new WeakMap<ToolOffer, ToolOffer>();

/** The tool with one plain object at the top of its schema. Calls are still checked against the schema as it was written. */
export function plainOffer(tool: ToolOffer): ToolOffer {
  const known = offers.get(tool);
  if (known) return known;
  const offer = isPlain(tool.parameters) ? tool : { ...tool, parameters: flatten(tool.parameters) };
  offers.set(tool, offer);
  return offer;
}
