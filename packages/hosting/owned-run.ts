import { hasCode } from "../../schemas/errors.ts";
import { interrupted, type Line, RunHost, type Slot } from "../runtime/index.ts";
import type { Adapters } from "./adapters.ts";
import type { Claim, Custody, Delivery, Purpose, Replayed } from "./custody.ts";
import { idTaken, notEnded } from "./refusals.ts";
import { isForRun } from "./store.ts";
import { addCopy, erase } from "./whole-runs.ts";

export interface OwnerParts {
  readonly custody: Custody;
  readonly adapters: Adapters;
  /** The runs that this process works on, and those that wait their turn. */
  readonly line: Line;
  readonly maxRuns: number;
  readonly isService: boolean;
  readonly sliceMs?: number | undefined;
  /** A run had to be let go. Without `run`, commands may have been missed. */
  readonly onError: (error: unknown, run: string | undefined) => void;
}

/** A command from this process, whose sender waits to hear of it. */
export interface OwnDelivery extends Delivery {
  readonly known?: Replayed | undefined;
  /** The run is then kept here while it waits for a person. */
  readonly staysWhenWaiting?: boolean | undefined;
  /** The command is durable. */
  accept?(turn: Turn): void;
}

/** One claim on a run, until it is released. */
export interface Turn {
  readonly purpose: Purpose;
  /** Resolves once the run has been let go: with the error, if one kept it from coming to rest. */
  readonly ended: Promise<unknown>;
  host?: RunHost;
}

/**
 * All that happens to one run in this process, in order, from a command or a takeover until it rests. A command is
 * recorded at once even if the process is full. Only the work that follows from it waits for a slot.
 */
export class OwnedRun {
  readonly done: Promise<void>;
  turn: Turn | undefined;
  /** While it is set, the run begins no `once` call. */
  isHandingOn = false;
  readonly #run: string;
  readonly #parts: OwnerParts;
  readonly #inbox: OwnDelivery[] = [];
  /** What it is to be claimed for, though no command asks for that. */
  #leftFor: Purpose | undefined;
  #slot: Slot | undefined;
  #staysWhenWaiting = false;
  #leaving: { readonly how: "drain" | "stop"; readonly error: unknown } | undefined;
  #onChange: () => void = () => {};

  /** `onEmpty` is called the moment that it takes no more deliveries. */
  constructor(run: string, parts: OwnerParts, onEmpty: () => void) {
    this.#run = run;
    this.#parts = parts;
    this.done = this.#work(onEmpty);
  }

  deliver(delivery: OwnDelivery): void {
    this.#inbox.push(delivery);
    this.#onChange();
  }

  takeUp(purpose: Purpose): void {
    this.#leftFor ??= purpose;
  }

