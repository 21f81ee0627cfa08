import { ArtelError, messageOf } from "../../schemas/errors.ts";
import type { Command, Event, RunStatus, Summary } from "../../schemas/types.ts";
import {
  effectsOf,
  entryOf,
  firstEvent,
  type Input,
  type RuleEnv,
  type RunState,
  statusOf,
  summarize,
  type Task,
} from "../core/index.ts";
import { isSuspect } from "../core/run/recovery.ts";
import { keepsFolder } from "../core/verdicts/folder-turn.ts";
import { FolderTurn } from "./effects/folder-turn.ts";
import { TaskEffects } from "./effects/task-effects.ts";
import { GuardedDecider } from "./guarded-decider.ts";
import type { Journal, Ports } from "./ports.ts";
import { ruleEnvOf } from "./rule-env.ts";
import { Slots } from "./slots.ts";

export interface HostOptions {
  /** `record` takes commands and starts nothing, for a process that is not going to do the run's work. */
  readonly mode?: "work" | "record";
  /** Whether this is `serve` or a worker. There, tasks are patient by default, and crashes are counted. */
  readonly isService?: boolean | undefined;
  /** Resolves when a run that was parked may work again. */
  readonly beforeWaking?: (() => Promise<void>) | undefined;
  /** While it holds, no `once` call is started. */
  readonly isHandingOn?: (() => boolean) | undefined;
  /**
   * Up to when it has been given every reply that was accepted. `taken` has the ids of this batch's commands so far, and
   * `acceptedMs` is of the one at hand.
   */
  readonly heardUntil?: ((taken: readonly string[], acceptedMs: number | undefined) => number) | undefined;
  /** How long its decisions may keep other runs waiting. */
  readonly sliceMs?: number | undefined;
  /** Called after each batch that leaves the run ended, or waiting for a person. */
  readonly onRest?: (status: RunStatus) => void;
  /** Called whenever the mailbox has been emptied. There is no status if the run has not been started. */
  readonly onIdle?: (status: RunStatus | undefined) => void;
  /** The log could not be written. The host has aborted its effects, and is of no more use. */
  readonly onFailure?: (error: unknown) => void;
}

const SLICE_MS = 30;
const MAX_PAUSE_MS = 100;

interface Letter {
  readonly input: Input;
  readonly acceptedMs?: number | undefined;
  readonly resolve?: () => void;
  readonly reject?: (error: unknown) => void;
}

/** In one process, the runs that may have caused its crashes work one at a time, so that only a culprit is blamed. */
const trials = new WeakMap<Ports, Slots>();

export const unknownRun = (run: string): ArtelError =>
  new ArtelError(
    "not_found",
    `There is no run ${JSON.stringify(run)}.`,
    "List the runs with `artel runs`, and check --data or --server.",
  );

export const interrupted = (run: string): ArtelError =>
  new ArtelError(
    "interrupted",
    `Run ${run} was interrupted, and nothing recorded is lost.`,
    `Go on with \`artel resume ${run}\`.`,
  );

/**
 * The one writer of a run: decide, append, reconcile. Inputs that arrive during an append wait for the next batch, so
 * effects and observers only ever see a state that is durable.
 */
export class RunHost {
  readonly #run: string;
  readonly #journal: Journal;
  readonly #ports: Ports;
  readonly #options: HostOptions;
  readonly #effects: Map<Task, TaskEffects> = new Map();
  readonly #folderTurn: FolderTurn;
  readonly #windingDown: Set<Promise<unknown>> = new Set();
  #decider: GuardedDecider | undefined;
  #mailbox: Letter[] = [];
  #loop: Promise<void> | undefined;
  #phase: "working" | "recording" | "suspected" | "draining" | "stopped";
  /** Gives up its turn, or its place in line, among the runs that may be taking this process down. */
  #endTrial: (() => void) | undefined;
  #endPause: (() => void) | undefined;
  #isFresh = true;
  #hasTidied = false;
  #failure: unknown;
  #stopping: Promise<void> | undefined;
  #onDrained: (() => void) | undefined;

