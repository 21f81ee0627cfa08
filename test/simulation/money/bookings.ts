import type { Event } from "../../../schemas/events.ts";
import type { Summary } from "../../../schemas/summary.ts";
import { check } from "../check.ts";
import type { CompensationAuditor } from "../compensations.ts";
import { BOOKINGS, UNDOINGS } from "../sagas.ts";
import type { Bank, Transfer, Try } from "./bank.ts";
import { describe } from "./books.ts";
import { isYes, People } from "./people.ts";

/** The seq of the last try of the call that began at `seq`. Of a `once` call, only that one can have acted. */
function lastTryOf(log: readonly Event[], seq: number): number {
  const later = log.slice(seq - 1).filter(({ task }) => task === log[seq - 1]?.task);
  const end = later.findIndex(({ type }) => type === "tool.requested" || type === "tool.held");
  return later.slice(0, end < 0 ? undefined : end).findLast(({ type }) => type === "tool.started")?.seq ?? seq;
}

/** Balances what the bank has booked against what it has taken back. It goes by what the bank did, whatever it answered. */
export class BookingBooks {
  readonly #bank: Bank;
  readonly #people = new People();
  /** By the id of a fork. */
  readonly #origins = new Map<string, { readonly from: string; readonly at: number }>();
  /** By the id of a fork, what those that it comes from had taken back when it was made. */
  readonly #undoneBefore = new Map<string, Set<Transfer>>();
  /** The payments that took each booking back. */
  readonly #undoings = new Map<Transfer, Try[]>();

  constructor(bank: Bank) {
    this.#bank = bank;
  }

  see(event: Event): void {
    this.#people.see(event, () => this.#bank.transfers);
    if (event.type !== "run.forked") return;
    const { from } = event.data;
    this.#origins.set(event.run, event.data);
    const undone = [...this.#undoings].flatMap(([booked, tries]) =>
      tries.some(({ run }) => run === from) ? booked : [],
    );
    this.#undoneBefore.set(event.run, new Set([...undone, ...(this.#undoneBefore.get(from) ?? [])]));
  }

  seePayment(made: Try, log: readonly Event[]): void {
    if (!UNDOINGS.includes(made.tool)) return;
    const started = log.find(({ task }) => task === made.task);
    check(started?.type === "compensation.started", "taken-back", `${describe(made)} is no compensation's`);
    const booked = this.#transferAt(made.run, lastTryOf(log, started.data.of));
    if (!booked) return;
    const earlier = this.#undoings.get(booked) ?? [];
    const approvals = log.filter(
      (event) => event.task === made.task && event.type === "person.replied" && isYes(event),
    );
    const isApproved = approvals.some(({ seq }) => seq < made.seq);
    // A worker that froze may make its try after the next one, which a person allowed with this one in doubt.
    const hasOvertaken = (next: Try) => approvals.some(({ seq }) => made.seq < seq && seq < next.seq);
    const isAnothers = booked.paidBy !== undefined && booked.paidBy.run !== made.run;
    const isSecond = earlier.some((other) => other.run === made.run && !hasOvertaken(other));
    check(isApproved || !isSecond, "unasked", `${describe(made)} takes a booking back a second time`);
    check(
      isApproved || !isAnothers || !this.#origins.has(made.run),
      "unasked",
      `${describe(made)} undoes another run's`,
    );
    this.#undoings.set(booked, [...earlier, made]);
  }

  /** A run that has ended holds one booking for each step that stands, and no other that nobody was asked about. */
  balance({ id, status }: Summary, log: readonly Event[], calls: CompensationAuditor): void {
    if (calls.wasGivenUp || !["completed", "failed", "cancelled"].includes(status)) return;
    const isUndone = (transfer: Transfer) => this.#undoings.get(transfer)?.some(({ run }) => run === id);
    // A fork that is cut after its parent's end does nothing until it is set going.
    const hasEndedItself =
      (log.findLast(({ type }) => type === "run.completed")?.seq ?? 0) > (this.#origins.get(id)?.at ?? 0);
    const excused = new Set<Transfer | undefined>();
    for (const booking of calls.bookings) {
      const transfer = this.#transferAt(id, lastTryOf(log, booking.seq));
      const stands = status === "completed" && calls.stands(booking);
      const outlastsEnd = calls.hasEverCompleted && calls.isCurrent(booking);
      const wasOthers = booking.fate === "taken back" && this.#origins.has(id);
      // `--always` is the yes that would otherwise be asked for, with the unknown call in view.
      const next = calls.bookings.find(({ task, seq }) => task === booking.task && seq > booking.seq);
      const wasRepeated = !booking.isDone && !booking.isStale && next && this.#people.allowAlways({ ...next, run: id });
      if (stands || outlastsEnd || wasOthers || wasRepeated || booking.fate === "denied") excused.add(transfer);
      if (stands && transfer && hasEndedItself)
        check(
          !isUndone(transfer) && !this.#undoneBefore.get(id)?.has(transfer),
          "hollow",
          `"${booking.task}" of ${id} stands, and its booking was taken back`,
        );
    }
    for (const transfer of this.#bank.transfers) {
      const { paidBy } = transfer;
      if (paidBy?.run !== id || !BOOKINGS.includes(paidBy.tool)) continue;
      const isSettled = isUndone(transfer) || excused.has(transfer) || this.#people.haveSeen(transfer);
      check(isSettled, "left-standing", `${id} is ${status}, and the bank still holds ${describe(paidBy)}`);
    }
  }

  #transferAt(run: string, seq: number): Transfer | undefined {
    const origin = this.#origins.get(run);
    if (origin && seq <= origin.at) return this.#transferAt(origin.from, seq);
    return this.#bank.transfers.find(({ tries }) => tries.some((made) => made.run === run && made.seq === seq));
  }
}
