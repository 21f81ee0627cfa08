import { hasCode, messageOf } from "../../schemas/errors.ts";
import type { Command } from "../../schemas/types.ts";
import { entryOf, RunState } from "../core/index.ts";
import { unknownRun } from "../runtime/index.ts";
import { type Adapters, remainsOf } from "./adapters.ts";
import type { Admission, Ticket } from "./admission.ts";
import { OwnedRun } from "./owned-run.ts";
import { idTaken, isDamage, notEnded } from "./refusals.ts";
import type { Delivery, Share } from "./store.ts";

export interface QueueContext {
  readonly share: Share;
  readonly adapters: Adapters;
  readonly admission: Admission;
  readonly isHandingOn: () => boolean;
  /** The whole share cannot go on. */
  readonly onLogFailure: (error: unknown) => void;
  /** Only this run cannot. It stays live, so the next command or owner tries it again. */
  readonly onRunFailure: (error: unknown, run: string) => void;
}

type RunDelivery = Delivery & { readonly command: Command };

const isForRun = (delivery: Delivery | undefined): delivery is RunDelivery =>
  delivery !== undefined && delivery.command.type !== "delete" && delivery.command.type !== "fork";

const isOfLog = (error: unknown): boolean => hasCode(error, "unavailable", "fenced", "interrupted");

/**
 * All that happens to one run on its worker, in order, from a command or a takeover until the run rests. A command is
 * recorded at once even if the worker is full; only the work that follows from it waits for a ticket.
 */
export class RunQueue {
  readonly done: Promise<void>;
  readonly #run: string;
  readonly #context: QueueContext;
  /** The store caps how many deliveries are open. */
  readonly #inbox: Delivery[] = [];
  #ticket: Ticket | undefined;
  #owned: OwnedRun | undefined;
  #leaving: "drain" | "stop" | undefined;
  #wake: () => void = () => {};
  /** Resolves when the ticket that it has asked for is granted, or given up. */
  #admitted: Promise<void> = Promise.resolve();
  #onAdmitted: () => void = () => {};

  /** `onEmpty` is called the moment that it takes no more deliveries. */
  constructor(run: string, context: QueueContext, onEmpty: () => void) {
    this.#run = run;
    this.#context = context;
    this.done = this.#work(onEmpty);
  }

  deliver(delivery: Delivery): void {
    this.#inbox.push(delivery);
    this.#wake();
  }

  afterOnceCalls(): Promise<void> | undefined {
    return this.#owned?.host.afterOnceCalls();
  }

  /** What is still in the inbox goes to the next owner. */
  leave(how: "drain" | "stop"): void {
    this.#leaving = how;
    this.#owned?.leave(how);
    this.#onAdmitted();
    this.#wake();
  }

