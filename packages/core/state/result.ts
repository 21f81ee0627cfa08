import type { Delivery, Event } from "../../../schemas/types.ts";
import type { Task } from "./task.ts";

export interface Assumption {
  readonly task: string;
  readonly text: string;
}

/** One version of a task's result. It never changes, so a prompt made from it can be rebuilt at any later time. */
export interface Result extends Delivery {
  readonly version: number;
  readonly task: Task;
  /** The results that it was made from. */
  readonly basis: readonly Result[];
  /** Why its step did not run, if it did not. */
  readonly passedOver?: string | undefined;
  /** For a step with `each`, the ids of the tasks that gave the results in its list. */
  readonly items?: readonly string[] | undefined;
  /** Its own assumptions, and those of its children. */
  readonly assumed: readonly Assumption[];
  /** The same, and every assumption made upstream. */
  readonly restsOn: readonly Assumption[];
}

/** Returns one of the lists itself where it can, so that a long chain of steps shares one array. */
export function mergeAssumptions(lists: readonly (readonly Assumption[])[]): readonly Assumption[] {
  const distinct = [...new Set(lists.filter((list) => list.length > 0))];
  return distinct.length > 1 ? [...new Set(distinct.flat())] : (distinct[0] ?? []);
}

export function resultOf(
  task: Task,
  event: Event<"task.completed" | "task.passed_over">,
  basis: readonly Result[],
): Result {
  const { seq } = event;
  if (event.type === "task.passed_over") {
    const restsOn = mergeAssumptions(basis.map((result) => result.restsOn));
    return { output: null, passedOver: event.data.reason, version: seq, task, basis, assumed: [], restsOn };
  }
  const { data } = event;
  const items = task.kind.hasParts ? task.parts.map(({ id }) => id) : undefined;
  const own = (data.assumptions ?? []).map((text) => ({ task: task.id, text }));
  const ofChildren = task.plans.flatMap((plan) => plan.steps.map((child) => child.result?.assumed ?? []));
  const assumed = mergeAssumptions([...ofChildren, own]);
  const restsOn = mergeAssumptions([...basis.map((result) => result.restsOn), assumed]);
  return { ...data, version: seq, task, basis, assumed, restsOn, items };
}

/** The results behind `basis`, nearest first. */
export function* furtherUpstream(basis: readonly Result[]): Generator<Result> {
  const reached = new Set(basis);
  for (const result of reached) {
    for (const earlier of result.basis) {
      if (reached.has(earlier)) continue;
      reached.add(earlier);
      yield earlier;
    }
  }
}
