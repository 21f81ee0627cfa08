import type { RunState } from "../run/run-state.ts";
import type { Task } from "./task.ts";

/**
 * Something outside that a task's state is waiting on. Two effects of a task are the same if their keys are, and a key
 * holds the seq that asked for it, so the outcome of a superseded attempt matches nothing.
 */
export type Effect = { readonly task: string; readonly key: string } & (
  | { readonly kind: "model"; readonly request: number }
  | { readonly kind: "tool"; readonly call: string }
  | { readonly kind: "retry" | "deadline"; readonly dueMs: number }
  | { readonly kind: "prepare" | "land" }
  /** Has an outcome once the workspace is granted, and then lasts for as long as it is held. */
  | { readonly kind: "hold" }
);

function ofState({ id: task, state, context }: Task): Effect[] {
  const seq = context.enteredSeq;
  switch (state) {
    case "preparing":
      return [{ kind: "prepare", task, key: `prepare ${seq}` }];
    case "thinking":
      return [{ kind: "model", task, key: `model ${seq}`, request: seq }];
    case "backingOff":
      return [{ kind: "retry", task, key: `retry ${seq}`, dueMs: context.retryAtMs }];
    case "acting":
      return context.calls.flatMap(({ id, running }) =>
        running ? { kind: "tool", task, key: `tool ${running.seq}`, call: id } : [],
      );
    case "landing":
      return [{ kind: "land", task, key: `land ${seq}` }];
    default:
      return [];
  }
}

/** What should be running for a task. The runtime starts what is missing and aborts what is not listed. */
export function effectsOf(state: RunState, task: Task): Effect[] {
  if (!task.isActive || state.phase !== "running") return [];
  const { lease, workedMs, workingSinceMs } = task.context;
  const effects = ofState(task);
  if (lease !== undefined && !task.awaitsConsent)
    effects.unshift({ kind: "hold", task: task.id, key: `hold ${lease}` });
  const deadlineMs = state.roleOf(task)?.deadlineMs;
  // A result that is landing was delivered in time.
  if (deadlineMs !== undefined && task.state !== "waiting" && task.state !== "landing") {
    const dueMs = workingSinceMs + deadlineMs - workedMs;
    effects.push({ kind: "deadline", task: task.id, key: `deadline ${task.context.startedSeq} ${dueMs}`, dueMs });
  }
  return effects;
}
