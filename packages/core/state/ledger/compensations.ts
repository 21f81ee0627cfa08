import type { Event } from "../../../../schemas/types.ts";
import type { Task } from "../task.ts";
import { lineOf } from "../under-review.ts";
import { type Entry, hasLeftItsList, toolAndKey } from "./entry.ts";
import type { Ledger } from "./ledger.ts";

/** Whether its own step is to be done again, or is no longer wanted. A lead that is sent back keeps its steps' results. */
function isLeftBehind({ task: caller }: Entry, event: Event, task: Task): boolean {
  switch (event.type) {
    case "task.invalidated":
    case "task.sent_back":
      return caller === task;
    case "task.failed":
      return caller === task && event.data.feedback !== undefined;
    case "task.cancelled":
      return caller === task && !!task.plan?.isStale;
    case "plan.revised":
      return lineOf(caller).some(hasLeftItsList);
    default:
      return event.type === "task.passed_over";
  }
}

const MAY_LEAVE_CALLS: ReadonlySet<string> = new Set([
  "task.invalidated",
  "task.sent_back",
  "task.failed",
  "task.cancelled",
  "task.passed_over",
  "plan.revised",
]);

/** Follows which calls rework has left to be taken back, and what became of each compensation. */
export class Compensations {
  readonly #stale: Set<Entry> = new Set();

  /** Those that are to be taken back though the run goes on. */
  get stale(): Entry[] {
    for (const entry of this.#stale) if (entry.compensation) this.#stale.delete(entry);
    return this.#stale.size === 0 ? [] : [...this.#stale].filter(({ canBeTakenBack }) => canBeTakenBack);
  }

  /** What its parent has taken back since the cut does not hold for a fork either. */
  inherit(ledger: Ledger, { data }: Event<"run.forked">): void {
    const dead = new Set(data.deadKeys);
    for (const entry of ledger.entries.values())
      if (dead.has(toolAndKey(entry.tool.name, entry.key))) markUndone(ledger, entry);
  }

  /** Call it once the event has been applied. */
  note(ledger: Ledger, event: Event, task: Task): void {
    if (task.takesBack) noteEnd(ledger, event, task, task.takesBack);
    else if (MAY_LEAVE_CALLS.has(event.type))
      for (const entry of ledger.madeUnder(task))
        if (entry.canBeTakenBack && isLeftBehind(entry, event, task)) this.#stale.add(entry);
  }
}

function markUndone(ledger: Ledger, entry: Entry): void {
  entry.mayBeUndone = true;
  entry.isWithdrawn = true;
  ledger.looseEnds.note(entry);
}

function noteEnd(ledger: Ledger, { type }: Event, task: Task, original: Entry): void {
  if (type !== "task.completed" && type !== "task.cancelled") return;
  const tries = ledger.madeUnder(task);
  const hasSucceeded = type === "task.completed";
  if (!hasSucceeded && tries.every(({ outcome }) => outcome === "not_done")) return;
  for (const entry of tries) entry.isSpent = hasSucceeded;
  // Calls under one key have one effect between them.
  for (const entry of [original, ...ledger.underKey(original.tool, original.key)]) {
    entry.compensation ??= task;
    entry.isSpent ||= hasSucceeded;
    markUndone(ledger, entry);
  }
}
