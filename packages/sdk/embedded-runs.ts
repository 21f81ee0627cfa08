import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Command, CommandOf } from "../../schemas/commands.ts";
import { ArtelError } from "../../schemas/errors.ts";
import type { Event } from "../../schemas/events.ts";
import type { Signal } from "../../schemas/signals.ts";
import { hasEnded, type RunPage, type Summary } from "../../schemas/summary.ts";
import { decide, entryOf, forkRun, RunState, summarize } from "../core/index.ts";
import { EmbeddedLog, type Holder, type Purpose } from "../log/embedded/index.ts";
import {
  type ForkRequest,
  interrupted,
  type ReadOptions,
  type RunService,
  ruleEnvOf,
  systemClock,
  unknownRun,
} from "../runtime/index.ts";
import { Arrivals } from "./embedded/arrivals.ts";
import { type Hosted, HostedRuns } from "./embedded/hosted-runs.ts";
import { assertForkId, assertValid, busy } from "./embedded/refusals.ts";
import { RunReader } from "./embedded/run-reader.ts";
import type { Wiring, WiringOptions } from "./wiring.ts";

export interface EmbeddedOptions extends WiringOptions {
  /** Does the work of the runs that it is sent commands for, and takes up those that an earlier server left. */
  readonly serving?: boolean | undefined;
  /** How many runs a server works on at once. Past that it refuses new ones as `overloaded`. */
  readonly maxRuns?: number | undefined;
  /** Hears why a served run had to be let go, such as a full disk. It is tried again. */
  readonly onError?: ((error: unknown, run: string | undefined) => void) | undefined;
}

const POLL_MS = 20;
/** A holder that has not answered by then is frozen. What was posted stays in its inbox. */
const MAX_POLLS = 250;
const ADOPTION_MS = 1000;
const DEFAULT_MAX_RUNS = 1000;

/** Runs on the embedded log. Any number of processes may have the same data folder open. */
export class EmbeddedRuns implements RunService {
  readonly #options: EmbeddedOptions;
  readonly #log: EmbeddedLog;
  readonly #reader: RunReader;
  readonly #hosted: HostedRuns;
  readonly #arrivals: Arrivals = new Arrivals();
  readonly #adoption: NodeJS.Timeout | undefined;
  #wiring: Promise<Wiring> | undefined;
  #closing: Promise<void> | undefined;

  constructor(options: EmbeddedOptions) {
    this.#options = { ...options, data: resolve(options.data) };
    this.#log = new EmbeddedLog(this.#options.data);
    this.#reader = new RunReader(this.#log);
    this.#hosted = new HostedRuns(this.#log);
    if (!options.serving) return;
    this.#adoption = setInterval(() => void this.#adopt(), ADOPTION_MS);
    void this.#adopt();
  }

  /** Loaded on first use, since reading a run needs no adapter. */
  get wiring(): Promise<Wiring> {
    this.#wiring ??= import("./wiring.ts").then(({ wire }) => wire(this.#options, this.#reader.observer));
    return this.#wiring;
  }

  /**
   * Does a run's work in this process, until it ends or, unless told to stay, until it can only wait for a person.
   * @throws ArtelError `run_busy` if another process is at it, and `interrupted` if this is closed first.
   */
  async work(
    command: CommandOf<"start" | "resume">,
    { whenWaiting = "return" }: { readonly whenWaiting?: "return" | "stay" } = {},
  ): Promise<Summary> {
    assertValid(command);
    const { done } = await this.#arrivals.add(command.run, this.#beginWork(command, whenWaiting === "stay"));
    const outcome = await done;
    if ("error" in outcome) throw outcome.error;
    return outcome.summary ?? this.summary(command.run);
  }

