import type { Draft, Event, Role } from "../../../schemas/types.ts";
import { event } from "./rule.ts";
import type { Task } from "./task.ts";
import { STOP_EVENTS } from "./updates.ts";

/** Calls that were sent to a model service together. */
export interface SentBatch {
  /** Artel's name for it, which is recorded before it is sent. */
  readonly ticket: string;
  /** It has at most so many calls, of this run and of others. */
  readonly size: number;
  readonly sentMs: number;
  /** The service's name for it, unless that was lost. */
  readonly id: string | undefined;
}

/** A run's tasks in one batch. One of them asks the service for all. */
export interface Batch {
  readonly sentMs: number;
  /** The service's name for it. */
  id?: string | undefined;
  readonly waiting: Set<Task>;
  /** Those that are sending it, asking about it, or waiting for a person's word on it. */
  readonly atWork: Set<Task>;
  pollAtMs: number;
  /** One of them has had its answer, so the others need not wait. */
  isOver: boolean;
  /** Whether a person lets its calls be sent again, if it was lost. */
  mayResend?: boolean;
}

/** Calls at the service that nobody waits for any more. They cannot be taken back. */
export interface LeftBatch extends Pick<SentBatch, "id" | "sentMs"> {
  readonly calls: number;
}

const AT_WORK = ["sending", "collecting", "batchLost"];

/** While it only waits for a batch, other tasks have its place. */
export const holdsSlot = ({ kind, state }: Task): boolean =>
  kind.takesSlot && state !== "gathering" && state !== "sending" && state !== "batched";

/** What a task's latest call is charged by. A role of the tier `batch` makes some calls by themselves. */
export const termsOf = ({ context }: Task, { model, tier }: Role): Pick<Role, "model" | "tier"> => ({
  model,
  tier: context.batch ? "batch" : tier === "flex" ? tier : undefined,
});

export const checkOn = ({ waiting: [first] }: Batch): Draft[] => (first ? [event("batch.checking", first, {})] : []);

/** The batches that a run waits for, by ticket. */
export class Batches extends Map<string, Batch> {
  /** By ticket. */
  readonly left: Map<string, LeftBatch> = new Map();
  readonly #of: Map<Task, string> = new Map();

  /** Call it once the task has had the event. A fork that is dormant lets go of its parent's calls. */
  note(task: Task, event: Pick<Event, "type" | "data">, isDormant: boolean): void {
    const { ticket = this.#of.get(task), sentMs = 0 } = task.context.batch ?? {};
    if (ticket === undefined) return;
    const batch: Batch = this.get(ticket) ?? {
      sentMs,
      waiting: new Set(),
      atWork: new Set(),
      pollAtMs: 0,
      isOver: false,
    };
    batch.id ??= task.context.batch?.id;
    const wasWaiting = batch.waiting.delete(task);
    const wasAtWork = batch.atWork.delete(task);
    this.#of.delete(task);
    const members = task.state === "batched" ? batch.waiting : AT_WORK.includes(task.state) ? batch.atWork : undefined;
    members?.add(task);
    if (members) this.#of.set(task, ticket);
    const hasLeft = (wasWaiting || wasAtWork) && !members && (isDormant || STOP_EVENTS.includes(event.type));
    if (hasLeft && batch.mayResend === undefined) {
      const calls = (this.left.get(ticket)?.calls ?? 0) + 1;
      this.left.set(ticket, { id: batch.id, sentMs: batch.sentMs, calls });
    }
    if ("pollAt" in event.data) batch.pollAtMs = Date.parse(event.data.pollAt);
    if (event.type === "person.replied" && task.state === "batchLost" && "reply" in event.data)
      batch.mayResend = "approve" in event.data.reply && event.data.reply.approve;
    batch.isOver = !("pollAt" in event.data) && (batch.isOver || (wasAtWork && !members));
    if (batch.waiting.size + batch.atWork.size > 0) this.set(ticket, batch);
    else this.delete(ticket);
  }
}
