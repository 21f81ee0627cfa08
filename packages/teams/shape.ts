import { z } from "zod";
import { CAPS } from "../../schemas/caps.ts";
import { isJsonObject, nestsDeeperThan } from "../../schemas/json.ts";
import type { Problem } from "../core/index.ts";
import { choices, nearestName, quote } from "../core/text.ts";

type Path = Problem["path"];
type Issue = z.core.$ZodIssue;

export type Checked<Value> = { readonly value: Value } | { readonly problems: readonly Problem[] };

/** Finding the nearest name for each of thousands of mistakes would take long and help nobody. */
export const MAX_PROBLEMS = 20;

const KIND_NAMES: Readonly<Record<string, string>> = {
  string: "text",
  number: "a number",
  int: "a whole number",
  boolean: "true or false",
  array: "a list",
  object: "keys with values",
  record: "keys with values",
};

const valueAt = (root: unknown, path: Path): unknown =>
  path.reduce<unknown>((value, key) => (value as Record<string | number, unknown> | undefined)?.[key], root);

function shown(value: unknown): string {
  if (value === null || value === undefined) return "nothing";
  if (value instanceof z.ZodType)
    return "a zod schema, which only a role's input and output and a function's parameters may be";
  if (typeof value === "object") return Array.isArray(value) ? "a list" : "keys with values";
  return typeof value === "string" ? quote(value) : String(value);
}

/** The keys that `schema` allows at `path`. */
function keysAt(schema: z.core.$ZodType, path: Path): string[] {
  const [key, ...rest] = path;
  if (schema instanceof z.ZodUnion) return schema.options.flatMap((option) => keysAt(option, path));
  if (schema instanceof z.ZodArray) return keysAt(schema.element, rest);
  if (schema instanceof z.ZodRecord) return key === undefined ? [] : keysAt(schema.valueType, rest);
  if (schema instanceof z.ZodObject)
    return key === undefined ? Object.keys(schema.shape) : keysAt(schema.shape[key], rest);
  const { innerType } = schema._zod.def as { innerType?: z.core.$ZodType };
  return innerType ? keysAt(innerType, path) : [];
}

const sentence = (text: string): string => `${text.charAt(0).toUpperCase()}${text.slice(1)}.`;

/** Zod's wording where a schema has none of its own. */
function wording(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === "invalid_type") return `expected ${KIND_NAMES[issue.expected] ?? issue.expected}`;
  if (issue.code !== "too_small" && issue.code !== "too_big") return undefined;
  if (issue.code === "too_small" && issue.origin !== "number" && issue.minimum === 1) return "it cannot be empty";
  const [limit, inclusive, exclusive] =
    issue.code === "too_small" ? [issue.minimum, "at least", "more than"] : [issue.maximum, "at most", "less than"];
  const bound = `${issue.inclusive ? inclusive : exclusive} ${limit}`;
  if (issue.origin === "array") return `it can have ${bound} items`;
  return issue.origin === "string" ? `it can have ${bound} characters` : `it must be ${bound}`;
}

/** Whether text would have done in place of the value. */
const wantsText = (issue: Issue): boolean =>
  issue.code === "invalid_union"
    ? issue.errors.flat().some((inner) => inner.path.length === 0 && wantsText(inner))
    : issue.code === "invalid_type" && issue.expected === "string";

/** The paths at which text would have done, also inside a value that has several forms. */
export const pathsWantingText = (issues: readonly Issue[], base: Path = []): Path[] =>
  issues.flatMap((issue) => {
    const path = [...base, ...(issue.path as Path)];
    const inner = issue.code === "invalid_union" ? issue.errors.flat().filter((each) => each.path.length > 0) : [];
    return [...(wantsText(issue) ? [path] : []), ...pathsWantingText(inner, path)];
  });

const IN_QUOTES = 'Put text with "{" or ": " in quotes.';

/** Of the forms that a value may take, the mistakes in the one that it was meant to be. */
function likeliest(forms: readonly Issue[][], value: unknown): readonly Issue[] {
  const fitsKind = (issues: Issue[]): boolean =>
    !issues.some(
      ({ code, path }) =>
        path.length === 0 && (code === "invalid_type" || (code === "invalid_value" && typeof value !== "string")),
    );
  return forms.find(fitsKind) ?? forms[0] ?? [];
}

