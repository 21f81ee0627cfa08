import { isDeepStrictEqual } from "node:util";
import type { Event } from "../../schemas/events.ts";
import type { PlannedStep } from "../../schemas/step.ts";
import { check } from "./check.ts";

interface Listed {
  readonly step: PlannedStep;
  /** Task ids by step id, in its plan. */
  readonly peers: ReadonlyMap<string, string>;
  items?: readonly PlannedStep[] | undefined;
  output?: unknown;
  isPassedOver?: boolean;
  isRepeating?: boolean;
}

function parsed(output: unknown): unknown {
  try {
    return typeof output === "string" ? JSON.parse(output) : output;
  } catch {
    return undefined;
  }
}

/** Works out each list and condition for itself. Simulated teams use only paths of one key, and flags that are booleans. */
export class ListAuditor {
  readonly #tasks = new Map<string, Listed>();

  see(event: Event) {
    const at = `event ${event.seq} (${event.type} ${event.task ?? ""})`;
    const task = this.#tasks.get(event.task ?? "");
    if (event.type === "plan.started" || event.type === "plan.revised") {
      const { steps } = event.data;
      const peers = new Map(steps.map(({ id, taskId }) => [id, taskId]));
      for (const step of steps) this.#tasks.set(step.taskId, { ...this.#tasks.get(step.taskId), step, peers });
      if (task?.step.each && !event.data.early) task.items = steps;
    }
    if (!task) return;
    const { when } = task.step;
    const read = when?.path ? this.#tasks.get(task.peers.get(when.$from) ?? "")?.output : undefined;
    const readsProse = typeof read === "string" && parsed(read) === undefined;
    if (event.type === "task.started")
      check(readsProse || this.#isDue(task), "when", `${at} runs a step that was to be passed over`);
    if (["model.requested", "tool.started", "task.completed", "task.passed_over"].includes(event.type))
      check(!readsProse, "when", `${at} goes on with a condition that cannot be read`);
    if (event.type === "task.passed_over") {
      check(!this.#isDue(task), "when", `${at} passes over a step that was to run`);
      Object.assign(task, { output: null, items: undefined, isPassedOver: true });
    }
    if (event.type === "task.started") task.isRepeating = event.data.again !== undefined;
    // A repeat that passes keeps the earlier result.
    if (event.type !== "task.completed" || (task.isRepeating && !event.data.rework)) return;
    Object.assign(task, { output: event.data.output, isPassedOver: false });
    const { step, items = [] } = task;
    if (!step.each) return;
    const list = Array.isArray(step.each) ? step.each : this.#partOf(task, step.each);
    const values = items.map(({ item }) => item?.value);
    check(isDeepStrictEqual(values, list), "each", `${at} has other items than its list`);
    const outputs = items.map(({ taskId }) => this.#tasks.get(taskId)?.output);
    check(isDeepStrictEqual(outputs, task.output), "each", `${at} is not the results of its items, in order`);
  }

  #partOf({ peers }: Listed, { $from, path = "" }: { $from: string; path?: string | undefined }): unknown {
    const whole = parsed(this.#tasks.get(peers.get($from) ?? "")?.output);
    return whole === null || path === "" ? whole : (whole as Record<string, unknown> | undefined)?.[path.slice(1)];
  }

  #isDue(task: Listed): boolean {
    const { each, when } = task.step;
    if (each && !Array.isArray(each) && this.#tasks.get(task.peers.get(each.$from) ?? "")?.isPassedOver) return false;
    return !when || this.#partOf(task, when) === (when.equals ?? true);
  }
}
