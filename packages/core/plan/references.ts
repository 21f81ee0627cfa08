import { isJsonObject, isTooDeep, type Json, own, parseJson, TOO_DEEP } from "../../../schemas/json.ts";
import type { Step } from "../../../schemas/types.ts";

/** What `$from` calls the run's request. */
export const REQUEST = "request";

export interface Reference {
  readonly from: Json;
  readonly path: Json | undefined;
  /** Where it stands in its step. */
  readonly at: readonly (string | number)[];
}

function find(value: Json | undefined, at: readonly (string | number)[]): Reference[] {
  if (Array.isArray(value)) return value.flatMap((item, index) => find(item, [...at, index]));
  if (!isJsonObject(value)) return [];
  if (value.$from !== undefined) return [{ from: value.$from, path: value.path, at }];
  return Object.entries(value).flatMap(([key, item]) => find(item, [...at, key]));
}

export const referencesOf = (step: Step): Reference[] => [...find(step.args, ["args"]), ...find(step.input, ["input"])];

/** `needs`, and the steps that `reviews` and `$from` imply. */
export function needsOf(step: Step): string[] {
  const referred = referencesOf(step).flatMap(({ from }) => (typeof from === "string" && from !== REQUEST ? from : []));
  return [...new Set([...(step.needs ?? []), ...(step.reviews ?? []), ...referred])];
}

export function follow(value: Json | undefined, pointer: string): Json | undefined {
  // A command's result is text, even when it printed JSON.
  let reached = pointer !== "" && typeof value === "string" ? parseJson(value) : value;
  for (const token of pointer.split("/").slice(1)) {
    const key = token.replaceAll("~1", "/").replaceAll("~0", "~");
    if (Array.isArray(reached)) reached = /^\d+$/.test(key) ? reached[Number(key)] : undefined;
    else reached = isJsonObject(reached) ? own(reached, key) : undefined;
  }
  return reached;
}

export type Resolved = { readonly value: Json } | { readonly problem: string };

export function resolveReferences(template: Json, resultOf: (from: string) => Json | undefined): Resolved {
  let problem: string | undefined;
  const fill = (value: Json): Json => {
    if (Array.isArray(value)) return value.map(fill);
    if (!isJsonObject(value)) return value;
    if (value.$from === undefined)
      return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, fill(item)]));
    const result = resultOf(String(value.$from));
    const found = follow(result, String(value.path ?? ""));
    if (found === undefined)
      problem ??= `the result of "${value.$from}" ${isTooDeep(result) ? TOO_DEEP : `has nothing at "${value.path ?? ""}"`}`;
    return found ?? null;
  };
  const value = fill(template);
  return problem === undefined ? { value } : { problem };
}