function* problemsOf(issues: readonly Issue[], base: Path, schema: z.ZodType, root: unknown): Generator<Problem> {
  for (const issue of issues) {
    const path = [...base, ...(issue.path as Path)];
    const value = valueAt(root, path);
    if (issue.code === "unrecognized_keys") {
      const valid = keysAt(schema, path);
      for (const key of issue.keys) {
        yield { path: [...path, key], message: `Unknown key ${quote(key)}. ${choices(key, valid)}` };
      }
    } else if (issue.code === "invalid_union") {
      const keys = keysAt(schema, path);
      const isLongForm = (key: string): boolean => nearestName(key, keys) !== undefined;
      if (wantsText(issue) && isJsonObject(value) && keys.length > 0 && !Object.keys(value).some(isLongForm))
        yield { path, message: `Expected text, or { ${keys.join(", ")}: … }, but found other keys. ${IN_QUOTES}` };
      else yield* problemsOf(likeliest(issue.errors, value), path, schema, root);
    } else if (issue.code === "invalid_key") {
      yield { path, message: `${quote(String(path.at(-1)))} is not a valid name: ${issue.issues[0]?.message}.` };
    } else if (issue.code === "invalid_value") {
      yield { path, message: `Found ${shown(value)}. ${choices(String(value), issue.values.map(String))}` };
    } else if (issue.code !== "invalid_type") {
      // The value is left out, since it may be a key that was pasted in by mistake.
      yield { path, message: sentence(issue.message) };
    } else if (value === undefined && path.length > 0) {
      yield { path, message: `The key ${quote(String(path.at(-1)))} is missing. Add it.` };
    } else if (issue.expected === "string" && isJsonObject(value)) {
      yield { path, message: `Expected text, but found keys with values. ${IN_QUOTES}` };
    } else {
      yield { path, message: sentence(`${issue.message}, but found ${shown(value)}`) };
    }
  }
}

/** Zod drops this key from a record without a word. */
function* reservedKeys(value: unknown, path: Path): Generator<Problem> {
  if (!isJsonObject(value) && !Array.isArray(value)) return;
  for (const [key, inner] of Object.entries(value)) {
    const here = [...path, Array.isArray(value) ? Number(key) : key];
    if (key === "__proto__") yield { path: here, message: 'The name "__proto__" is reserved. Choose another.' };
    else yield* reservedKeys(inner, here);
  }
}

export function firstProblems(...sources: Iterable<Problem>[]): Problem[] {
  const problems: Problem[] = [];
  for (const source of sources)
    for (const problem of source) {
      problems.push(problem);
      if (problems.length === MAX_PROBLEMS) return problems;
    }
  return problems;
}

export const TOO_DEEP = `It nests more than ${CAPS.nestingLevels} levels deep, or contains itself. Flatten it.`;

/** Parses with `schema`, and words each mistake for the person who wrote the value. */
export function parseWorded<Schema extends z.ZodType>(schema: Schema, value: unknown): Checked<z.output<Schema>> {
  // To compile a schema takes longer than to parse one value.
  const parsed = schema.safeParse(value, { error: wording, jitless: true });
  if (parsed.success) return { value: parsed.data };
  return { problems: firstProblems(problemsOf(parsed.error.issues, [], schema, value)) };
}

/** `parseWorded`, for data that is to be recorded. */
export function checkShape<Schema extends z.ZodType>(schema: Schema, value: unknown): Checked<z.output<Schema>> {
  if (nestsDeeperThan(value, CAPS.nestingLevels)) return { problems: [{ path: [], message: TOO_DEEP }] };
  const checked = parseWorded(schema, value);
  const problems = firstProblems(reservedKeys(value, []), "problems" in checked ? checked.problems : []);
  return problems.length === 0 ? checked : { problems };
}

/** A path as people would write it: `roles.coder.tools[2]`. */
export const keyOf = (path: Path): string =>
  path.map((key, at) => (typeof key === "number" ? `[${key}]` : at === 0 ? key : `.${key}`)).join("");
