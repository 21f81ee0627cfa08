// Holds a value that is only partly known, such as a step's `input`, to a schema. It reports only what can never fit.
import { isJsonObject, type Json, type JsonObject, own } from "../../../schemas/json.ts";
import { quote } from "../text.ts";
import type { Validate } from "../toolset/arguments.ts";
import type { Problem } from "./check-steps.ts";
import { plainSchema } from "./plain-schema.ts";
import { holdsReference, isReference } from "./references.ts";
import { allows, type Part, partAt, stepInto } from "./shapes.ts";

export interface Fitting {
  readonly validate: Validate;
  /** What is known of the value that a `$from` or an `$item` stands for. */
  sourceOf(reference: JsonObject): Part | undefined;
}

/** A schema may contain itself. */
const MAX_DEPTH = 8;

const typesOf = ({ type = [] }: JsonObject): Json[] =>
  [type].flat().map((name) => (name === "integer" ? "number" : name));
const requiredBy = ({ required }: JsonObject): string[] => (Array.isArray(required) ? required.map(String) : []);

/** Why no value of the first schema fits the second. */
function whyApart(source: Part, target: Part, pointer = "", depth = 0): string | undefined {
  if (!source.schema || !target.schema || depth > MAX_DEPTH) return undefined;
  const given = typesOf(source.schema);
  const wanted = typesOf(target.schema);
  const subject = pointer === "" ? "what it refers to" : `${pointer} of what it refers to`;
  if (given.length > 0 && wanted.length > 0 && !given.some((type) => wanted.includes(type)))
    return `${subject} is of the type ${given.join(" or ")}, and must be ${wanted.join(" or ")}.`;
  if (given.join() !== "object") return undefined;
  for (const key of new Set([...requiredBy(target.schema), ...requiredBy(source.schema)])) {
    const from = stepInto(source, key);
    const to = stepInto(target, key);
    if ("problem" in from) return `${subject} can have no ${quote(key)}, which is required.`;
    if ("problem" in to) return `${subject} always has ${quote(key)}, which is not allowed.`;
    const inner = whyApart(from, to, `${pointer}/${key}`, depth + 1);
    if (inner) return inner;
  }
  return undefined;
}

function* misfitsAt(value: Json, target: Part, path: Problem["path"], fitting: Fitting): Generator<Problem> {
  const { schema, root } = target;
  if (!schema) return;
  if (isReference(value)) {
    const source = fitting.sourceOf(value);
    const message = source && whyApart(source, target);
    if (message) yield { path, message };
    return;
  }
  const type = Array.isArray(value) ? "array" : "object";
  const entries = typeof value === "object" ? Object.entries(value ?? {}) : [];
  const found: Problem[] = [];
  if (entries.length > 0 && !allows(schema, type))
    found.push({ path, message: `it is of the type ${type}, and must be ${typesOf(schema).join(" or ")}.` });
  else if (isJsonObject(value) || entries.length > 0) {
    for (const [key, inner] of entries) {
      const part = stepInto(target, key);
      const here = [...path, Array.isArray(value) ? Number(key) : key];
      found.push(
        ...("problem" in part ? [{ path: here, message: part.problem }] : misfitsAt(inner, part, here, fitting)),
      );
    }
    for (const key of requiredBy(schema))
      if (isJsonObject(value) && own(value, key) === undefined)
        found.push({ path, message: `it lacks ${quote(key)}, which is required.` });
  }
  yield* found;
  if (found.length > 0 || holdsReference(value)) return;
  // A part's own references would lead astray without the rest of its schema.
  if (path.length > 0 && JSON.stringify(schema).includes('"$ref"')) return;
  const problem = fitting.validate(path.length === 0 ? root : schema, value, "accept");
  if (problem) yield { path, message: `${problem}.` };
}

/** Each message goes on a sentence that has named the value. */
export function misfits(value: Json, schema: JsonObject, fitting: Fitting): Problem[] {
  const plain = plainSchema(schema);
  return [...misfitsAt(value, partAt(plain, plain), [], fitting)];
}
