import type { Command, Event, Summary } from "../../schemas/types.ts";
import { entryOf, type Input, type RunState, statusOf, summarize, wakeMs } from "../core/index.ts";
import { expiryMs, NEVER } from "../core/state/wait.ts";
import { Alarm } from "./alarm.ts";
import { type Message, OpenBatch } from "./batch.ts";
import { pause } from "./clock.ts";
import { RunEffects } from "./effects/run-effects.ts";
import { interrupted } from "./errors.ts";
import { GuardedDecider } from "./guarded-decider.ts";
import type { Journal, Ports } from "./ports.ts";
import { ruleEnvOf } from "./rule-env.ts";
import { Suspicion } from "./suspicion.ts";

export interface HostOptions {
  /** `record` takes commands and starts nothing, for a process that is not going to do the run's work now. */
  readonly mode?: "work" | "record";
  /** Whether this is `serve` or a worker. There, tasks are patient by default, and crashes are counted. */
  readonly isService?: boolean | undefined;
  /** Resolves when a run that was parked may work again. */
  readonly beforeWaking?: (() => Promise<void> | undefined) | undefined;
  /** While it holds, no `once` call is started. */
  readonly isHandingOn?: (() => boolean) | undefined;
  /** How long its decisions may keep other runs waiting. */
  readonly sliceMs?: number | undefined;
  /** Called whenever the mailbox has been emptied, or the log could not be written. */
  readonly onIdle?: () => void;
}

const SLICE_MS = 30;
const MAX_PAUSE_MS = 100;

/**
 * The one writer of a run: decide, append, reconcile. Inputs that arrive during an append wait for the next batch, so
 * observers and effects only ever see a state that is durable. Harmless effects may begin while it is being synced.
 */
export class RunHost {
  /** Why the log could not be written, if it could not. The host has then aborted its effects, and is of no more use. */
  failure: unknown;
  readonly #run: string;
  readonly #journal: Journal;
  readonly #ports: Ports;
  readonly #options: HostOptions;
  readonly #decider: GuardedDecider;
  readonly #effects: RunEffects;
  readonly #alarm: Alarm;
  readonly #suspicion: Suspicion;
  readonly #mailbox: Message[] = [];
  /** Whoever waits for the drain to end. */
  readonly #draining: (() => void)[] = [];
  #loop: Promise<void> | undefined;
  #mode: "work" | "record" | "drain" | "stopped";
  #stopping: Promise<void> | undefined;
  #endPause: (() => void) | undefined;

