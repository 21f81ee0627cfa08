import type { Json, Step, Team } from "../../../schemas/types.ts";
import { quote } from "../text.ts";
import type { Problem } from "./check-steps.ts";
import { itemsUsedBy, referencesOf, sourceOf } from "./references.ts";
import { allows, lookInto, shapeOf } from "./shapes.ts";

/** Finds the paths that can lead nowhere, by the `output` schemas of the roles whose results they point into. */
export function checkPaths(steps: readonly Step[], started: readonly Step[], team: Team): Problem[] {
  const byId = new Map([...started, ...steps].map((step) => [step.id, step]));
  function problemWith(from: Json | undefined, pointer: string, mustBeList = false): string | undefined {
    const source = byId.get(String(from));
    if (!source) return undefined;
    const shape = shapeOf(source, team);
    const found = lookInto(shape, source.id, pointer);
    if ("problem" in found) return found.problem;
    const { schema, root } = found;
    // Text may be JSON.
    const isList = !schema || allows(schema, "array") || (schema === root && schema.type === "string");
    return mustBeList && !isList ? `${shape.subject} has no list at ${quote(pointer)}, which "each" needs.` : undefined;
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
