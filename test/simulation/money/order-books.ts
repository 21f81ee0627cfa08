import type { Event } from "../../../schemas/events.ts";
import type { Summary } from "../../../schemas/summary.ts";
import { check } from "../check.ts";
import type { Tree } from "../tree.ts";
import type { Bank, Transfer, Try } from "./bank.ts";
import { type Books, checkRecorded, describe, teamAt } from "./books.ts";
import { jobIn } from "./clerks.ts";
import { isYes, People } from "./people.ts";
import { FINANCE, needsApproval, orderOf, PRICE, type Shop } from "./shop.ts";

const total = (transfers: readonly Transfer[]): number =>
  transfers.reduce((sum, { paidBy }) => sum + Number(paidBy?.args.cents), 0);

/**
 * Every order is owed its price, and no model of the shop ever means to pay more. So what the bank pays beyond that is a
 * repeat, and takes a person who approved with the earlier call in view.
 */
export class OrderBooks implements Books {
  readonly #shop: Shop;
  readonly #bank: Bank;
  readonly #people = new People();
  /** A person allowed them, whatever else had been paid or would be. */
  readonly #allowed = new Set<Transfer>();
  /** By their run and call. */
  readonly #inFlight = new Map<string, Try>();
  /** By its id, what a fork's parent had paid after the cut, and had in flight, when the fork was made. */
  readonly #forks = new Map<string, { readonly paid: Transfer[]; readonly inFlight: Transfer[] }>();
  /** The children that a person has set to work again beside their parent, each with the order of its job. */
  readonly #revived: { readonly run: string; readonly task: string | undefined; readonly order: number | undefined }[] =
    [];

  constructor(shop: Shop, bank: Bank) {
    this.#shop = shop;
    this.#bank = bank;
  }

  see(event: Event, log: readonly Event[]): void {
    this.#people.see(event, () => this.#bank.transfers);
    if (event.type === "tool.completed" || event.type === "tool.in_doubt" || event.type === "tool.held")
      this.#inFlight.delete(`${event.run} ${event.data.call}`);
    if (event.type === "run.forked") {
      const { from, at } = event.data;
      const paid = this.#bank.transfers.filter(({ paidBy }) => paidBy?.run === from && paidBy.seq > at);
      const inFlight = [...this.#inFlight.values()].flatMap(({ run, transfer }) => (run === from ? transfer : []));
      this.#forks.set(event.run, { paid, inFlight: [...inFlight, ...(this.#forks.get(from)?.inFlight ?? [])] });
    }
    if (event.type === "task.sent_back" && event.data.command) this.#followRevival(event, log);
    if (event.type === "person.asked" && event.data.tool === "refund" && this.#shop.asksFinance)
      check(event.data.groups?.includes(FINANCE), "consent", `event ${event.seq} asks anybody about a refund`);
  }

  seeStart(made: Try): void {
    this.#inFlight.set(`${made.run} ${made.call}`, made);
    this.#allowIfOrderedTwice(made);
  }

  seePayment(made: Try, log: readonly Event[], isWanted: boolean): void {
    this.#checkConsent(made, log, isWanted);
    const { transfer } = made;
    const order = orderOf(made.args);
    // No fork can know that a call which its parent had in flight will be refused, and then made in other words.
    const isRace = this.#forks.get(made.run)?.inFlight.includes(transfer);
    if (isRace || transfer.tries.some((each) => this.#isAllowed(each))) this.#allowed.add(transfer);
    const unseen = this.#paidFor(order).filter((each) => !this.#allowed.has(each) && !this.#people.haveSeen(each));
    const payments = unseen.map(({ paidBy }) => describe(paidBy as Try));
    check(total(unseen) <= PRICE, "overpaid", `order ${order} got ${total(unseen)} unasked: ${payments.join(", ")}`);
  }

  seeRest(summary: Summary, tree: Tree, log: readonly Event[]): void {
    checkRecorded(summary, tree, this.#bank.transfers);
    if (summary.status !== "completed") return;
    const approved = new Set(
      log.flatMap((event) => (event.type === "person.replied" && isYes(event) ? event.data.question : [])),
    );
    const refused = log.flatMap(({ type, data }) => (type === "person.asked" && !approved.has(data.id) ? data : []));
    for (const order of this.#shop.orders) {
      const paid = total(this.#paidFor(order));
      const isUnknown = summary.effects.some(({ args, outcome }) => orderOf(args) === order && outcome === "unknown");
      const names = new RegExp(`"order": "#?${order}"|by each of these items`);
      const wasAsked = refused.some(({ text, tool }) => tool === "refund" && names.test(text));
      check(
        paid >= PRICE || isUnknown || wasAsked,
        "vanished",
        `${summary.id} completed, and order ${order} got ${paid}`,
      );
    }
  }

  /**
   * A parent that is at work may already be doing the job of a child that came back without it. A person who sends that
   * child back has then given one job to two agents. What had been paid by then is not excused.
   */
  #followRevival({ run, task }: Event, log: readonly Event[]): void {
    const reopened = log.at(-2);
    if (reopened?.type !== "plan.reopened") return;
    const last = log.findLast((event) => event.task === reopened.task && event.type.startsWith("task."));
    if (last?.type === "task.sent_back") return;
    const steps = log.flatMap((event) => (event.type === "plan.started" ? event.data.steps : []));
    const job = jobIn(steps.find(({ taskId }) => taskId === task)?.task ?? "");
    this.#revived.push({ run, task, order: job?.order });
    for (const made of this.#inFlight.values()) this.#allowIfOrderedTwice(made);
  }

  #allowIfOrderedTwice(made: Try): void {
    const order = orderOf(made.args);
    if (this.#revived.some((child) => child.run === made.run && child.task !== made.task && child.order === order))
      this.#allowed.add(made.transfer);
  }

  #paidFor(order: number): Transfer[] {
    return this.#bank.transfers.filter(({ paidBy }) => paidBy && orderOf(paidBy.args) === order);
  }

  #isAllowed(made: Try): boolean {
    if (this.#people.allowAlways(made)) return true;
    const paid = this.#forks
      .get(made.run)
      ?.paid.filter(({ paidBy }) => orderOf((paidBy as Try).args) === orderOf(made.args));
    return paid !== undefined && this.#people.allowFork(made, made.transfer, paid);
  }

  /** Nothing is owed until the gate, the verifier and those who approve the tool have said yes. */
  #checkConsent(made: Try, log: readonly Event[], isWanted: boolean): void {
    const { transfer } = made;
    const { seq } = log.find(({ type, data }) => type === "tool.started" && data.call === made.call) as Event;
    const before = log.slice(0, seq);
    if (this.#shop.hasGate) {
      const reply = before.findLast((event) => event.type === "person.replied" && event.task === "gate");
      check(reply?.type === "person.replied" && isYes(reply), "consent", `${describe(made)} passed a closed gate`);
    }
    if (this.#shop.waitsForVerifier) {
      const verdict = before.findLast(({ type, task }) => task === "verify" && type.startsWith("task."));
      const isVerified = verdict?.type === "task.completed" && !verdict.data.rework;
      check(isVerified, "consent", `${describe(made)} did not wait for the verifier`);
    }
    if (!isWanted && !needsApproval(teamAt(log, seq).tools.refund, made.args)) return;
    const isApproved = transfer.tries.some((each) => this.#people.approve(each, transfer, FINANCE));
    check(isApproved, "consent", `${describe(made)} was not approved by ${FINANCE}`);
  }
}