  /** Recovers the run, if the journal has a history. Commands sent before the next `await` join that first batch. */
  constructor(run: string, journal: Journal, ports: Ports, options: HostOptions = {}) {
    this.#run = run;
    this.#journal = journal;
    this.#ports = ports;
    this.#folderTurn = new FolderTurn(ports.workspaces);
    this.#options = options;
    this.#phase = options.mode === "record" ? "recording" : "working";
    if (journal.history.length === 0) return;
    this.#decider = new GuardedDecider(journal.history, journal.state);
    ports.observer.opened?.(journal.history);
    this.#post({ input: { type: "recover" } });
  }

  /** Whether the run has ended, waits for a person or is a fork that nobody has resumed, with nothing on its way to the log. */
  get isResting(): boolean {
    const state = this.#decider?.state;
    return !this.#loop && (!state || state.isDormant || statusOf(state) !== "running");
  }

  /** Whether all that it could do waits for a model service. */
  get isParked(): boolean {
    const state = this.#decider?.state;
    return state?.phase === "running" && state.parked.size > 0 && state.parked.size === state.busy.size;
  }

  get isIdle(): boolean {
    return !this.#loop;
  }

  get hasEnded(): boolean {
    return this.#decider?.state.hasEnded ?? false;
  }

  /** Why the log could not be written, if it could not. */
  get failure(): unknown {
    return this.#failure;
  }

  /** Ahead of the log while a batch is being written: read it in `onRest`, or after `stop`. */
  get summary(): Summary | undefined {
    return this.#decider && summarize(this.#decider.state);
  }

