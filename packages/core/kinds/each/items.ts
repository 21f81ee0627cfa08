import { CAPS } from "../../../../schemas/caps.ts";
import { inKeyOrder } from "../../../../schemas/json.ts";
import type { Item, Json, JsonObject, PlannedStep } from "../../../../schemas/types.ts";
import { placeIn, readingsOf, shown } from "../../plan/condition.ts";
import { lookUpIn } from "../../plan/inputs.ts";
import { whyNoRoomFor } from "../../plan/planned-steps.ts";
import type { RuleEnv } from "../../state/rule.ts";
import type { Run } from "../../state/run.ts";
import type { Task } from "../../state/task.ts";
import { dataReferencesOf, resolveReferences, sourceOf } from "../../team/references.ts";
import { freeName } from "../../team/root-steps.ts";

const KEY_CHARS = 16;

type Listing =
  { readonly list: readonly Json[]; readonly parts: JsonObject | undefined } | { readonly problem: string };

/** An item does not rest on the result that holds its list, so it carries what else the step takes from there. */
function listOf(state: Run, task: Task): Listing {
  const { step, context } = task;
  const lookUp = lookUpIn(state, task, context.basis);
  const found = resolveReferences(step.each as Json, lookUp);
  if ("problem" in found) return found;
  const source = sourceOf(step) ?? "";
  const path = step.each && "path" in step.each ? step.each.path : "";
  const list = readingsOf(found.value, path).find(Array.isArray);
  if (!list) return { problem: `${placeIn(source, path)} is ${shown(found.value)}, which is no list` };
  const parts: Record<string, Json> = {};
  for (const { path = "" } of dataReferencesOf(step).filter(({ from }) => from === source)) {
    const part = lookUp(source, String(path));
    if ("problem" in part) return part;
    parts[String(path)] = part.value;
  }
  return { list, parts: Object.keys(parts).length > 0 ? parts : undefined };
}

/** Equal items are told apart by a number. `repeats` has how many there are of each so far. */
export function nextKey(
  repeats: ReadonlyMap<string, number> | undefined,
  digest: RuleEnv["digest"],
  value: Json,
  parts?: JsonObject,
): string {
  const content = digest(JSON.stringify([value, parts], inKeyOrder)).slice(0, KEY_CHARS);
  return `${content}-${(repeats?.get(content) ?? 0) + 1}`;
}

export function countRepeat(repeats: Map<string, number>, key: string): void {
  const dash = key.lastIndexOf("-");
  repeats.set(key.slice(0, dash), Number(key.slice(dash + 1)));
}

export const itemStep = ({ step: { role, tool } }: Task, id: string, item: Item): PlannedStep => ({
  id,
  taskId: id,
  ...(role !== undefined && { role }),
  ...(tool !== undefined && { tool }),
  needs: [],
  item,
});

/** A step for each item. One that was in an earlier list keeps its task. */
export function itemSteps(state: Run, task: Task, { digest }: RuleEnv): PlannedStep[] | { problem: string } {
  const listing = listOf(state, task);
  if ("problem" in listing) return listing;
  const { list, parts } = listing;
  if (list.length > CAPS.planSteps)
    return { problem: `it has ${list.length} items, and the most is ${CAPS.planSteps}` };
  const earlier = [...(task.everyPlan[0]?.tasks.values() ?? [])];
  const known = new Map(earlier.map(({ id, step }) => [step.item?.key, id]));
  const repeats = new Map<string, number>();
  let added = 0;
  const steps = list.map((value, index): PlannedStep => {
    const item: Item = { key: nextKey(repeats, digest, value, parts), value, ...(parts && { parts }) };
    countRepeat(repeats, item.key);
    const kept = known.get(item.key);
    if (kept !== undefined) return itemStep(task, kept, item);
    added++;
    // Items that began early are numbered by their places, and leave gaps.
    const number = task.everyPlan[0]?.context.earlySeq ? index + 1 : earlier.length + added;
    const id = freeName(`${task.id}.${number}`, (name) => state.tasks.has(name), 2);
    return itemStep(task, id, item);
  });
  const problem = whyNoRoomFor(state, added);
  return problem ? { problem } : steps;
}

/** An item's whole step. It rests on the list's other needs, and on the list itself only if it reviews that. */
export function itemOf(owner: PlannedStep, { id, taskId, item }: PlannedStep): PlannedStep {
  const { each: _, when: __, eager: ___, needs, ...shared } = owner;
  const source = sourceOf(owner);
  return {
    ...shared,
    id,
    taskId,
    item,
    needs: needs.filter((need) => need !== source || owner.reviews?.includes(need)),
  };
}
