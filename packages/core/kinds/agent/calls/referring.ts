import { isJsonObject, parseJson } from "../../../../../schemas/json.ts";
import type { Json } from "../../../../../schemas/types.ts";
import type { Calling } from "../../../state/rule.ts";
import type { Task } from "../../../state/task.ts";
import { partOf, type Resolved, referencesIn, resolveReferences } from "../../../team/references.ts";
import { choices, quote } from "../../../text.ts";
import { findTask } from "./asking.ts";

/** An agent can hand on the results of its children, and those that its own task rests on. */
function isAtHand(task: Task, other: Task): boolean {
  const isChild = (other.step.item ? other.parent : other)?.parent === task;
  return other.result !== undefined && (isChild || task.needs.includes(other));
}

export function referredTask({ state, task }: Calling, name: string): Task | { readonly problem: string } {
  const found = findTask(state, task, name, (other) => isAtHand(task, other));
  if (found) return found;
  const ids = state.steps.filter((other) => isAtHand(task, other)).map(({ id }) => id);
  return { problem: `${quote(name)} is no task whose result you have. ${choices(name, ids).slice(0, -1)}` };
}

const isOnlyReference = (value: Json | undefined): boolean =>
  isJsonObject(value) &&
  typeof value.$from === "string" &&
  Object.keys(value).every((key) => key === "$from" || key === "path");

/** Fills in the references in a result. Undefined if it has none, or if what looks like one is meant as it stands. */
export function resolveResult(calling: Calling, result: Json): Resolved | undefined {
  const asJson = typeof result === "string" && result.includes("$from") ? parseJson(result) : undefined;
  const template = isOnlyReference(asJson) ? (asJson as Json) : result;
  if (referencesIn(template).length === 0) return undefined;
  const resolved = resolveReferences(template, (from, path) => {
    const found = referredTask(calling, from);
    return "problem" in found ? found : partOf(found.result?.output, path, `the result of "${from}"`);
  });
  const mayDelegate = !!calling.state.roleOf(calling.task)?.delegates.length;
  return mayDelegate || (isOnlyReference(template) && "value" in resolved) ? resolved : undefined;
}
