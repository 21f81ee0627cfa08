import { isJsonObject, own } from "../../../schemas/json.ts";
import type { Json, JsonObject, Step } from "../../../schemas/types.ts";
import { choices, quote } from "../text.ts";
import { follow } from "../toolset/pointer.ts";
import type { Problem } from "./check-steps.ts";
import { itemsUsedBy, referencesOf, sourceOf } from "./references.ts";

/** What a schema says of one place in a value: its schema there, nothing, or why there can be no such place. */
type Finding = { readonly schema: JsonObject | undefined } | { readonly problem: string };

const MAX_REFERENCES = 16;

function dereferenced(schema: Json | undefined, root: JsonObject): JsonObject | undefined {
  let found = schema;
  for (let hops = 0; hops < MAX_REFERENCES && isJsonObject(found) && typeof found.$ref === "string"; hops++)
    found = found.$ref.startsWith("#") ? follow(root, found.$ref.slice(1)) : undefined;
  return isJsonObject(found) ? found : undefined;
}

const allows = ({ type }: JsonObject, wanted: string): boolean => type === undefined || [type].flat().includes(wanted);

function stepInto(schema: JsonObject, key: string): { inner: Json | undefined } | { problem: string } {
  if (/^\d+$/.test(key) && allows(schema, "array")) return { inner: schema.prefixItems ? undefined : schema.items };
  if (!allows(schema, "object"))
    return { problem: `before ${quote(key)} it has the type ${JSON.stringify(schema.type)}.` };
  const properties = isJsonObject(schema.properties) ? schema.properties : {};
  const isClosed = schema.additionalProperties === false && !schema.patternProperties;
  const inner = own(properties, key);
  return inner === undefined && isClosed
    ? { problem: `it has no ${quote(key)}. ${choices(key, Object.keys(properties))}` }
    : { inner };
}

function look(root: JsonObject, pointer: string): Finding {
  let schema = dereferenced(root, root);
  for (const token of pointer.split("/").slice(1)) {
    // Text may be JSON, which a pointer reads.
    if (!schema || (schema === root && schema.type === "string")) return { schema: undefined };
    const found = stepInto(schema, token.replaceAll("~1", "/").replaceAll("~0", "~"));
    if ("problem" in found) return found;
    schema = dereferenced(found.inner, root);
  }
  return { schema };
}

/** Finds the paths that can lead nowhere, by the `output` schemas of the roles whose results they point into. */
export function checkPaths(
  steps: readonly Step[],
  started: readonly Step[],
  outputOf: (role: string) => JsonObject | undefined,
): Problem[] {
  const byId = new Map([...started, ...steps].map((step) => [step.id, step]));
  function problemWith(from: Json | undefined, pointer: string, mustBeList = false): string | undefined {
    const { role = "", each } = byId.get(String(from)) ?? {};
    const schema = outputOf(role);
    // The result of a step with `each` is a list of its role's results.
    const [, index = "0", rest = ""] = each ? (/^\/([^/]*)(.*)$/s.exec(pointer) ?? []) : ["", "0", pointer];
    if (!/^\d+$/.test(index))
      return `The result of "${from}" is a list, so a path into it starts with a number, such as /0.`;
    if (!schema || (each && pointer === "")) return undefined;
    const found = look(schema, rest);
    const subject = `The "output" of the role "${role}"`;
    if ("problem" in found) return `${subject} rules out ${pointer}: ${found.problem}`;
    const isList = !found.schema || allows(found.schema, "array") || (rest === "" && found.schema.type === "string");
    return mustBeList && !isList ? `${subject} has no list at ${quote(pointer)}, which "each" needs.` : undefined;
  }
  return steps.flatMap((step, index) => {
    const list = `${step.each && "path" in step.each ? (step.each.path ?? "") : ""}/0`;
    const found = [
      ...referencesOf(step).map(({ from, path = "", at }) => ({
        at,
        message: problemWith(from, String(path), at.length === 1 && at[0] === "each"),
      })),
      ...itemsUsedBy(step).map(({ pointer, at }) => ({ at, message: problemWith(sourceOf(step), list + pointer) })),
    ];
    return found.flatMap(({ at, message }) => (message ? { path: [index, ...at], message } : []));
  });
}