  /** A drain lets the `once` calls in flight finish, and a later `stop` cuts it short. */
  leave(how: "drain" | "stop", error: unknown = interrupted(this.#run)): void {
    if (this.#leaving?.how === "stop") return;
    this.#leaving = { how, error };
    // A failure to stop is met where the turn waits for that.
    this.turn?.host?.[how]().catch(() => {});
    this.#onChange();
  }

  get #isLeaving(): boolean {
    return this.#leaving !== undefined;
  }

  async #work(onEmpty: () => void): Promise<void> {
    // Lets the first delivery in.
    await undefined;
    while (!this.#leaving) {
      const [first] = this.#inbox;
      const purpose = first?.purpose ?? this.#leftFor;
      if (!purpose) break;
      // What a person has just steered goes before the runs that have yet to start.
      if (purpose !== "record") this.#askForSlot(first !== undefined && first.command.type !== "start");
      const canGoOn = first !== undefined || purpose === "record" || this.#slot?.isGranted;
      await (canGoOn ? this.#takeTurn(purpose, first) : this.#nextChange());
    }
    this.#releaseSlot();
    onEmpty();
    for (const delivery of this.#inbox.splice(0)) await delivery.refuse(this.#leaving?.error);
  }

  async #takeTurn(purpose: Purpose, first: OwnDelivery | undefined): Promise<void> {
    const { custody, onError } = this.#parts;
    let end = (_error: unknown): void => {};
    const ended = new Promise<unknown>((resolve) => {
      end = resolve;
    });
    const turn: Turn = { purpose, ended };
    let claim: Claim | undefined;
    let rests = false;
    let failure: unknown;
    try {
      claim = await custody.claim(this.#run, purpose);
      this.turn = turn;
      if (first && !isForRun(first.command)) await this.#addOrErase(claim, turn, first);
      else rests = await this.#host(claim, turn, first?.known);
    } catch (error) {
      failure = error;
      // The store still has it as a run with work, so the next command or owner tries it again.
      this.#leftFor = undefined;
      onError(error, this.#run);
      if (first && this.#inbox[0] === first) await this.#inbox.shift()?.refuse(error);
    }
    await claim?.release({ rests }).catch((error) => onError(error, this.#run));
    this.turn = undefined;
    end(failure ?? (rests ? undefined : this.#leaving?.error));
  }

  async #addOrErase(claim: Claim, turn: Turn, delivery: OwnDelivery): Promise<void> {
    const { command } = delivery;
    const { adapters } = this.#parts;
    try {
      await (command.type === "fork" ? addCopy(claim, command, adapters) : erase(claim, command, adapters));
      delivery.accept?.(turn);
    } catch (error) {
      if (!hasCode(error, "conflict", "not_found")) throw error;
      await delivery.refuse(error);
    }
    this.#inbox.shift();
  }

  /** Returns whether the run has come to rest. */
  async #host(claim: Claim, turn: Turn, known: Replayed | undefined): Promise<boolean> {
    const { adapters, isService, sliceMs } = this.#parts;
    const journal = await claim.open(known);
    if (this.#isLeaving) return false;
    const isWorking = turn.purpose !== "record" && this.#slot?.isGranted === true;
    const host: RunHost = new RunHost(this.#run, journal, adapters.ports, {
      mode: isWorking ? "work" : "record",
      isService,
      sliceMs,
      isHandingOn: () => this.isHandingOn,
      beforeWaking: () => this.#askForSlot(true)?.decided,
      onIdle: () => {
        if (isWorking) this.#fitSlotTo(host);
        this.#onChange();
      },
    });
    turn.host = host;
    this.#inbox.unshift(...claim.posted);
    const hasRested = await this.#feed(host, turn, isWorking);
    try {
      await (this.#leaving?.how === "drain" ? host.drain() : host.stop());
    } finally {
      this.#staysWhenWaiting = false;
      if (isWorking) this.#releaseSlot();
    }
    if (host.failure) throw host.failure;
    const rests = hasRested || host.state?.hasEnded !== false;
    // One that only records cannot tell whether a command has left work to do.
    if (turn.purpose !== "record") this.#leftFor = rests ? undefined : turn.purpose;
    else if (this.#leftFor === "record") this.#leftFor = undefined;
    return rests;
  }

  /** Gives the host its commands for as long as it is needed. Returns whether it has run out of work. */
  async #feed(host: RunHost, turn: Turn, isWorking: boolean): Promise<boolean> {
    while (!this.#leaving && !host.failure) {
      const next = this.#takeNext(host, turn);
      if (next) {
        void this.#give(next, host, turn);
        continue;
      }
      const isKept = this.#staysWhenWaiting && host.state?.isUnderWay;
      if (isWorking ? host.isResting && !isKept : host.isIdle) return isWorking;
      await this.#nextChange();
    }
    return false;
  }

  /** The next delivery, unless it has to wait for a turn of its own. */
  #takeNext(host: RunHost, { purpose }: Turn): OwnDelivery | undefined {
    const [next] = this.#inbox;
    if (!next || (purpose === "record" && next.purpose !== "record")) return undefined;
    const isRefused = host.isIdle && host.state?.hasEnded === false;
    return isForRun(next.command) || isRefused ? this.#inbox.shift() : undefined;
  }

  async #give(delivery: OwnDelivery, host: RunHost, turn: Turn): Promise<void> {
    const { command, acceptedMs, staysWhenWaiting = false } = delivery;
    this.#staysWhenWaiting ||= staysWhenWaiting;
    try {
      if (!isForRun(command)) throw command.type === "fork" ? idTaken(this.#run) : notEnded(this.#run);
      await host.send(command, acceptedMs);
      delivery.accept?.(turn);
    } catch (error) {
      await delivery.refuse(error);
    }
  }

  /** A person's command sets a parked run going at once, and the next free slot makes up for that. */
  #fitSlotTo(host: RunHost): void {
    if (host.isParked) this.#releaseSlot();
    else this.#askForSlot(true);
  }

  #askForSlot(isUrgent: boolean): Slot | undefined {
    if (this.#slot || this.#leaving) return this.#slot;
    this.#slot = this.#parts.line.join(this.#parts.maxRuns, { isUrgent });
    if (!this.#slot.isGranted) void this.#slot.decided.then(() => this.#onChange());
    return this.#slot;
  }

  #releaseSlot(): void {
    this.#slot?.release();
    this.#slot = undefined;
  }

  #nextChange(): Promise<void> {
    return new Promise((resolve) => {
      this.#onChange = resolve;
    });
  }
}
