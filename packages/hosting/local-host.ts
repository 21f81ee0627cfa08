import { setTimeout as sleep } from "node:timers/promises";
import { hasCode } from "../../schemas/errors.ts";
import type { Command, CommandOf, Summary } from "../../schemas/types.ts";
import { RunState, summarize } from "../core/index.ts";
import { interrupted, unknownRun } from "../runtime/index.ts";
import type { Adapters, Remains } from "./adapters.ts";
import { Arrivals } from "./arrivals.ts";
import { OwnedRun } from "./owned-run.ts";
import { assertValid, busy, wouldChange } from "./refusals.ts";
import { RunViews } from "./run-views.ts";
import type { ClaimStore, OtherOwner, Purpose, Replayed } from "./store.ts";

export interface LocalOptions {
  /** Does the work of the runs that it is sent commands for, and takes up those that an earlier server left. */
  readonly serving?: boolean | undefined;
  /** How many runs a server works on at once. Past that it refuses new ones as `overloaded`. */
  readonly maxRuns?: number | undefined;
  /** Hears why a served run had to be let go, such as a full disk. It is tried again. */
  readonly onError?: ((error: unknown, run: string | undefined) => void) | undefined;
}

const POLL_MS = 20;
/** An owner that has not answered by then is frozen. What was posted stays in its inbox. */
const MAX_POLLS = 250;
const ADOPTION_MS = 1000;
const DEFAULT_MAX_RUNS = 1000;
/** A run that waits for a model service holds no slot, but it does take memory. */
const RUNS_PER_SLOT = 10;

/** Claims the runs that this process is asked about. Any number of processes may do so on one store. */
export class LocalHost<Wired extends Adapters = Adapters> {
  readonly views: RunViews;
  readonly #store: ClaimStore;
  readonly #wire: () => Promise<Wired>;
  readonly #options: LocalOptions;
  /** `taken` has the ids of the posted commands that the run has been handed. */
  readonly #runs: Map<string, { readonly owned: OwnedRun; readonly taken: Set<string> }> = new Map();
  readonly #arrivals: Arrivals = new Arrivals();
  readonly #adoption: NodeJS.Timeout | undefined;
  readonly #finishingDeletes: Promise<void>;
  #adapters: Promise<Wired> | undefined;
  #stopWatching: (() => void) | undefined;
  #isClosing = false;
  #hasTidied = false;

  constructor(store: ClaimStore, wire: () => Promise<Wired>, options: LocalOptions) {
    this.views = new RunViews(store);
    this.#store = store;
    this.#wire = wire;
    this.#options = options;
    this.#finishingDeletes = this.#finishDeletes().catch((error) => this.#report(error, undefined));
    if (!options.serving) return;
    this.#adoption = setInterval(() => void this.#adopt(), ADOPTION_MS);
    void this.#adopt();
  }

  /** Loaded on first use, since reading a run needs none. */
  get adapters(): Promise<Wired> {
    this.#adapters ??= this.#wire();
    return this.#adapters;
  }

