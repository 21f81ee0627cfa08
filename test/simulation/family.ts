import { setImmediate as nextTick } from "node:timers/promises";
import { changeEachTeam } from "../../packages/core/team/child-teams.ts";
import type { Event } from "../../schemas/events.ts";
import type { Team } from "../../schemas/team.ts";
import { withBatches } from "./batches.ts";
import { type Dice, diceFor } from "./dice.ts";
import { Bank } from "./money/bank.ts";
import { BookingBooks } from "./money/bookings.ts";
import type { Books } from "./money/books.ts";
import { CallBooks } from "./money/call-books.ts";
import { OrderBooks } from "./money/order-books.ts";
import { type Shop, someShop } from "./money/shop.ts";
import { withTenants } from "./neighbours.ts";
import { withOutsider } from "./outside.ts";
import { withQueues } from "./queues.ts";
import { someSaga } from "./sagas.ts";
import { Simulation } from "./simulation.ts";
import { someTeam, withOffer, withSetup } from "./teams.ts";

/** A run and its forks, which go on side by side, and what they share. */
export class Family {
  readonly dice: Dice;
  readonly bank: Bank;
  readonly books: Books;
  readonly bookings: BookingBooks;
  /** Every eighth seed has waits, child teams and compensation. */
  readonly isSaga: boolean;
  /** Models and tools mostly do as they should, so that a saga gets far, and is sent back from there. */
  readonly isSmooth: boolean;
  /** Odd seeds are about money. */
  readonly shop: Shop | undefined;
  /** Its models cache what they are sent, so idle agents have that refreshed. */
  readonly hasCache: boolean;
  readonly isService: boolean;
  readonly queues: readonly string[];
  readonly crashOdds: number;
  /** Long outages, many stops in a row, and a word at just the wrong moment would be too rare at the usual odds. */
  readonly theme: "outages" | "stops" | "talk" | undefined;
  /** The folders in which `setup` has succeeded. */
  readonly setUp = new Set<string>();
  /** The sessions of outside agents that have been prompted. */
  readonly briefed = new Set<string>();
  readonly runs: Simulation[] = [];
  /** What people have done to all of its runs. */
  readonly counts = { commands: 0, interventions: 0, tells: 0 };
  /** As the first run starts with it. */
  readonly team: Team;

  constructor(seed: number) {
    this.dice = diceFor(seed);
    const { chance, pick } = this.dice;
    this.shop = seed % 2 === 1 ? someShop(this.dice) : undefined;
    this.isSaga = seed % 8 === 2;
    this.isSmooth = this.isSaga && chance(0.7);
    this.isService = chance(0.5);
    this.crashOdds = pick([0, 0.03, 0.15]);
    this.theme = pick([...(this.shop ? [] : ["outages"]), "stops", "talk", "talk", ...Array(4)]);
    let team = this.shop?.team ?? (this.isSaga ? someSaga(this.dice, this.isSmooth) : someTeam(seed));
    if (!this.shop && chance(0.3)) team = withSetup(team);
    if (!this.shop && chance(0.4)) team = withOffer(team);
    this.queues = this.isService && chance(0.4) ? ["bobs", "bank"] : [];
    if (this.queues.length > 0) team = changeEachTeam(team, withQueues);
    else if (!this.shop && chance(0.25)) team = changeEachTeam(team, withOutsider);
    if (seed % 3 === 0) team = withTenants(team, seed % 9 === 0 ? 2 : 1);
    if (seed % 5 === 0) team = changeEachTeam(team, withBatches);
    this.hasCache = seed % 7 === 0 && team.limits.tokens === undefined;
    this.team = team;
    this.bank = new Bank(this.dice, pick(this.isSmooth ? [0.03, 0.15] : [0.05, 0.2, 0.4]));
    this.bookings = new BookingBooks(this.bank);
    this.books = this.shop ? new OrderBooks(this.shop, this.bank) : new CallBooks(this.bank);
  }

  get logs(): (readonly Event[])[] {
    return this.runs.map(({ log }) => log);
  }

  async run(): Promise<void> {
    new Simulation(this, "run").start(this.team);
    for (;;) {
      await nextTick();
      for (const run of this.runs) run.throwViolation();
      const going = this.runs.filter(({ isOver }) => !isOver);
      if (going.length === 0) break;
      this.dice.pick(going).step();
    }
    for (const run of this.runs) run.checkRequests();
  }
}