  /** Resolves once the command's events are durable. Rejects with an `ArtelError` if the run refuses it. */
  send(command: Command, acceptedMs?: number): Promise<void> {
    return new Promise((resolve, reject) => {
      if (this.#phase === "stopped") reject(this.#failure ?? interrupted(this.#run));
      else this.#post({ input: command, acceptedMs, resolve, reject });
    });
  }

  /** Resolves once the `once` calls that are in flight now have ended. */
  async afterOnceCalls(): Promise<void> {
    await this.#loop;
    await Promise.all([...this.#effects.values()].flatMap((effects) => effects.onceCalls));
  }

  /** Starts nothing new, lets the `once` calls in flight finish and records them, and then stops. */
  async drain(): Promise<void> {
    if (this.#phase === "working") {
      this.#phase = "draining";
      await new Promise<void>((resolve) => {
        this.#onDrained = resolve;
        if (!this.#loop) this.#reconcile([], false);
      });
    }
    await this.stop();
  }

  /** Aborts every effect, and resolves once they have ended. What has already come back is still recorded. */
  stop(): Promise<void> {
    this.#stopping ??= this.#shutDown();
    return this.#stopping;
  }

  async #shutDown(): Promise<void> {
    this.#halt();
    await this.#loop;
    await Promise.all(this.#windingDown);
    // If this cannot be written, the next owner counts one crash too many.
    if (this.#options.isService && this.#decider && !this.#failure) await this.#commit([]).catch(() => {});
    if (this.#decider) await this.#ports.tools.release(this.#decider.state.context.nonce);
    this.#ports.observer.closed?.(this.#run);
  }

  #halt(): void {
    this.#phase = "stopped";
    this.#endTrial?.();
    this.#endPause?.();
    this.#folderTurn.letGo();
    for (const [task, effects] of this.#effects) this.#retire(task, effects);
    this.#onDrained?.();
  }

  #post(letter: Letter): void {
    if (this.#phase === "stopped") return;
    this.#mailbox.push(letter);
    this.#loop ??= this.#work();
  }

  async #work(): Promise<void> {
    await undefined;
    let letters: Letter[] = [];
    try {
      while (this.#mailbox.length > 0 || (this.#phase === "working" && this.#decider?.isPaused)) {
        letters = this.#mailbox;
        this.#mailbox = [];
        const overrunMs = await this.#commit(letters);
        if (overrunMs > 0) await this.#standAside(overrunMs);
      }
    } catch (error) {
      this.#failure = error;
      this.#halt();
      for (const letter of [...letters, ...this.#mailbox.splice(0)]) letter.reject?.(error);
    }
    this.#loop = undefined;
    if (this.#failure) {
      this.#options.onFailure?.(this.#failure);
      return;
    }
    const status = this.#decider && statusOf(this.#decider.state);
    if (status && status !== "running") this.#options.onRest?.(status);
    this.#options.onIdle?.(status);
  }

  /** A run that has kept the process to itself lets the others catch up. */
  async #standAside(overrunMs: number): Promise<void> {
    if (this.#phase !== "working") return;
    await new Promise<void>((resolve) => {
      const stopTimer = this.#ports.clock.after(Math.min(overrunMs, MAX_PAUSE_MS), resolve);
      this.#endPause = () => resolve(void stopTimer());
    });
    // A drain may have begun meanwhile.
    this.#reconcile([], false);
  }

  /** Returns by how much its decisions overran their slice of time. */
  async #commit(letters: readonly Letter[]): Promise<number> {
    const { isService, isHandingOn, heardUntil, sliceMs = SLICE_MS } = this.#options;
    const { clock, queues } = this.#ports;
    const env = Object.assign(ruleEnvOf(clock), { isService, isHandingOn: isHandingOn?.(), hasQueues: !!queues });
    const overrun = (): number => clock.now() - env.nowMs - sliceMs;
    let overrunMs = 0;
    const refusals = new Map<Letter, ArtelError>();
    const commands: string[] = [];
    const events: Event[] = [];
    const envAt = (acceptedMs?: number): RuleEnv => ({
      ...env,
      acceptedMs,
      heardUntilMs: heardUntil && (() => heardUntil(commands, acceptedMs)),
    });
    for (const letter of letters) {
      if ("id" in letter.input) commands.push(letter.input.id);
      try {
        for (const event of this.#accept(letter.input, "id" in letter.input ? envAt(letter.acceptedMs) : env))
          events.push(event);
      } catch (error) {
        if (!(letter.reject && error instanceof ArtelError)) throw error;
        refusals.set(letter, error);
      }
    }
    const decider = this.#decider;
    if (decider) {
      this.#followTrial(decider.state);
      // Settling a run starts its next effects. Settling a cancellation starts none, so any host may do that.
      const wasWorking = this.#phase === "working";
      const settled = decider.settle(envAt(), wasWorking || decider.state.phase === "cancelling", () => overrun() > 0);
      overrunMs = decider.isPaused ? overrun() : 0;
      // A call that the log has in flight, and that nobody is making, must not be blamed for a crash.
      const isAside = env.isService && !wasWorking && this.#phase !== "draining";
      const batch = events.concat(settled, isAside ? decider.accept({ type: "suspend" }, env) : []);
      if (batch.length + commands.length > 0)
        await this.#journal.append({ events: batch, entry: entryOf(decider.state), commands });
      if (batch.length > 0) this.#ports.observer.committed?.(batch, decider.state);
      this.#reconcile(batch, wasWorking);
    }
    for (const letter of letters) {
      if (refusals.has(letter)) letter.reject?.(refusals.get(letter));
      else letter.resolve?.();
    }
    return overrunMs;
  }

  /** A run that is under suspicion waits for its turn, and keeps that until it has made progress. */
  #followTrial(state: RunState): void {
    if (!isSuspect(state) || state.phase !== "running") {
      this.#endTrial?.();
      if (this.#phase === "suspected") this.#begin();
    } else if (!this.#endTrial && this.#phase === "working" && this.#options.isService) {
      const line = trials.get(this.#ports) ?? new Slots();
      trials.set(this.#ports, line);
      const control = new AbortController();
      const turn = line.take("trial", 1, control.signal);
      this.#phase = "suspected";
      this.#endTrial = () => {
        this.#endTrial = undefined;
        control.abort();
        void turn.then((giveBack) => giveBack?.());
      };
      void turn.then((giveBack) => giveBack && this.#phase === "suspected" && this.#begin());
    }
  }

  #begin(): void {
    this.#phase = "working";
    this.#isFresh = true;
    this.#post({ input: { type: "recover" } });
  }

  #accept(input: Input, env: RuleEnv): Event[] {
    if (this.#decider) return this.#decider.accept(input, env);
    if (input.type !== "start") throw unknownRun(this.#run);
    const started = firstEvent(input, env);
    this.#decider = new GuardedDecider([started]);
    return [started];
  }

  /** A `once` call that the log says has started is made even if a drain began meanwhile, or it would be in doubt. */
  #reconcile(events: readonly Event[], mayStart: boolean): void {
    const state = this.#decider?.state;
    if (state && mayStart && this.#phase !== "stopped") {
      // Before any task lets go of its own turn.
      if (keepsFolder(state)) this.#folderTurn.keep(state);
      else this.#folderTurn.letGo();
      for (const task of this.#changedBy(events, state)) this.#reconcileTask(state, task);
    }
    if (this.#phase === "draining" && ![...this.#effects.values()].map((each) => each.keepOnceCalls()).includes(true))
      this.#onDrained?.();
    // Its last owner may have died before it had tidied up.
    if (state?.hasEnded && (events.length > 0 || !this.#hasTidied)) this.#tidy(state);
  }

  #changedBy(events: readonly Event[], state: RunState): Iterable<Task> {
    // The question about the sandbox may hold up the setup of any task.
    const isAboutAll =
      this.#isFresh ||
      events.some(({ task, type }) => task === undefined || type === "person.replied" || type === "person.released");
    // Whatever wakes a fork sets all its tasks going.
    this.#isFresh = state.isDormant;
    if (isAboutAll) return state.tasks.values();
    const tasks = new Set<Task>(state.comparison && [state.comparison.check]);
    for (const event of events) for (const task of state.tasksOf(event)) tasks.add(task);
    return tasks;
  }

  #reconcileTask(state: RunState, task: Task): void {
    const wanted = effectsOf(state, task);
    let effects = this.#effects.get(task);
    if (!effects && wanted.length === 0) return;
    effects ??= new TaskEffects(this.#ports, state, task, {
      isService: this.#options.isService === true,
      beforeWaking: this.#options.beforeWaking,
      folderTurn: () => this.#folderTurn.taken,
      post: (input) => this.#post({ input }),
      emptied: () => this.#loop,
    });
    this.#effects.set(task, effects);
    try {
      effects.reconcile(wanted);
    } catch (error) {
      // Describing the work is a rule too.
      this.#post({ input: { type: "fault", cause: messageOf(error) } });
    }
  }

  #retire(task: Task, effects: TaskEffects): void {
    effects.reconcile([]);
    this.#effects.delete(task);
    this.#awaitAtStop(effects.windDown());
  }

  #tidy(state: RunState): void {
    this.#hasTidied = true;
    for (const [task, effects] of this.#effects) this.#retire(task, effects);
    const run = state.context;
    const status = statusOf(state);
    // The run's end is recorded, and a folder that is left behind does not change it.
    this.#awaitAtStop(
      Promise.all(this.#windingDown).then(() => this.#ports.workspaces.tidy(run, status).catch(() => {})),
    );
  }

  #awaitAtStop(work: Promise<unknown>): void {
    this.#windingDown.add(work);
    void work.then(() => this.#windingDown.delete(work));
  }
}
