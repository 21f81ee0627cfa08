import type { ErrorObject } from "ajv";
import type { Json } from "../../../schemas/types.ts";
import { excerpt } from "../../core/text.ts";
import { FORMAT_EXAMPLES } from "./formats.ts";

const MAX_FAULTS_SHOWN = 8;
const MAX_FAULT_CHARS = 1000;

/** The errors of a value under one part of the schema, unless that part lies in another document. */
export type CheckPart = (part: unknown, value: unknown) => readonly ErrorObject[] | undefined;

interface Fault {
  readonly path: string;
  readonly text: string;
  /** The types, or else the values, of which it should have been one. */
  readonly types?: readonly string[] | undefined;
  readonly values?: readonly Json[] | undefined;
}

const list = (values: readonly Json[]): string => values.map((value) => JSON.stringify(value)).join(", ");
const at = (path: string): string => path || "the value";

function wrongType(path: string, types: readonly string[], data: unknown): Fault {
  const found = data === null ? "null" : Array.isArray(data) ? "array" : typeof data;
  return { path, types, text: `${at(path)} must be ${[...new Set(types)].join(" or ")}, not ${found}` };
}

const wrongValue = (path: string, values: readonly Json[]): Fault => ({
  path,
  values,
  text: `${at(path)} must be ${values.length > 1 ? "one of " : ""}${list([...new Set(values)])}`,
});

function faultOf({ keyword, message, params, parentSchema, propertyName, data }: ErrorObject, path: string): Fault {
  if (propertyName !== undefined) {
    const choices = params.allowedValues ? ` (${list(params.allowedValues)})` : "";
    return { path, text: `the name ${list([propertyName])} in ${at(path)} ${message}${choices}` };
  }
  if (keyword === "type") return wrongType(path, [params.type].flat(), data);
  if (keyword === "const" || keyword === "enum") return wrongValue(path, params.allowedValues ?? [params.allowedValue]);
  const extra = params.additionalProperty ?? params.unevaluatedProperty;
  if (extra !== undefined) {
    const allowed = Object.keys(parentSchema?.properties ?? {});
    const others = allowed.length > 0 ? ` (it may have ${list(allowed)})` : "";
    return { path, text: `${at(path)} must NOT have the additional property ${list([extra])}${others}` };
  }
  const example = keyword === "format" && FORMAT_EXAMPLES[params.format];
  return { path, text: `${at(path)} ${message}${example ? `, such as ${list([example])}` : ""}` };
}

/** Of a union's branches, only those that the value was most likely meant for: the rest would mislead. */
function likeliest(branches: readonly Fault[][], path: string, data: unknown): Fault[] {
  const typesOf = (faults: Fault[]): string[] => faults.flatMap((fault) => (fault.path === path && fault.types) || []);
  const rightType = branches.filter((faults) => typesOf(faults).length === 0);
  if (rightType.length === 0) return [wrongType(path, branches.flatMap(typesOf), data)];

  // A tag is the value itself, or a property of it, that some branch allows only one value for.
  const tag = rightType
    .flat()
    .find((fault) => fault.values?.length === 1 && fault.path.lastIndexOf("/") <= path.length);
  const tagsOf = (faults: Fault[]): Json[] =>
    faults.flatMap((fault) => (fault.path === tag?.path && fault.values) || []);
  const rightTag = rightType.filter((faults) => tagsOf(faults).length === 0);
  if (tag && rightTag.length === 0) return [wrongValue(tag.path, rightType.flatMap(tagsOf))];

  const ways = new Set(rightTag.map((faults) => faults.map(({ text }) => text).join(" and ")));
  return ways.size === 1 ? (rightTag[0] ?? []) : [{ path, text: `either ${[...ways].join(", or ")}` }];
}

function faultsOf(errors: readonly ErrorObject[], base: string, checkPart: CheckPart): Fault[] {
  const faults: Fault[][] = [];
  // From the end, since a union's own error follows those of its branches.
  for (let index = errors.length - 1; index >= 0; index--) {
    const error = errors[index] as ErrorObject;
    const path = base + error.instancePath;
    if (error.keyword === "if" || error.keyword === "propertyNames") continue;
    if (error.keyword !== "anyOf" && error.keyword !== "oneOf") {
      faults.push([faultOf(error, path)]);
      continue;
    }
    // The validator stops at the second branch that passes.
    const second: number | undefined = error.params.passingSchemas?.[1];
    const branches = (error.schema as unknown[]).slice(0, second).map((branch) => checkPart(branch, error.data));
    if (!branches.every((each) => each !== undefined)) continue;
    index -= branches.flat().length;
    if (second === undefined)
      faults.push(
        likeliest(
          branches.map((each) => faultsOf(each, path, checkPart)),
          path,
          error.data,
        ),
      );
    else faults.push([{ path, text: `${at(path)} fits several of the forms in oneOf, and must fit only one` }]);
  }
  return faults.reverse().flat();
}

/** Tells a model what to mend, and where. */
export function describeErrors(errors: readonly ErrorObject[], checkPart: CheckPart): string {
  const texts = [...new Set(faultsOf(errors, "", checkPart).map(({ text }) => text))];
  const more = texts.length > MAX_FAULTS_SHOWN ? [`and ${texts.length - MAX_FAULTS_SHOWN} more`] : [];
  return [...texts.slice(0, MAX_FAULTS_SHOWN).map((text) => excerpt(text, MAX_FAULT_CHARS)), ...more].join("; ");
}
