import type { Event } from "../../../../schemas/types.ts";
import type { Task } from "../task.ts";
import { lineOf } from "../under-review.ts";
import { type Entry, hasLeftItsList, toolAndKey } from "./entry.ts";
import type { Ledger } from "./ledger.ts";

/** Which calls the event leaves to be taken back. A lead that is sent back keeps its steps' results. */
function leftBehindBy({ type, data }: Event, task: Task): ((entry: Entry) => boolean) | undefined {
  const isDoneAgain =
    type === "task.invalidated" || type === "task.sent_back" || (type === "task.failed" && data.feedback);
  if (isDoneAgain || (type === "task.cancelled" && task.plan?.isStale)) return (entry) => entry.task === task;
  if (type === "plan.revised" && !data.early) return (entry) => lineOf(entry.task).some(hasLeftItsList);
  return type === "task.passed_over" ? () => true : undefined;
}

/** Calls, of which the newest that is still to be taken back is found without going through them all. */
class Owed {
  readonly #entries: Entry[] = [];
  #isSorted = true;

  add(entry: Entry): void {
    this.#entries.push(entry);
    this.#isSorted = false;
  }

  /** Drops those that have been dealt with on the way. */
  findNewest(): Entry | undefined {
    if (!this.#isSorted) this.#entries.sort((a, b) => a.seq - b.seq);
    this.#isSorted = true;
    while (this.#entries.at(-1)?.canBeTakenBack === false) this.#entries.pop();
    return this.#entries.at(-1);
  }
}

/** Follows which calls are to be taken back, and what became of each compensation. */
export class Compensations {
  /** Those that rework has left behind. */
  readonly stale: Owed = new Owed();
  /** Every call that could be, as of the latest event that was no compensation's. */
  #all: Owed | undefined;

  all(ledger: Ledger): Owed {
    if (this.#all) return this.#all;
    this.#all = new Owed();
    for (const entry of ledger.entries.values()) if (entry.canBeTakenBack) this.#all.add(entry);
    return this.#all;
  }

  /** Call it once the event has been applied. */
  note(ledger: Ledger, event: Event, task: Task | undefined): void {
    if (task?.takesBack) {
      noteEnd(ledger, event, task, task.takesBack);
      return;
    }
    this.#all = undefined;
    if (event.type === "run.forked") inherit(ledger, event);
    if (event.type === "run.resumed") forgetDenials(ledger);
    const isLeftBehind = task && leftBehindBy(event, task);
    for (const entry of isLeftBehind ? ledger.madeUnder(task) : []) if (isLeftBehind?.(entry)) this.#leaveBehind(entry);
  }

  #leaveBehind(entry: Entry): void {
    entry.isStale = true;
    if (entry.canBeTakenBack) this.stale.add(entry);
  }
}

/** What its parent has taken back since the cut does not hold for a fork either. */
function inherit(ledger: Ledger, { data }: Event<"run.forked">): void {
  const dead = new Set(data.deadKeys);
  for (const entry of ledger.entries.values())
    if (dead.has(toolAndKey(entry.tool.name, entry.key))) markUndone(ledger, entry);
}

/** A person may have kept a call only so that the run could go on with it. */
function forgetDenials({ entries }: Ledger): void {
  for (const entry of entries.values()) {
    const isKept = entry.compensation?.state === "cancelled" && !entry.mayBeUndone && !entry.isStale;
    if (isKept) entry.compensation = undefined;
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
  for (const entry of [original, ...ledger.twinsOf(original)]) {
    entry.compensation ??= task;
    entry.isSpent ||= hasSucceeded;
    markUndone(ledger, entry);
  }
}
