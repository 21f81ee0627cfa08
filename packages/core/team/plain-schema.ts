import { isJsonObject, type Json, type JsonObject } from "../../../schemas/json.ts";
import { follow } from "../toolset/pointer.ts";

/** Only these hold schemas. Elsewhere, as in `default` or among the names of properties, a keyword is a mere word. */
const HOLDS_BY_NAME = ["properties", "patternProperties", "$defs", "definitions", "dependentSchemas", "dependencies"];
const HOLDS_SCHEMAS = [
  "allOf",
  "anyOf",
  "oneOf",
  "not",
  "if",
  "then",
  "else",
  "items",
  "prefixItems",
  "additionalItems",
  "contains",
  "additionalProperties",
  "propertyNames",
  "unevaluatedItems",
  "unevaluatedProperties",
];
/** Beside one of these, adding "null" to `type` would not let null through. */
const COMBINES = ["$ref", "allOf", "anyOf", "oneOf", "not", "if", "const"];
const STAYS_OUTSIDE = ["$id", "$defs", "definitions", "components", "title", "description", "default"];

type Node = Record<string, Json>;

export const pointerTo = (parent: string, key: string | number): string =>
  `${parent}/${String(key).replaceAll("~", "~0").replaceAll("/", "~1")}`;

/** Generators differ in whether they escape a reference as a URL. */
function pointerOf(ref: Json | undefined): string | undefined {
  if (typeof ref !== "string" || !/^#(\/|$)/.test(ref)) return undefined;
  try {
    return decodeURIComponent(ref.slice(1));
  } catch {
    return ref.slice(1);
  }
}

export const fragmentOf = (pointer: string): string => `#${encodeURI(pointer).replaceAll("#", "%23")}`;

function targetOf(root: JsonObject, ref: Json | undefined): JsonObject | undefined {
  const pointer = pointerOf(ref);
  const target = pointer === undefined ? undefined : follow(root, pointer);
  return isJsonObject(target) ? target : undefined;
}

/** Draft 4 and OpenAPI 3.0 say with a flag that a bound is exclusive. */
function rewriteBounds(node: Node): void {
  for (const [flag, key] of [
    ["exclusiveMinimum", "minimum"],
    ["exclusiveMaximum", "maximum"],
  ] as const) {
    const isExclusive = node[flag];
    const bound = node[key];
    if (typeof isExclusive !== "boolean") continue;
    delete node[flag];
    if (!isExclusive || bound === undefined) continue;
    node[flag] = bound;
    delete node[key];
  }
}

function rewriteNames(node: Node, root: JsonObject): void {
  const { id, $id = /draft-04/.test(String(root.$schema)) ? id : undefined, $recursiveRef, type } = node;
  for (const key of ["id", "$recursiveRef", "$recursiveAnchor"]) delete node[key];
  if ($recursiveRef !== undefined) node.$ref = $recursiveRef;
  if (typeof $id === "string" && /#./.test($id)) {
    delete node.$id;
    if (/^#[A-Za-z_][\w.-]*$/.test($id)) node.$anchor = $id.slice(1);
  } else if (typeof $id === "string" && /^\w+:/.test($id)) node.$id = $id;
  // YAML reads an unquoted null as no value.
  if (Array.isArray(type)) node.type = type.map((name) => name ?? "null");
  if (isJsonObject(node.examples)) delete node.examples;
  if (typeof node.deprecated === "string") node.deprecated = true;
}

/** OpenAPI picks a branch by one property, even where the branches themselves would all take the value. */
function rewriteDiscriminator(node: Node, root: JsonObject): void {
  const key = node.oneOf ? "oneOf" : "anyOf";
  const { discriminator, required = [], [key]: branches } = node;
  if (!isJsonObject(discriminator) || !Array.isArray(branches) || !Array.isArray(required)) return;
  const { propertyName: tag, mapping } = discriminator;
  if (typeof tag !== "string") return;
  delete node.discriminator;
  node.required = [...new Set([...required, tag])];
  node[key] = branches.map((branch) => {
    if (!isJsonObject(branch) || typeof branch.$ref !== "string" || branch.properties) return branch;
    const name = branch.$ref.slice(branch.$ref.lastIndexOf("/") + 1);
    const mapped = Object.entries(isJsonObject(mapping) ? mapping : {}).filter(
      ([, to]) => to === branch.$ref || to === name,
    );
    const target = targetOf(root, branch.$ref) ?? {};
    const isPinned = [target, ...(Array.isArray(target.allOf) ? target.allOf : [])].some((part) =>
      ["const", "enum"].some((pin) => follow(part, `${pointerTo("/properties", tag)}/${pin}`) !== undefined),
    );
    if (isPinned || target.oneOf) return branch;
    return { ...branch, properties: { [tag]: { enum: mapped.length > 0 ? mapped.map(([value]) => value) : [name] } } };
  });
}

function allowNull(node: Node): void {
  if (node.type !== undefined) node.type = [...new Set([node.type, "null"].flat())];
  if (Array.isArray(node.enum)) node.enum = [...new Set([...node.enum, null])];
}

function orNull(node: Node): Node {
  const part = (isOutside: boolean): Node =>
    Object.fromEntries(Object.entries(node).filter(([key]) => STAYS_OUTSIDE.includes(key) === isOutside));
  return { ...part(true), anyOf: [part(false), { type: "null" }] };
}

class Rewriter {
  readonly #root: JsonObject;
  /** Where each schema was, and where it now is. */
  readonly #places = new Map<string, string>();
  readonly #referrers: Node[] = [];

  constructor(root: JsonObject) {
    this.#root = root;
  }

  rewrite(): JsonObject {
    const plain = this.#schema(this.#root, "", "") as Node;
    for (const node of this.#referrers) {
      const from = pointerOf(node.$ref);
      const to = from === undefined ? undefined : this.#places.get(from);
      if (to !== undefined && to !== from) node.$ref = fragmentOf(to);
    }
    // Model services want a tool's parameters to say at their top that they are an object.
    const { $ref, ...rest } = plain;
    const target = targetOf(plain, $ref);
    const canMerge =
      target &&
      !target.$anchor &&
      !target.$id &&
      Object.keys(rest).every((key) => STAYS_OUTSIDE.includes(key) || key === "$schema");
    return canMerge ? { ...target, ...rest } : plain;
  }

  #schema(written: Json, from: string, to: string): Json {
    if (Array.isArray(written)) return written.map((each, at) => this.#schema(each, `${from}/${at}`, `${to}/${at}`));
    if (!isJsonObject(written)) return written;
    this.#places.set(from, to);
    const { nullable, "x-nullable": swaggerNullable, ...node } = written;
    const isNullable = (nullable ?? swaggerNullable) === true;
    const isWrapped = isNullable && COMBINES.some((key) => key in node);
    rewriteBounds(node);
    rewriteNames(node, this.#root);
    rewriteDiscriminator(node, this.#root);
    if (isNullable && !isWrapped) allowNull(node);

    const renamed: Node = Array.isArray(node.items) ? { items: "prefixItems", additionalItems: "items" } : {};
    const entries = Object.entries(node).map(([key, value]): [string, Json] => {
      const name = Object.hasOwn(renamed, key) ? String(renamed[key]) : key;
      const holder = isWrapped && !STAYS_OUTSIDE.includes(key) ? `${to}/anyOf/0` : to;
      return [name, this.#keyword(key, value, pointerTo(from, key), pointerTo(holder, name))];
    });
    const plain = isWrapped ? orNull(Object.fromEntries(entries)) : Object.fromEntries(entries);
    if (node.$ref) this.#referrers.push(isWrapped ? (follow(plain, "/anyOf/0") as Node) : plain);
    return plain;
  }

  #keyword(key: string, value: Json, from: string, to: string): Json {
    if (HOLDS_SCHEMAS.includes(key)) return this.#schema(value, from, to);
    if (!isJsonObject(value)) return value;
    if (key === "components" && value.schemas)
      return { ...value, schemas: this.#keyword("$defs", value.schemas, `${from}/schemas`, `${to}/schemas`) };
    if (!HOLDS_BY_NAME.includes(key)) return value;
    return Object.fromEntries(
      Object.entries(value).map(([name, each]) => [
        name,
        this.#schema(each, pointerTo(from, name), pointerTo(to, name)),
      ]),
    );
  }
}

const rewritten = new WeakMap<JsonObject, JsonObject>();

/**
 * A schema of any draft, or of OpenAPI, as JSON Schema 2020-12, which is what model services and the validator read.
 * One that needs no rewriting comes back itself.
 */
export function plainSchema(schema: JsonObject): JsonObject {
  let plain = rewritten.get(schema);
  if (!plain) {
    const result = new Rewriter(schema).rewrite();
    const { $schema: _, ...withoutDraft } = result;
    plain = JSON.stringify(result) === JSON.stringify(schema) ? schema : withoutDraft;
    rewritten.set(schema, plain);
  }
  return plain;
}
