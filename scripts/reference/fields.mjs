// Puts JSON Schemas into words.
import { z } from "zod";
import { Duration } from "../../schemas/duration.ts";
import { ModelName, Name, QueueName, ToolName } from "../../schemas/names.ts";
import { VariableName } from "../../schemas/upkeep.ts";
import { code, entry, figure, indented, list, oneOf } from "./markdown.mjs";
import { declarationOf, withComments } from "./source.mjs";

export const jsonSchemaOf = (schema, io = "input") => z.toJSONSchema(schema, { io, unrepresentable: "any" });

/** The JSON Schema of an exported zod schema, with its comments. */
export const described = (schema, path, name, io) => withComments(jsonSchemaOf(schema, io), declarationOf(path, name));

/** Texts of a certain form, by what the pages call them. */
export const FORMS = {
  duration: Duration,
  name: Name,
  "model name": ModelName,
  "tool name": ToolName,
  "queue name": QueueName,
  variable: VariableName,
};

const FORM_BY_PATTERN = new Map(Object.entries(FORMS).map(([form, schema]) => [jsonSchemaOf(schema).pattern, form]));
const FORMATS = { uri: "URL", "date-time": "time" };
const MOST_KEYS_IN_LINE = 12;

const plural = (type) => (/^[a-z]+( name)?$/.test(type) ? `${type}s` : type);

const choicesOf = (schema) => schema.anyOf ?? schema.oneOf;

/** The objects that a value may be or hold. */
export function objectsIn(schema) {
  if (schema.properties) return [schema];
  const inner = choicesOf(schema) ?? [schema.items ?? schema.additionalProperties];
  return inner.flatMap((each) => (typeof each === "object" ? objectsIn(each) : []));
}

const isExplained = ({ properties }) => Object.values(properties).some(({ description }) => description);

/** Those whose keys deserve a list of their own. */
export const explainedIn = (schema) => objectsIn(schema).filter(isExplained);

function objectType(schema, listed) {
  const { properties, required = [], additionalProperties: values, propertyNames } = schema;
  if (properties) {
    const keys = Object.keys(properties).map((key) => (required.includes(key) ? key : `${key}?`));
    return listed.includes(schema) || keys.length > MOST_KEYS_IN_LINE ? "object" : code(`{ ${keys.join(", ")} }`);
  }
  const value = typeof values === "object" ? typeOf(values, listed) : "JSON";
  return value === "JSON" ? "object" : `map from ${typeOf(propertyNames)} to ${value}`;
}

/** The objects that are `listed` are not spelled out. */
export function typeOf(schema, listed = []) {
  const choices = choicesOf(schema)?.map((choice) => typeOf(choice, listed));
  if (choices) return oneOf([...new Set(choices)]);
  if ("const" in schema) return code(schema.const);
  if (schema.enum) return oneOf(schema.enum.map(code));
  if (schema.type === "array") return `list of ${plural(typeOf(schema.items, listed))}`;
  if (schema.type === "object") return objectType(schema, listed);
  if (schema.type === "string") return FORM_BY_PATTERN.get(schema.pattern) ?? FORMATS[schema.format] ?? "text";
  return [schema.type ?? "JSON"].flat().join(" or ");
}

function boundsOf({ minimum, exclusiveMinimum, maximum, maxItems, maxLength }) {
  const most = maxItems ?? maxLength ?? maximum;
  const bounds = [
    minimum > Number.MIN_SAFE_INTEGER && `at least ${figure(minimum)}`,
    exclusiveMinimum !== undefined && `above ${figure(exclusiveMinimum)}`,
    most < Number.MAX_SAFE_INTEGER && `at most ${figure(most)}${maxLength ? " characters" : ""}`,
  ];
  return bounds.filter(Boolean).join(", ");
}

function defaultOf({ default: value }) {
  const text = typeof value === "string" ? value : JSON.stringify(value);
  return ![undefined, "", "[]", "{}"].includes(text) && `default ${code(text)}`;
}

/**
 * `isInput` is for what a user writes, which has limits and defaults. The keys of inner objects are listed down to
 * `depth`, or left to the caller if it `hasSections` for them.
 */
export function fieldList(
  { properties = {}, required = [] },
  { isInput = false, depth = 0, hasSections = false } = {},
) {
  return list(Object.entries(properties), ([key, schema]) => {
    const inner = depth > 0 ? explainedIn(schema) : [];
    const isRequired = required.includes(key);
    const terms = isInput
      ? [boundsOf(schema), isRequired && "required", defaultOf(schema)]
      : [!isRequired && "optional"];
    const lists = inner.map((object) => indented(fieldList(object, { isInput, depth: depth - 1 })));
    return [
      entry(key, [typeOf(schema, hasSections ? explainedIn(schema) : inner), ...terms], schema.description),
      ...lists,
    ].join("\n");
  });
}
