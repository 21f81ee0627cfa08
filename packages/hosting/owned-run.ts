import { hasCode } from "../../schemas/errors.ts";
import { BATCH_STAY_MS, endsSoon } from "../../schemas/summary.ts";
import type { Share } from "../../schemas/types.ts";
import { RunState } from "../core/index.ts";
import { shareOf, shareOfStart } from "../core/state/tenant.ts";
import { waitsOf } from "../core/state/wait.ts";
import { interrupted, type Journal, type Line, RunHost } from "../runtime/index.ts";
import type { Adapters } from "./adapters.ts";
import type { Claim, Custody, Delivery, Purpose, Replayed } from "./custody.ts";
import type { Recent } from "./recent.ts";
import { idTaken, isDamage, notEnded } from "./refusals.ts";
import { RunSlot } from "./run-slot.ts";
import { isForRun } from "./store.ts";
import { addCopy, erase } from "./whole-runs.ts";

export interface OwnerParts {
  readonly custody: Custody;
  readonly adapters: Adapters;
  /** The runs that this process works on, and those that wait their turn. */
  readonly line: Line;
  /** Runs that are likely to be opened next: those that people talk with, and those that a command is for. */
  readonly replayed: Recent<Replayed>;
  readonly maxRuns: number;
  readonly isService: boolean;
  /** Whether a run whose replay throws this may be erased unread. By default only a damaged one may. */
  readonly mayEraseAfter?: ((error: unknown) => boolean) | undefined;
  readonly sliceMs?: number | undefined;
  /** A run had to be let go. Without `run`, commands may have been missed. */
  readonly onError: (error: unknown, run: string | undefined) => void;
}

export interface Attendance {
  /** Someone is there to reply, so the run is followed while it waits for a person. */
  readonly staysWhenWaiting?: boolean;
}

/** A command from this process, whose sender waits to hear of it. */
export interface OwnDelivery extends Delivery {
  /** Its sender follows the run, which is then kept here for a wait that ends soon. */
  readonly attendance?: Attendance | undefined;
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

/** Whether there is such a run, and it has not ended. */
const isUnfinished = ({ state }: RunHost): boolean => state !== undefined && !state.hasEnded;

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
  readonly #slot: RunSlot;
  readonly #inbox: OwnDelivery[] = [];
  /** What it is to be claimed for, though no command asks for that. */
  #leftFor: Purpose | undefined;
  #attendance: Attendance | undefined;
  #leaving: { readonly how: "drain" | "stop"; readonly error: unknown } | undefined;
  #onChange: () => void = () => {};

  /** `onEmpty` is called the moment that it takes no more deliveries. */
  constructor(run: string, parts: OwnerParts, onEmpty: () => void) {
    this.#run = run;
    this.#parts = parts;
    this.#slot = new RunSlot(parts.line, parts.maxRuns, () => this.#onChange());
    this.done = this.#work(onEmpty);
  }