  /** Recovers the run, if the journal has a history. Commands sent before the next `await` join that first batch. */
  constructor(run: string, journal: Journal, ports: Ports, options: HostOptions = {}) {
    this.#run = run;
    this.#journal = journal;
    this.#ports = ports;
    this.#options = options;
    this.#mode = options.mode ?? "work";
    this.#decider = new GuardedDecider(run, journal.history, journal.state);
    this.#alarm = new Alarm(ports.clock, () => void this.#wake());
    this.#suspicion = new Suspicion(ports, () => this.#post({ input: { type: "recover" } }));
    this.#effects = new RunEffects(ports, {
      isService: options.isService === true,
      beforeWaking: options.beforeWaking,
      post: (input) => this.#post({ input }),
      record: (input) =>
        this.#deliver(input).then(
          () => true,
          () => false,
        ),
      emptied: () => this.#loop,
    });
    if (journal.history.length === 0) return;
    ports.observer.opened?.(journal.history);
    this.#post({ input: { type: "recover" } });
  }

  /** Undefined until the run has been started. It is ahead of the log unless the host `isIdle`. */
  get state(): RunState | undefined {
    return this.#decider.state;
  }

  /** Those that `state` is made of. */
  get events(): readonly Event[] {
    return this.#decider.events;
  }

  get summary(): Summary | undefined {
    return this.state && summarize(this.state);
  }

  get isIdle(): boolean {
    return !this.#loop;
  }

  /** Whether the run needs no process: it has ended, all its waits rest, or it is a fork that nobody has resumed. */
  get isResting(): boolean {
    const { state } = this;
    return this.isIdle && (!state || state.isDormant || statusOf(state) !== "running");
  }

  /** Whether it needs a process, but only to wait in. */
  get isParked(): boolean {
    const { state } = this;
    return state?.phase === "running" && state.parked.size > 0 && state.parked.size === state.busy.size;
  }

  /** Resolves once the command's events are durable. Rejects with an `ArtelError` if the run refuses it. */
  send(command: Command, acceptedMs?: number): Promise<void> {
    return this.#deliver(command, acceptedMs);
  }

  #deliver(input: Input, acceptedMs?: number): Promise<void> {
    return new Promise((resolve, reject) => {
      if (this.#mode === "stopped") reject(this.failure ?? interrupted(this.#run));
      else this.#post({ input, acceptedMs, resolve, reject });
    });
  }

  /** Resolves once the `once` calls that are in flight now have ended. */
  async afterOnceCalls(): Promise<void> {
    await this.#loop;
    await Promise.all(this.#effects.onceCalls);
  }

  /** Starts nothing new, lets the `once` calls in flight finish and records them, and then stops. */
  async drain(): Promise<void> {
    if (this.#mode === "work") this.#mode = "drain";
    if (this.#mode === "drain") {
      await new Promise<void>((resolve) => {
        this.#draining.push(resolve);
        if (this.isIdle) this.#goOnDraining();
      });
    }
    await this.stop();
  }

  /** Aborts every effect, and resolves once they have ended. What has already come back is still recorded. */
  stop(): Promise<void> {
    this.#stopping ??= this.#shutDown();
    return this.#stopping;
  }

  #post(message: Message): void {
    if (this.#mode === "stopped") return;
    this.#mailbox.push(message);
    this.#loop ??= this.#work();
  }

  async #wake(): Promise<void> {
    await this.#options.beforeWaking?.();
    this.#post({ input: { type: "wake" } });
  }

  async #work(): Promise<void> {
    await undefined;
    let messages: Message[] = [];
    try {
      while (this.#mailbox.length > 0 || (this.#isWorking && this.#decider.isPaused)) {
        messages = this.#mailbox.splice(0);
        const overrunMs = await this.#commit(messages);
        if (overrunMs > 0 && this.#isWorking) await this.#standAside(overrunMs);
      }
    } catch (error) {
      this.failure = error;
      this.#halt();
      for (const message of [...messages, ...this.#mailbox.splice(0)]) message.reject?.(error);
    }
    this.#loop = undefined;
    this.#options.onIdle?.();
  }

  get #isWorking(): boolean {
    return this.#mode === "work" && !this.#suspicion.isHeldBack;
  }

  /** Returns by how much its decisions overran their slice of time. */
  async #commit(messages: readonly Message[]): Promise<number> {
    const { isService, isHandingOn, sliceMs = SLICE_MS } = this.#options;
    const { clock, queues, observer } = this.#ports;
    const decider = this.#decider;
    const env = Object.assign(ruleEnvOf(clock), { isService, isHandingOn: isHandingOn?.(), hasQueues: !!queues });
    const overrun = (): number => clock.now() - env.nowMs - sliceMs;

    // Decide.
    const batch = new OpenBatch(env, this.#journal);
    for (const message of messages) batch.take(message, decider);
    if (decider.state && isService && this.#mode === "work") this.#suspicion.follow(decider.state);
    const isWorking = this.#isWorking;
    // Settling a run starts its next effects. Any host may settle a cancellation, as far as that starts none.
    const maySettle = isWorking || decider.state?.phase === "cancelling";
    const settling = Object.assign(batch.envAt(), { startsNothing: !isWorking });
    batch.add(decider.settle(settling, maySettle, () => overrun() > 0));
    const overrunMs = decider.isPaused ? overrun() : 0;
    const { state } = decider;
    if (!state) {
      batch.answerSenders();
      return 0;
    }
    // A call that the log has in flight, and that nobody is making, must not be blamed for a crash.
    if (isService && !isWorking && this.#mode !== "drain") batch.add(decider.accept({ type: "suspend" }, env));

    // Append.
    const { events, commands } = batch;
    const goAhead = (): void => {
      if (isWorking && this.#mode === "work" && !observer.isTracing?.()) this.#effects.goAhead(state, events);
    };
    if (events.length + commands.length > 0)
      await this.#journal.append({ events, commands, entry: entryOf(state), expiryMs: expiryMs(state) }, goAhead);
    if (events.length > 0) observer.committed?.(events, state);

    // Reconcile. A `once` call that the log has is made even if a drain began meanwhile, or it would be in doubt.
    if (isWorking && this.#mode !== "stopped") {
      this.#effects.reconcile(state, events);
      this.#alarm.set(wakeMs(state, env.nowMs));
    }
    this.#goOnDraining();
    if (state.hasEnded) this.#effects.tidy(state, decider.events, events.length > 0);
    batch.answerSenders();
    return overrunMs;
  }

  /** A run that has kept the process to itself lets the others catch up. */
  async #standAside(overrunMs: number): Promise<void> {
    const control = new AbortController();
    this.#endPause = () => control.abort();
    await pause(this.#ports.clock, Math.min(overrunMs, MAX_PAUSE_MS), control.signal);
    this.#goOnDraining();
  }

  #goOnDraining(): void {
    if (this.#mode !== "drain") return;
    const hasOnceCalls = this.#effects.keepOnceCalls();
    if (!hasOnceCalls) for (const resolve of this.#draining) resolve();
  }

  #halt(): void {
    this.#mode = "stopped";
    this.#suspicion.end();
    this.#alarm.set(NEVER);
    this.#endPause?.();
    this.#effects.abort();
    for (const resolve of this.#draining) resolve();
  }

  async #shutDown(): Promise<void> {
    this.#halt();
    await this.#loop;
    await this.#effects.ended();
    // If this cannot be written, the next owner counts one crash too many.
    if (this.#options.isService && !this.failure) await this.#commit([]).catch(() => {});
    if (this.state) await this.#ports.tools.release(this.state.context.nonce);
    this.#ports.observer.closed?.(this.#run);
  }
}