  async #work(onEmpty: () => void): Promise<void> {
    const { share } = this.#context;
    // Lets the first delivery in.
    await undefined;
    for (let isBroken = false; !this.#leaving; ) {
      const [first] = this.#inbox;
      if (!first && (isBroken || !share.isLive(this.#run))) break;
      if (!first || isForRun(first)) this.#requestTicket(first !== undefined && first.command.type !== "start");
      if (!first && !this.#ticket?.isGranted) await this.#nextChange();
      else isBroken = !(await this.#step(first));
    }
    this.#releaseTicket();
    onEmpty();
  }

  /** Returns whether it went well. */
  async #step(first: Delivery | undefined): Promise<boolean> {
    try {
      if (!first || isForRun(first)) await this.#own();
      else await this.#forkOrErase(first).then(() => this.#inbox.shift());
      return true;
    } catch (error) {
      if (isOfLog(error)) {
        this.#leaving = "stop";
        this.#context.onLogFailure(error);
      } else {
        this.#context.onRunFailure(error, this.#run);
        if (first && this.#inbox[0] === first) await this.#refuse(this.#inbox.shift() as Delivery, error);
      }
      return false;
    }
  }

  async #own(): Promise<void> {
    const { share, adapters } = this.#context;
    const journal = await share.journal(this.#run);
    if (this.#leaving) return;
    const purpose = this.#ticket?.isGranted ? "work" : "record";
    const owned: OwnedRun = new OwnedRun(this.#run, journal, purpose, adapters.ports, {
      isService: true,
      // Only a command, by its place in line, shows that no earlier reply is still on its way.
      heardUntil: (_, acceptedMs = 0) => acceptedMs,
      isHandingOn: this.#context.isHandingOn,
      beforeWaking: () => this.#requestTicket(true),
      onIdle: () => {
        if (purpose === "record" || owned.isLeaving) return;
        if (owned.host.isParked) this.#releaseTicket();
        // A person's command sets a parked run going at once, and the next free slot makes up for that.
        else void this.#requestTicket(true);
      },
    });
    this.#owned = owned;
    void owned.done.then(() => this.#wake());
    await this.#feed(owned);
    const error = await owned.done;
    this.#owned = undefined;
    if (purpose === "work") this.#releaseTicket();
    if (error) throw error;
    if (owned.hasRested || owned.host.hasEnded) await share.rest(this.#run);
  }

  async #feed(owned: OwnedRun): Promise<void> {
    const { host, purpose } = owned;
    const sends = new Set<Promise<unknown>>();
    while (!owned.isLeaving) {
      const [next] = this.#inbox;
      if (isForRun(next)) {
        this.#inbox.shift();
        const sent: Promise<unknown> = host
          .send(next.command, next.acceptedMs)
          .catch((error) => (isOfLog(error) ? undefined : this.#refuse(next, error)))
          .then(() => sends.delete(sent));
        sends.add(sent);
      } else if (next && sends.size > 0) await Promise.all(sends);
      else if (next && purpose === "work" && !host.isResting && !host.hasEnded) {
        this.#inbox.shift();
        await this.#refuse(next, next.command.type === "fork" ? idTaken(this.#run) : notEnded(this.#run));
      } else await this.#nextChange();
    }
  }

  /** The sender has checked the same, but another command may have come first. */
  async #forkOrErase(delivery: Delivery): Promise<void> {
    const { share, adapters } = this.#context;
    const { command } = delivery;
    if (command.type === "fork") {
      if ((await share.journal(this.#run)).history.length > 0) return this.#refuse(delivery, idTaken(this.#run));
      const fork = RunState.from(command.events);
      adapters.inherit(fork);
      return share.addFork(delivery, command.events, entryOf(fork));
    }
    try {
      const { history } = await share.journal(this.#run);
      if (history.length === 0) return await this.#refuse(delivery, unknownRun(this.#run));
      const state = RunState.from(history);
      if (!state.hasEnded) return await this.#refuse(delivery, notEnded(this.#run));
      await adapters.beforeErase(state);
      // First, since after a crash only a command that is not settled comes again.
      await adapters.forget(remainsOf(state)).catch((error) => this.#context.onRunFailure(error, this.#run));
      await share.erase(delivery);
    } catch (error) {
      // A damaged run can be erased too.
      if (!isDamage(error)) throw error;
      await share.erase(delivery);
    }
  }

  #refuse(delivery: Delivery, error: unknown): Promise<void> {
    return this.#context.share.refuse(delivery, messageOf(error)).catch(this.#context.onLogFailure);
  }

  #requestTicket(isUrgent: boolean): Promise<void> {
    if (this.#ticket || this.#leaving) return this.#admitted;
    this.#admitted = new Promise((resolve) => {
      this.#onAdmitted = resolve;
    });
    this.#ticket = this.#context.admission.request(isUrgent, () => {
      this.#onAdmitted();
      this.#wake();
    });
    if (this.#ticket.isGranted) this.#onAdmitted();
    return this.#admitted;
  }

  #releaseTicket(): void {
    this.#onAdmitted();
    this.#ticket?.release();
    this.#ticket = undefined;
  }

  #nextChange(): Promise<void> {
    return new Promise((resolve) => {
      this.#wake = resolve;
    });
  }
}
