import { isJsonObject, isTooDeep, type Json, TOO_DEEP } from "../../../schemas/json.ts";
import type { Item, JsonObject, Step } from "../../../schemas/types.ts";
import { roundedInPart, tooLong } from "../toolset/long-integers.ts";
import { follow } from "../toolset/pointer.ts";

/** What `$from` calls the run's request. */
export const REQUEST = "request";
/** What it calls the `input` that the team was given as another's step. Without one, that is the request. */
export const TEAM_INPUT = "$input";

export const namesNoStep = (from: string): boolean => from === REQUEST || from === TEAM_INPUT;

export interface Reference {
  readonly from: Json;
  readonly path: Json | undefined;
  /** Where it stands in its step. */
  readonly at: readonly (string | number)[];
}

function find(value: Json | undefined, key: string, at: Reference["at"]): [JsonObject, Reference["at"]][] {
  if (Array.isArray(value)) return value.flatMap((item, index) => find(item, key, [...at, index]));
  if (!isJsonObject(value)) return [];
  if (value[key] !== undefined) return [[value, at]];
  return Object.entries(value).flatMap(([name, item]) => find(item, key, [...at, name]));
}

/** Whether it is a `$from` or an `$item`. The odd type keeps other objects from being narrowed away. */
export const isReference = (value: Json | undefined): value is JsonObject & { readonly isReference?: never } =>
  isJsonObject(value) && (value.$from !== undefined || value.$item !== undefined);

export const holdsReference = (value: Json): boolean =>
  find(value, "$from", []).length + find(value, "$item", []).length > 0;

export const referencesIn = (value: Json | undefined, at: Reference["at"] = []): Reference[] =>
  find(value, "$from", at).map(([{ $from = null, path }, where]) => ({ from: $from, path, at: where }));

/** Those in what the step hands to its agent or tool. */
export const dataReferencesOf = ({ args, input }: Step): Reference[] => [
  ...referencesIn(args, ["args"]),
  ...referencesIn(input, ["input"]),
];

export const referencesOf = (step: Step): Reference[] => [
  ...dataReferencesOf(step),
  ...referencesIn(step.each as Json, ["each"]),
  ...referencesIn(step.when as Json, ["when"]),
];

/** Each `$item`, and where it stands. */
export const itemsUsedBy = ({ args, input }: Step): { pointer: Json | undefined; at: Reference["at"] }[] =>
  [...find(args, "$item", ["args"]), ...find(input, "$item", ["input"])].map(([{ $item }, at]) => ({
    pointer: $item,
    at,
  }));

/** The step whose result holds the list of a step with `each`. */
export const sourceOf = ({ each }: Step): string | undefined => (each && "$from" in each ? each.$from : undefined);

/** Its `when`, if that reads a result. */
export const resultConditionOf = ({ when }: Step): Extract<Step["when"], { $from: string }> | undefined =>
  when && "$from" in when ? when : undefined;

/** The step that must have changed files for this one to run. */
export const changerOf = ({ when }: Step): string | undefined =>
  when && "$changed" in when ? when.$changed : undefined;

/** `needs`, and the steps that `reviews`, `$from` and `$changed` imply. */
export function needsOf(step: Step): string[] {
  const referred = referencesOf(step).flatMap(({ from }) =>
    typeof from === "string" && !namesNoStep(from) ? from : [],
  );
  return [...new Set([...(step.needs ?? []), ...(step.reviews ?? []), ...referred].concat(changerOf(step) ?? []))];
}

export type Resolved = { readonly value: Json } | { readonly problem: string };

/** `subject` is what a message calls `whole`. */
export function partOf(whole: Json | undefined, pointer: string, subject: string): Resolved {
  const value = follow(whole, pointer);
  if (value === undefined)
    return { problem: `${subject} ${isTooDeep(whole) ? TOO_DEEP : `has nothing at "${pointer}"`}` };
  const rounded = pointer !== "" && typeof whole === "string" ? roundedInPart(whole, value) : undefined;
  return rounded === undefined ? { value } : { problem: `in ${subject}, ${tooLong(rounded)}. It must be a string` };
}

/** Fills in each `$from` and, where there is an item, each `$item`. What is filled in is not searched again. */
export function resolveReferences(
  template: Json,
  lookUp: (from: string, path: string) => Resolved,
  item?: Pick<Item, "value">,
): Resolved {
  let problem: string | undefined;
  const take = (found: Resolved): Json => {
    if ("value" in found) return found.value;
    problem ??= found.problem;
    return null;
  };
  const fill = (value: Json): Json => {
    if (Array.isArray(value)) return value.map(fill);
    if (!isJsonObject(value)) return value;
    if (value.$from !== undefined) return take(lookUp(String(value.$from), String(value.path ?? "")));
    if (item && value.$item !== undefined) return take(partOf(item.value, String(value.$item), "the item"));
    return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, fill(inner)]));
  };
  const value = fill(template);
  return problem === undefined ? { value } : { problem };
}