  async submit(command: Command): Promise<void> {
    assertValid(command);
    await this.#arrivals.of(command.run);
    const wiring = await this.#wiringFor(command.run);
    const { run } = command;
    const isNew = !this.#hosted.get(run) && !this.#log.find(run);
    if (isNew && this.#options.serving && command.type === "start" && this.#isFull) {
      throw new ArtelError("overloaded", "The server is working on as many runs as it may.", "Try again shortly.");
    }
    if (isNew) await this.#checkBeforeWork(command, wiring);
    for (let polls = 0, isPosted = false; polls < MAX_POLLS; polls++) {
      this.#assertOpen(run);
      if (!this.#hosted.get(run) && this.#log.find(run)) {
        // Refuses here what the run would refuse, and shows when another process has taken the command.
        const isMoot = decide(this.#reader.state(run), command, ruleEnvOf(systemClock)).length === 0;
        if (isMoot && (isPosted || command.type === "start")) return;
      }
      const held = this.#hold(run, this.#purposeFor(command, wiring), wiring);
      if ("send" in held && !held.isLeaving) {
        if (!(await this.#deliver(command, held))) continue;
        if (held.purpose === "record") await held.done;
        return;
      }
      if ("send" in held) await held.done;
      else if (command.type === "resume" && (held.purpose !== "record" || polls === MAX_POLLS - 1))
        throw busy(run, held);
      else {
        // A resume is for this process to carry out, so it is never left for another.
        if (!isPosted && command.type !== "resume") {
          this.#log.post(command);
          isPosted = true;
        }
        await sleep(POLL_MS);
      }
    }
  }

  async list({ limit, cursor }: { readonly limit: number; readonly cursor?: string | undefined }): Promise<RunPage> {
    return this.#log.list(limit, cursor);
  }

  async summary(run: string): Promise<Summary> {
    return summarize(this.#reader.state(run));
  }

  async *events(run: string, options?: ReadOptions): AsyncGenerator<Event> {
    await this.#arrivals.of(run);
    this.#assertOpen(run);
    yield* this.#reader.events(run, options);
  }

  onSignal(run: string, listener: (signal: Signal) => void): () => void {
    return this.#reader.signals.add(run, listener);
  }

  async workspace(run: string): Promise<string> {
    return this.#reader.state(run).context.workspace;
  }

  async fork(request: ForkRequest): Promise<void> {
    assertForkId(request.id);
    this.#reader.find(request.from);
    const batch = forkRun([...this.#log.read(request.from)], request, ruleEnvOf(this.#options.clock ?? systemClock));
    const held = this.#log.find(request.id) ? undefined : this.#log.claim(request.id, "record");
    if (!held || !("append" in held))
      throw new ArtelError("conflict", `Run ${request.id} exists.`, "Choose another id for the fork.");
    await held.append({ ...batch, commands: [] });
    await held.release();
  }

  async delete(run: string): Promise<void> {
    for (let polls = 0; polls < MAX_POLLS; polls++) {
      if (!hasEnded(this.#reader.find(run).entry.status) || !this.#log.isHeld(run)) break;
      await (this.#hosted.get(run)?.done ?? sleep(POLL_MS));
    }
    // A damaged run can be erased too. Only its worktrees, if it has any, are then left behind.
    const context = await Promise.resolve()
      .then(() => this.#reader.state(run).context)
      .catch(() => undefined);
    this.#log.erase(run, (entry, isHeld) => {
      if (!entry) throw unknownRun(run);
      if (context && !hasEnded(entry.status))
        throw new ArtelError("conflict", `Run ${run} has not ended.`, `Cancel it first: \`artel cancel ${run}\`.`);
      if (isHeld) throw new ArtelError("run_busy", `Run ${run} is held by a live process.`, "Try again in a moment.");
    });
    if (context) await (await this.wiring).forget(context);
  }

  /** Makes the list of runs again from the log, and returns how many there are. */
  async rebuild(): Promise<number> {
    return this.#log.rebuild((events) => entryOf(RunState.from(events)));
  }

  /** Leaves every run resumable. A server first lets the `once` calls in flight finish. */
  close(): Promise<void> {
    this.#closing ??= this.#shutDown();
    return this.#closing;
  }

  async #shutDown(): Promise<void> {
    clearInterval(this.#adoption);
    await this.#hosted.close(this.#options.serving ? "drain" : "stop");
    this.#reader.close();
    await (await this.#wiring?.catch(() => undefined))?.close();
    this.#log.close();
  }

  get #isFull(): boolean {
    return this.#hosted.size >= (this.#options.maxRuns ?? DEFAULT_MAX_RUNS);
  }

  #assertOpen(run: string): void {
    if (this.#closing) throw interrupted(run);
  }

  async #wiringFor(run: string): Promise<Wiring> {
    this.#assertOpen(run);
    const wiring = await this.wiring;
    this.#assertOpen(run);
    return wiring;
  }

  /** Resolves once this process holds the run, and the command is durable. */
  async #beginWork(command: CommandOf<"start" | "resume">, staysWhenWaiting: boolean): Promise<Hosted> {
    const { run } = command;
    const wiring = await this.#wiringFor(run);
    for (let polls = 0; ; polls++) {
      this.#assertOpen(run);
      // Each time, since another process may meanwhile have started the run with another brief.
      if (!this.#hosted.get(run)) await this.#checkBeforeWork(command, wiring);
      const held = this.#hold(run, "work", wiring);
      if (!("send" in held)) {
        const state = this.#reader.state(run);
        // What the run would refuse is the better reason to give. Whoever holds an ended run is only tidying up.
        decide(state, command, ruleEnvOf(systemClock));
        if (!(held.purpose === "record" || state.hasEnded) || polls >= MAX_POLLS) throw busy(run, held);
        await sleep(POLL_MS);
      } else if (held.purpose === "record" || held.isLeaving) await held.done;
      else {
        held.staysWhenWaiting ||= staysWhenWaiting;
        if (await this.#deliver(command, held)) return held;
      }
    }
  }

  /** A new run is claimed by its first append. Returns false if another process won that race, and so has the run. */
  async #deliver(command: Command, held: Hosted): Promise<boolean> {
    try {
      await held.send(command);
      return true;
    } catch (error) {
      const isFenced = error instanceof ArtelError && error.code === "fenced";
      if (!isFenced || command.type !== "start" || !this.#log.find(command.run)) throw error;
      await held.done;
      return false;
    }
  }

  #hold(run: string, purpose: Purpose, { ports }: Wiring): Hosted | Holder {
    this.#assertOpen(run);
    const held = this.#hosted.get(run) ?? this.#log.claim(run, purpose);
    if (!("append" in held)) return held;
    try {
      const hosted = this.#hosted.add(run, held, purpose, ports);
      if (purpose === "serve")
        void hosted.done.then((outcome) => "error" in outcome && this.#report(outcome.error, run));
      return hosted;
    } catch (error) {
      void held.release().catch(() => {});
      throw error;
    }
  }

  /** A server cannot do the work of a run that has function tools, but it can record a reply to one. */
  #purposeFor(command: Command, wiring: Wiring): Purpose {
    if (!this.#options.serving) return "record";
    if (command.type === "start" || this.#hosted.get(command.run)) return "serve";
    const missing = wiring.missingFromProgram(this.#reader.state(command.run).team);
    if (missing && command.type === "resume") throw missing;
    return missing ? "record" : "serve";
  }

  /** Refuses, before anything is recorded, what the run would refuse and what could only fail for want of a key or a tool. */
  async #checkBeforeWork(command: Command, wiring: Wiring): Promise<void> {
    if (!this.#log.find(command.run)) {
      if (command.type !== "start") throw unknownRun(command.run);
      await wiring.checkNewRun(command.team, command.workspace);
      return;
    }
    const state = this.#reader.state(command.run);
    const willChange = decide(state, command, ruleEnvOf(systemClock)).length > 0;
    if (willChange || !state.hasEnded) wiring.check((command.type === "resume" && command.team) || state.team);
  }

  async #adopt(): Promise<void> {
    try {
      const wiring = await this.wiring;
      for (const run of this.#closing ? [] : this.#log.servedRuns()) {
        try {
          if (!this.#hosted.get(run) && !this.#isFull) this.#hold(run, "serve", wiring);
        } catch (error) {
          this.#report(error, run);
        }
      }
    } catch (error) {
      this.#report(error, undefined);
    }
  }

  #report(error: unknown, run: string | undefined): void {
    if (!this.#closing) this.#options.onError?.(error, run);
  }
}

export const openEmbedded = async (options: EmbeddedOptions): Promise<EmbeddedRuns> => new EmbeddedRuns(options);
