import { isDeepStrictEqual } from "node:util";
import type { Event } from "../../../schemas/events.ts";
import type { Summary } from "../../../schemas/summary.ts";
import { check } from "../check.ts";
import { isOfSaga } from "../sagas.ts";
import type { Tree } from "../tree.ts";
import type { Bank, Transfer, Try } from "./bank.ts";
import { type Books, checkRecorded, describe } from "./books.ts";
import { People } from "./people.ts";

interface Payer {
  readonly parent: Payer | undefined;
  /** Or one of a child team's own steps. */
  readonly isItem: boolean;
  /** Or the step of a child team. */
  isList: boolean;
  hasFailed: boolean;
  /** When it was last made to do its work again. */
  redoneSeq: number;
  /** When anything last happened that could cost it its work. */
  shakenSeq: number;
}

const SHAKES = ["task.invalidated", "task.sent_back", "task.failed", "task.cancelled", "task.skipped", "plan.revised"];

/** From the run's own step down. */
const lineOf = (payer: Payer | undefined): Payer[] => (payer ? [...lineOf(payer.parent), payer] : []);

function isGuarded({ team, tool: name }: Try): boolean {
  const tool = team.tools[name];
  const isCheck = team.plan?.some((step) => step.tool === name && step.reviews?.length);
  return !isCheck && (tool?.kind !== "command" || tool.network);
}

/**
 * The erratic model has no orders, so what it intends is read from what it could know. A call is a further payment while
 * its step knows of all its earlier ones, and a repeat once one of those went unanswered or its work was thrown away.
 */
export class CallBooks implements Books {
  readonly #bank: Bank;
  readonly #people = new People();
  readonly #forks = new Set<string>();
  /** These three are of the first run alone, since a fork asks about every new payment. */
  readonly #payers = new Map<string, Payer>();
  readonly #latest = new Map<string, Try>();
  readonly #answers = new Map<Try, "ok" | "other">();
  readonly #doubts = new Set<string>();
  /** By run and call: those that are being tried, which are not decided again. */
  readonly #decided = new Set<string>();

  constructor(bank: Bank) {
    this.#bank = bank;
  }

  see(event: Event, log: readonly Event[]): void {
    this.#people.see(event, () => this.#bank.transfers);
    if (event.type === "run.forked") {
      this.#forks.add(event.run);
      for (const { type, data } of log) if (type === "tool.started") this.#decided.add(`${event.run} ${data.call}`);
    }
    if (event.type === "tool.held" || event.type === "tool.in_doubt")
      this.#decided.delete(`${event.run} ${event.data.call}`);
    if (!this.#forks.has(event.run)) this.#follow(event);
  }

  seeStart(made: Try): void {
    if (isOfSaga(made.tool)) return;
    const isTriedAgain = this.#decided.has(`${made.run} ${made.call}`);
    this.#decided.add(`${made.run} ${made.call}`);
    const isNew = made.transfer.tries.length === 1;
    const needsPerson = isNew && !isTriedAgain && isGuarded(made) && !this.#people.allowAlways(made);
    if (this.#forks.has(made.run)) {
      check(
        !needsPerson || this.#people.allowFork(made, made.call),
        "overpaid",
        `${describe(made)} is a fork's, unasked`,
      );
      return;
    }
    this.#latest.set(made.call, made);
    if (isTriedAgain) return;
    const standing = made.transfer.tries.find((earlier) => this.#surelyStands(earlier));
    check(!standing, "vanished", `the bank takes ${describe(made)} for the call of event ${standing?.seq}`);
    for (const transfer of isNew ? this.#bank.transfers : []) {
      const { paidBy } = transfer;
      if (paidBy?.run !== made.run || paidBy.tool !== made.tool || this.#people.haveSeen(transfer)) continue;
      // Even where nobody is asked, a service that takes keys must know a task's equal call again.
      const isEqual = made.tool === "put" && paidBy.task === made.task && isDeepStrictEqual(paidBy.args, made.args);
      const isRepeat = (needsPerson || isEqual) && this.#isForgotten(transfer, made);
      check(!isRepeat, "overpaid", `${describe(made)} repeats ${describe(paidBy)} unasked`);
    }
  }

  seeRest(summary: Summary, tree: Tree): void {
    const guarded = this.#bank.transfers.filter(({ paidBy }) => paidBy && isGuarded(paidBy));
    checkRecorded(summary, tree, guarded);
  }

  #follow(event: Event): void {
    const payer = this.#payers.get(event.task ?? "");
    if (event.type === "plan.started" || event.type === "plan.revised")
      for (const { taskId, each, team } of event.data.steps) {
        const fresh = {
          parent: payer,
          isItem: !!payer?.isList,
          isList: !!(each ?? team),
          hasFailed: false,
          redoneSeq: 0,
          shakenSeq: 0,
        };
        if (!this.#payers.has(taskId)) this.#payers.set(taskId, fresh);
      }
    if (event.type === "tool.completed" || event.type === "tool.in_doubt") {
      const made = this.#latest.get(event.data.call);
      if (made) this.#answers.set(made, "status" in event.data && event.data.status === "ok" ? "ok" : "other");
    }
    if (event.type === "person.asked" && event.data.topic === "doubt") this.#doubts.add(event.data.id);
    // An answer says that the call took effect, and is its output.
    if (event.type === "person.replied" && "text" in event.data.reply && this.#doubts.has(event.data.question)) {
      const made = [...this.#latest.values()].findLast(({ task }) => task === event.task);
      if (made) this.#answers.set(made, "ok");
    }
    if (!payer) return;
    const isRework = event.type === "task.sent_back" && (event.data.by ?? event.data.command) !== undefined;
    const isRedone = isRework || event.type === "task.invalidated" || event.type === "tool.requested";
    // Items outlast their step, and are sent back one by one.
    if (isRedone && !payer.isList) payer.redoneSeq = event.seq;
    if (isRedone || (SHAKES.includes(event.type) && !("early" in event.data))) payer.shakenSeq = event.seq;
    if (event.type.startsWith("task.")) payer.hasFailed = event.type === "task.failed";
  }

  #surelyStands(made: Try): boolean {
    const line = lineOf(this.#payers.get(made.task));
    return this.#answers.get(made) === "ok" && line.every(({ shakenSeq }) => shakenSeq < made.seq);
  }

  #isForgotten({ tries }: Transfer, later: Try): boolean {
    const callers = lineOf(this.#payers.get(later.task));
    const last = tries.filter((made) => made.run === later.run && this.#latest.get(made.call) === made);
    const isLost = (made: Try): boolean => {
      const line = lineOf(this.#payers.get(made.task));
      // Other steps and other items have their own business.
      const apart = line.find((payer, depth) => callers[depth] && payer !== callers[depth]);
      if (apart && (!apart.parent || apart.isItem)) return false;
      if (this.#answers.get(made) === "other") return true;
      return line.some(({ redoneSeq, hasFailed, parent }) => redoneSeq > made.seq || (hasFailed && parent));
    };
    return (last.length > 0 ? last : tries).every(isLost);
  }
}