  get isFull(): boolean {
    const { serving = false, maxRuns = DEFAULT_MAX_RUNS } = this.#options;
    if (!serving || this.#runs.size < maxRuns) return false;
    const working = [...this.#runs.values()].filter(({ owned }) => !owned.host.isParked);
    return working.length >= maxRuns || this.#runs.size >= maxRuns * RUNS_PER_SLOT;
  }

  owns(run: string): boolean {
    return this.#runs.has(run);
  }

  whenReleased(run: string): Promise<unknown> | undefined {
    return this.#runs.get(run)?.owned.done;
  }

  /** Resolves once what `work` was given for the run is in the log. */
  async arrival(run: string): Promise<void> {
    await this.#arrivals.of(run);
    this.#assertOpen(run);
  }

  /**
   * Does a run's work in this process, until it ends or, unless told to stay, until it can only wait for a person.
   * @throws ArtelError `run_busy` if another process is at it, and `interrupted` if this is closed first.
   */
  async work(command: CommandOf<"start" | "resume">, { staysWhenWaiting = false } = {}): Promise<Summary> {
    assertValid(command);
    const { done, host } = await this.#arrivals.add(command.run, this.#beginWork(command, staysWhenWaiting));
    this.#tidyAfterDeaths(await this.adapters);
    const error = await done;
    if (error) throw error;
    return host.summary ?? summarize(this.views.known(command.run));
  }

  /** As `work`, but resolves once the command is durable. */
  async begin(command: CommandOf<"start" | "resume">): Promise<void> {
    assertValid(command);
    await this.#arrivals.add(command.run, this.#beginWork(command, false));
    this.#tidyAfterDeaths(await this.adapters);
  }

  /** Records the command as the run's owner, or else posts it to the owner and waits until that has. */
  async send(command: Command): Promise<void> {
    const { run, type } = command;
    const adapters = await this.adapters;
    const acceptedMs = adapters.ports.clock.now();
    this.#assertOpen(run);
    if (!this.owns(run) && !this.#store.find(run))
      await this.#checkBeforeWork(command, adapters, this.views.state(run));
    for (let polls = 0, isPosted = false; polls < MAX_POLLS; polls++) {
      this.#assertOpen(run);
      // Refuses here what the run would refuse, and shows when another process has taken the command.
      const state = this.owns(run) ? undefined : this.views.state(run);
      if (state && !wouldChange(state, command, acceptedMs) && (isPosted || type === "start")) return;
      const owner = this.#own(run, this.#purposeFor(command, adapters), adapters);
      if (owner instanceof OwnedRun) {
        const isDelivered = !owner.isLeaving && (await this.#deliver(command, owner, acceptedMs));
        if (!isDelivered || owner.purpose === "record") await owner.done;
        if (isDelivered) return;
        continue;
      }
      // A resume is for this process to carry out, so it is never left for another.
      if (!owner) {
        if (!isPosted && polls === MAX_POLLS - 1) throw this.#store.lockedOut();
      } else if (type === "resume" && (owner.purpose !== "record" || polls === MAX_POLLS - 1)) throw busy(run, owner);
      else if (type !== "resume" && !isPosted) isPosted = await this.#store.post(command, acceptedMs).then(() => true);
      await sleep(POLL_MS);
    }
  }

  /** Removes what a run that has been erased has left outside the log. */
  async forget(remains: Remains): Promise<void> {
    const { id } = remains;
    const isTaken = id !== undefined && this.#store.find(id) !== undefined;
    const isSpare = remains.isMade && !this.views.isInUse(remains.workspace);
    await (await this.adapters).forget(isTaken ? { ...remains, id: undefined } : remains, { isSpare });
    await this.#store.dropRemains(remains);
  }

  /** A server first lets the `once` calls in flight finish. */
  async close(): Promise<void> {
    this.#isClosing = true;
    clearInterval(this.#adoption);
    this.#store.hurry();
    const runs = [...this.#runs];
    for (const [run, { owned }] of runs) owned.leave(this.#options.serving ? "drain" : "stop", interrupted(run));
    await Promise.all(runs.map(([, { owned }]) => owned.done));
    await this.#finishingDeletes;
    await (await this.#adapters?.catch(() => undefined))?.close();
  }

  async #finishDeletes(): Promise<void> {
    for (const remains of this.#store.leftRemains())
      await this.forget(remains).catch((error) => this.#report(error, remains.id));
  }

  #assertOpen(run: string): void {
    if (this.#isClosing) throw interrupted(run);
  }

  /** Resolves once this process owns the run, and the command is durable. */
  async #beginWork(command: CommandOf<"start" | "resume">, staysWhenWaiting: boolean): Promise<OwnedRun> {
    const { run } = command;
    this.#assertOpen(run);
    const adapters = await this.adapters;
    for (let polls = 0; ; polls++) {
      this.#assertOpen(run);
      const known = polls === 0 && !this.owns(run) ? this.#replay(run) : undefined;
      // Each time, since another process may meanwhile have started the run with another brief.
      if (!this.owns(run)) await this.#checkBeforeWork(command, adapters, known?.state ?? this.views.state(run));
      const owner = this.#own(run, "work", adapters, known);
      if (owner instanceof OwnedRun) {
        if (owner.purpose !== "record" && !owner.isLeaving) {
          owner.staysWhenWaiting ||= staysWhenWaiting;
          if (await this.#deliver(command, owner)) return owner;
        }
        await owner.done;
        continue;
      }
      if (owner) {
        const state = this.views.known(run);
        // What the run would refuse is the better reason to give. Whoever owns an ended run is only tidying up.
        wouldChange(state, command);
        if (!(owner.purpose === "record" || state.hasEnded) || polls >= MAX_POLLS) throw busy(run, owner);
      } else if (polls >= MAX_POLLS) throw this.#store.lockedOut();
      await sleep(POLL_MS);
    }
  }

  /** Not a view's state, since the run's owner takes it ahead of the log. */
  #replay(run: string): Replayed | undefined {
    const birth = this.#store.find(run)?.birth;
    if (birth === undefined) return undefined;
    const events = [...this.#store.read(run)];
    return { birth, events, state: RunState.from(events) };
  }

  /** A new run is claimed by its first append. Returns false if another process won that race, and so has the run. */
  async #deliver(command: Command, { host }: OwnedRun, acceptedMs?: number): Promise<boolean> {
    try {
      await host.send(command, acceptedMs);
      return true;
    } catch (error) {
      if (hasCode(error, "fenced") && command.type === "start" && this.#store.find(command.run)) return false;
      throw error;
    }
  }

  /** Undefined while the store is locked: a command that is given to a run can no longer be refused for that. */
  #own(run: string, purpose: Purpose, { ports }: Adapters, known?: Replayed): OwnedRun | OtherOwner | undefined {
    this.#assertOpen(run);
    const here = this.#runs.get(run)?.owned;
    if (here) return this.#store.isWritable() ? here : undefined;
    const claim = this.#store.claim(run, purpose, known);
    if (!claim || !("append" in claim)) return claim;
    let owned: OwnedRun;
    try {
      owned = new OwnedRun(run, claim, purpose, ports, {
        isService: this.#options.serving,
        heardUntil: (taken) => this.#oldestReplyMs(run, taken),
      });
    } catch (error) {
      claim.release?.().catch(() => {});
      throw error;
    }
    if (this.#runs.size === 0) this.#stopWatching = this.#store.watchInbox(() => this.#readInbox());
    this.#runs.set(run, { owned, taken: new Set() });
    void owned.done.then((error) => {
      this.#runs.delete(run);
      if (this.#runs.size === 0) this.#stopWatching?.();
      if (error && purpose === "serve") this.#report(error, run);
    });
    if (claim.history.length > 0) this.#readInbox();
    return owned;
  }

  /** Of those that wait in the inbox. A process that was suspended, or is busy, has not seen them yet. */
  #oldestReplyMs(run: string, taken: readonly string[]): number {
    const waiting = this.#store
      .inbox()
      .filter(({ command }) => command.run === run && command.type === "reply" && !taken.includes(command.id));
    return Math.min(...waiting.flatMap(({ acceptedMs }) => acceptedMs ?? []));
  }

  #readInbox(): void {
    try {
      for (const { command, acceptedMs } of this.#store.inbox()) {
        const here = this.#runs.get(command.run);
        if (!here || here.owned.isLeaving || here.taken.has(command.id)) continue;
        here.taken.add(command.id);
        // Its sender learns of a refusal from the log.
        here.owned.host.send(command, acceptedMs).catch(() => {});
      }
    } catch (error) {
      for (const { owned } of this.#runs.values()) if (!owned.isLeaving) owned.leave("stop", error);
    }
  }

  /** A server cannot do the work of a run that has function tools, but it can record a reply to one. */
  #purposeFor({ run, type }: Command, adapters: Adapters): Purpose {
    if (!this.#options.serving || ((type === "notified" || type === "undo") && !this.owns(run))) return "record";
    if (type === "start" || this.owns(run)) return "serve";
    const missing = adapters.missingFromProgram(this.views.known(run).team);
    if (missing && type === "resume") throw missing;
    return missing ? "record" : "serve";
  }

  /** Refuses, before anything is recorded, what the run would refuse and what could only fail for want of a key or a tool. */
  async #checkBeforeWork(command: Command, adapters: Adapters, state: RunState | undefined): Promise<void> {
    if (!state) {
      if (command.type !== "start") throw unknownRun(command.run);
      await adapters.checkNewRun(command.team, command.workspace);
    } else if (wouldChange(state, command) || !state.hasEnded)
      adapters.check((command.type === "resume" && command.team) || state.team);
  }

  async #adopt(): Promise<void> {
    try {
      const adapters = await this.adapters;
      this.#tidyAfterDeaths(adapters);
      for (const run of this.#isClosing ? [] : this.#store.servedRuns()) {
        try {
          if (!this.owns(run) && !this.isFull) this.#own(run, "serve", adapters);
        } catch (error) {
          this.#report(error, run);
        }
      }
    } catch (error) {
      this.#report(error, undefined);
    }
  }

  /** To open a run that has ended is to tidy up after it. */
  #tidyAfterDeaths(adapters: Adapters): void {
    if (this.#hasTidied || this.#isClosing) return;
    this.#hasTidied = true;
    for (const run of this.#store.untidyRuns()) {
      try {
        this.#own(run, "record", adapters);
      } catch (error) {
        this.#report(error, run);
      }
    }
  }

  #report(error: unknown, run: string | undefined): void {
    if (!this.#isClosing) this.#options.onError?.(error, run);
  }
}