  /** Known once the run has been opened. */
  get share(): Share | undefined {
    return this.#slot.share;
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
    // At once, so that it starts nothing more. The turn waits for that too.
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
      await this.#takeTurn(purpose, first);
    }
    this.#slot.release();
    onEmpty();
    for (const delivery of this.#inbox.splice(0)) await delivery.refuse(interrupted(this.#run));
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
      else rests = await this.#attend(claim, turn);
    } catch (error) {
      failure = error;
      // The store still has it as a run with work, so the next command or owner tries it again.
      this.#leftFor = undefined;
      this.#attendance = undefined;
      onError(error, this.#run);
      if (first && this.#inbox[0] === first) await this.#inbox.shift()?.refuse(error);
    }
    await claim?.release({ rests }).catch((error) => onError(error, this.#run));
    this.turn = undefined;
    end(failure ?? (rests ? undefined : this.#leaving?.error));
  }

  async #addOrErase(claim: Claim, turn: Turn, delivery: OwnDelivery): Promise<void> {
    const { command } = delivery;
    const { adapters, replayed, mayEraseAfter = isDamage } = this.#parts;
    replayed.take(this.#run);
    try {
      await (command.type === "fork"
        ? addCopy(claim, command, adapters)
        : erase(claim, command, adapters, mayEraseAfter));
      delivery.accept?.(turn);
    } catch (error) {
      if (!hasCode(error, "conflict", "not_found")) throw error;
      await delivery.refuse(error);
    }
    this.#inbox.shift();
  }

  /** Returns whether the run has come to rest. It keeps its claim while it waits for a slot, or it would look stopped. */
  async #attend(claim: Claim, turn: Turn): Promise<boolean> {
    this.#inbox.unshift(...claim.posted);
    const hasWork = turn.purpose !== "record";
    if (hasWork && this.#inbox.length === 0) {
      this.#slot.share = this.#parts.custody.shareOf(this.#run);
      await this.#awaitSlot();
    }
    let rests = await this.#host(claim, turn);
    while (hasWork && !rests && !this.#isLeaving) {
      delete turn.host;
      await this.#awaitSlot();
      rests = await this.#host(claim, turn);
    }
    this.#attendance = undefined;
    return rests;
  }

  /** Or until a command comes, which is recorded at once. */
  async #awaitSlot(): Promise<void> {
    void this.#slot.ask({ isUrgent: false });
    while (!this.#slot.isGranted && this.#inbox.length === 0 && !this.#isLeaving) await this.#nextChange();
  }

  /** Only the run, or the command that starts it, tells whose turn it waits for. */
  async #open(claim: Claim, { purpose }: Turn): Promise<Journal> {
    const journal = await claim.open(this.#parts.replayed.take(this.#run));
    const state = journal.state ?? (journal.history.length > 0 ? RunState.from(journal.history) : undefined);
    const command = this.#inbox[0]?.command;
    this.#slot.share = state ? shareOf(state) : command?.type === "start" ? shareOfStart(command) : undefined;
    // What a person has just steered goes before the runs that have yet to start.
    if (purpose !== "record") void this.#slot.ask({ isUrgent: command?.type !== "start" });
    return { ...journal, state };
  }

  /** Returns whether the run has come to rest. */
  async #host(claim: Claim, turn: Turn): Promise<boolean> {
    if (this.#isLeaving) return false;
    const { adapters, replayed, isService, sliceMs } = this.#parts;
    const journal = await this.#open(claim, turn);
    if (this.#isLeaving) return false;
    const isWorking = turn.purpose !== "record" && this.#slot.isGranted;
    const host: RunHost = new RunHost(this.#run, journal, adapters.ports, {
      mode: isWorking ? "work" : "record",
      isService,
      sliceMs,
      isHandingOn: () => this.isHandingOn,
      beforeWaking: () => this.#slot.ask({ isUrgent: true }),
      onIdle: () => {
        if (isWorking) this.#fitSlotTo(host);
        // Most batches leave it at work, and change nothing here.
        if (!isWorking || host.failure || host.isResting || this.#inbox.length > 0) this.#onChange();
      },
    });
    turn.host = host;
    const hasRested = await this.#feed(host, turn, isWorking);
    if (isWorking) await this.#slot.withoutWaiting(() => this.#stop(host));
    else await this.#stop(host);
    if (isWorking) this.#slot.release();
    if (host.failure) throw host.failure;
    const rests = hasRested || !isUnfinished(host);
    const { state, events } = host;
    // The library records a message, and then takes the run again to work on it.
    const isKept = (rests || turn.purpose === "record") && state?.talk.hasBegun;
    if (isKept) replayed.keep(this.#run, { birth: claim.birth(), events, state }, events.length);
    // One that only records cannot tell whether a command has left work to do.
    if (turn.purpose !== "record") this.#leftFor = rests ? undefined : turn.purpose;
    else if (this.#leftFor === "record") this.#leftFor = undefined;
    return rests;
  }

  /** All is recorded by now, so a tool's server that could not be ended changes nothing. */
  #stop(host: RunHost): Promise<void> {
    return (this.#leaving?.how === "drain" ? host.drain() : host.stop()).catch(() => {});
  }

  /** Gives the host its commands for as long as it is needed. Returns whether it has run out of work. */
  async #feed(host: RunHost, turn: Turn, isWorking: boolean): Promise<boolean> {
    while (!this.#leaving && !host.failure) {
      const next = this.#takeNext(host, turn);
      if (next) {
        void this.#give(next, host, turn);
        continue;
      }
      if (isWorking ? host.isResting && !this.#isKept(host) : host.isIdle) return isWorking;
      await this.#nextChange();
    }
    return false;
  }

  #isKept({ state }: RunHost): boolean {
    if (!this.#attendance || !state?.isUnderWay) return false;
    if (this.#attendance.staysWhenWaiting && state.openQuestions.length > 0) return true;
    const nowMs = this.#parts.adapters.ports.clock.now();
    return waitsOf(state).some(({ ofStep, ofBatch, untilMs }) =>
      ofBatch ? untilMs <= ofBatch.sentMs + BATCH_STAY_MS : ofStep && endsSoon(untilMs, nowMs),
    );
  }

  /** The next delivery, unless it has to wait for a turn of its own. */
  #takeNext(host: RunHost, { purpose }: Turn): OwnDelivery | undefined {
    const [next] = this.#inbox;
    if (!next || (purpose === "record" && next.purpose !== "record")) return undefined;
    const isRefused = host.isIdle && isUnfinished(host);
    return isForRun(next.command) || isRefused ? this.#inbox.shift() : undefined;
  }

  async #give(delivery: OwnDelivery, host: RunHost, turn: Turn): Promise<void> {
    const { command, acceptedMs, attendance } = delivery;
    if (attendance && !this.#attendance?.staysWhenWaiting) this.#attendance = attendance;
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
    if (host.isParked) this.#slot.release();
    else if (!this.#slot.isGranted) void this.#slot.ask({ isUrgent: true });
  }

  #nextChange(): Promise<void> {
    return new Promise((resolve) => {
      this.#onChange = resolve;
    });
  }
}
