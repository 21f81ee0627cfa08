import type { Command } from "../../../schemas/commands.ts";
import { ArtelError, messageOf } from "../../../schemas/errors.ts";
import { entryOf, RunState } from "../../core/index.ts";
import type { Delivery, PartitionLog } from "../../log/kafka/index.ts";
import { RunHost, unknownRun } from "../../runtime/index.ts";
import type { Wiring } from "../wiring.ts";
import type { Admission, Ticket } from "./admission.ts";
import { idTaken, isDamage, notEnded } from "./refusals.ts";

export interface SeatContext {
  readonly log: PartitionLog;
  readonly wiring: Wiring;
  readonly admission: Admission;
  /** The partition cannot go on. */
  readonly onLogFailure: (error: unknown) => void;
  /** Only this run cannot. It stays live, so the next command or owner tries it again. */
  readonly onRunFailure: (error: unknown, run: string) => void;
}

type RunDelivery = Delivery & { readonly command: Command };

const isForRun = (delivery: Delivery | undefined): delivery is RunDelivery =>
  delivery !== undefined && delivery.command.type !== "delete" && delivery.command.type !== "fork";

const isOfLog = (error: unknown): boolean =>
  error instanceof ArtelError && ["unavailable", "fenced", "interrupted"].includes(error.code);

/**
 * All that happens to one run on its worker, in order, from a command or a takeover until the run rests. A command is
 * recorded at once even if the worker is full; only the work that follows from it waits for a ticket.
 */
export class RunSeat {
  readonly done: Promise<void>;
  readonly #run: string;
  readonly #context: SeatContext;
  /** The partition's command window caps it. */
  readonly #inbox: Delivery[] = [];
  #ticket: Ticket | undefined;
  #host: RunHost | undefined;
  #leaving: "drain" | "stop" | undefined;
  #wake: () => void = () => {};

  /** `onEmpty` is called the moment that it takes no more deliveries. */
  constructor(run: string, context: SeatContext, onEmpty: () => void) {
    this.#run = run;
    this.#context = context;
    this.done = this.#work(onEmpty);
  }

  deliver(delivery: Delivery): void {
    this.#inbox.push(delivery);
    this.#wake();
  }

  /** What is still in the inbox goes to the next owner. */
  leave(how: "drain" | "stop"): void {
    this.#leaving = how;
    // `#hostOnce` awaits the same, and hears of a failure.
    if (how === "stop") this.#host?.stop().catch(() => {});
    this.#wake();
  }

  async #work(onEmpty: () => void): Promise<void> {
    const { log, admission } = this.#context;
    // Lets the first delivery in.
    await undefined;
    for (let isBroken = false; !this.#leaving; ) {
      const [first] = this.#inbox;
      if (!first && (isBroken || !log.isLive(this.#run))) break;
      if (!first || isForRun(first))
        this.#ticket ??= admission.request(first !== undefined && first.command.type !== "start", () => this.#wake());
      if (!first && !this.#ticket?.isGranted) await this.#nextChange();
      else isBroken = !(await this.#step(first));
    }
    this.#releaseTicket();
    onEmpty();
  }

  /** Returns whether it went well. */
  async #step(first: Delivery | undefined): Promise<boolean> {
    try {
      if (!first || isForRun(first)) await this.#hostOnce();
      else await this.#administer(this.#inbox[0] as Delivery).then(() => this.#inbox.shift());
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

  async #hostOnce(): Promise<void> {
    const { log, wiring } = this.#context;
    const journal = await log.journal(this.#run);
    if (this.#leaving) return;
    const mode = this.#ticket?.isGranted ? "work" : "record";
    const wake = (): void => this.#wake();
    const host = new RunHost(this.#run, journal, wiring.ports, { mode, onIdle: wake, onFailure: wake });
    this.#host = host;
    let hasRested = false;
    try {
      hasRested = await this.#serve(host, mode);
      await (this.#leaving === "drain" ? host.drain() : host.stop());
    } finally {
      this.#host = undefined;
      if (mode === "work") this.#releaseTicket();
    }
    if (host.failure) throw host.failure;
    if (hasRested || host.hasEnded) await log.rest(this.#run);
  }

  /** Returns whether the run has come to rest. A host that only records cannot tell: a reply may have left work. */
  async #serve(host: RunHost, mode: "work" | "record"): Promise<boolean> {
    const sends = new Set<Promise<unknown>>();
    while (!this.#leaving && !host.failure) {
      const [next] = this.#inbox;
      if (isForRun(next)) {
        this.#inbox.shift();
        const sent: Promise<unknown> = host
          .send(next.command)
          .catch((error) => (isOfLog(error) ? undefined : this.#refuse(next, error)))
          .then(() => sends.delete(sent));
        sends.add(sent);
      } else if (next && sends.size > 0) await Promise.all(sends);
      else if (mode === "work" ? host.isResting : host.isIdle) return mode === "work";
      else if (next && mode === "work" && !host.hasEnded) {
        this.#inbox.shift();
        await this.#refuse(next, next.command.type === "fork" ? idTaken(this.#run) : notEnded(this.#run));
      } else await this.#nextChange();
    }
    return false;
  }

  async #administer(delivery: Delivery): Promise<void> {
    const { log, wiring } = this.#context;
    const { command } = delivery;
    if (command.type === "fork") {
      if ((await log.load(this.#run)).events.length > 0) return this.#refuse(delivery, idTaken(this.#run));
      return log.plant(delivery, command.events, entryOf(RunState.from(command.events)));
    }
    try {
      const { events, payloads } = await log.load(this.#run);
      if (events.length === 0) return await this.#refuse(delivery, unknownRun(this.#run));
      const state = RunState.from(events);
      if (!state.hasEnded) return await this.#refuse(delivery, notEnded(this.#run));
      await log.erase(delivery, payloads);
      await wiring.forget(state.context).catch((error) => this.#context.onRunFailure(error, this.#run));
    } catch (error) {
      // A damaged run can be erased too.
      if (!isDamage(error)) throw error;
      await log.erase(delivery, []);
    }
  }

  #refuse(delivery: Delivery, error: unknown): Promise<void> {
    return this.#context.log.refuse(delivery, messageOf(error)).catch(this.#context.onLogFailure);
  }

  #releaseTicket(): void {
    this.#ticket?.release();
    this.#ticket = undefined;
  }

  #nextChange(): Promise<void> {
    return new Promise((resolve) => {
      this.#wake = resolve;
    });
  }
}
