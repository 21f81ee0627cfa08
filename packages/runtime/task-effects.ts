import { messageOf } from "../../schemas/errors.ts";
import {
  claimFor,
  type Effect,
  equipmentRequest,
  modelRequest,
  needsEquipment,
  type Outcome,
  type RunState,
  setupInvocation,
  spentBudget,
  type Task,
  toolInvocation,
} from "../core/index.ts";
import { callModel, queueFor } from "./call-model.ts";
import type { Ports, SetUp } from "./ports.ts";
import { prepare } from "./prepare.ts";
import { callTool, runTool } from "./run-tool.ts";

type EffectOf<Kind extends Effect["kind"]> = Effect & { readonly kind: Kind };
/** `afterwards` takes what must wait until the outcome has been reported. */
type Work = (control: AbortController, afterwards: (step: () => void) => void) => Promise<Outcome | undefined>;

export interface Mailbox {
  post(outcome: Outcome): void;
  /** Resolves once the state has taken in all that was posted. */
  emptied(): Promise<unknown> | undefined;
}

interface Running {
  readonly effect: Effect;
  readonly control: AbortController;
  /** Unlike an abort for a timeout, this one means that nobody waits for the outcome. */
  isDropped: boolean;
  /** Then there is nothing to abort, which would cost an exception's stack trace. */
  hasReturned: boolean;
}

/** When the model call in flight joined its provider's queue, and left it. */
interface Queued {
  readonly sinceMs: number;
  untilMs?: number;
}

const MIN_RECHECK_MS = 100;

/** The effects that are running for one task. */
export class TaskEffects {
  readonly #ports: Ports;
  readonly #state: RunState;
  readonly #task: Task;
  readonly #mailbox: Mailbox;
  readonly #running: Map<string, Running> = new Map();
  /** Work that has not returned yet, aborted or not. */
  readonly #unfinished: Set<Promise<unknown>> = new Set();
  /** Resolves once the workspace is held, or its hold has been given up. */
  #granted: Promise<boolean> | undefined;
  #released: Promise<unknown> = Promise.resolve();
  #receivedChars = 0;
  #queued: Queued | undefined;
  #stopHeartbeat: (() => void) | undefined;

  constructor(ports: Ports, state: RunState, task: Task, mailbox: Mailbox) {
    this.#ports = ports;
    this.#state = state;
    this.#task = task;
    this.#mailbox = mailbox;
  }

  get effects(): Effect[] {
    return [...this.#running.values()].map(({ effect }) => effect);
  }

  /** Starts what is wanted and missing, and aborts the rest. */
  reconcile(wanted: readonly Effect[]): void {
    for (const [key, running] of this.#running) {
      if (wanted.some((effect) => effect.key === key)) continue;
      this.#running.delete(key);
      running.isDropped = true;
      if (running.effect.kind === "model") this.#queued = undefined;
      if (!running.hasReturned) running.control.abort();
    }
    for (const effect of wanted) if (!this.#running.has(effect.key)) this.#start(effect);
    this.#keepHeartbeat(wanted.length > 0);
  }

  /** Resolves once all that was aborted has ended, and the workspace has been let go. */
  async windDown(): Promise<void> {
    await Promise.all([...this.#unfinished, this.#released]);
  }

  #start(effect: Effect): void {
    const running = { effect, control: new AbortController(), isDropped: false, hasReturned: false };
    this.#running.set(effect.key, running);
    const report = (outcome: Outcome | undefined): void => {
      running.hasReturned = effect.kind !== "hold";
      if (outcome && (!running.isDropped || outcome.type === "model")) this.#mailbox.post(outcome);
    };
    const { signal } = running.control;
    if (effect.kind === "retry" || effect.kind === "deadline") {
      this.#setTimer(effect.dueMs, signal, () => report({ type: "due", effect }));
    } else if (effect.kind === "hold") {
      this.#hold(effect, signal, report);
    } else {
      // What the effect needs is read from the state now: by the time the workspace is granted, the state may be ahead.
      const work = this.#workFor(effect);
      const steps: (() => void)[] = [];
      const done = this.#perform(effect, () => work(running.control, (step) => steps.push(step)), signal).then(
        (outcome) => {
          this.#unfinished.delete(done);
          report(outcome);
          for (const step of steps) step();
        },
      );
      this.#unfinished.add(done);
    }
  }

  async #perform(
    effect: Effect,
    work: () => Promise<Outcome | undefined>,
    signal: AbortSignal,
  ): Promise<Outcome | undefined> {
    try {
      if (this.#granted && !(await this.#granted)) return undefined;
      return signal.aborted ? undefined : await work();
    } catch (error) {
      return { type: "broke", effect, message: messageOf(error) };
    }
  }

  /** The log learns of the time in a provider's queue only when the call ends. Until then the timer allows for it. */
  #setTimer(dueMs: number, signal: AbortSignal, fire: () => void): void {
    const { clock } = this.#ports;
    const check = (): void => {
      const queued = this.#queued;
      const leftMs = queued ? dueMs + (queued.untilMs ?? clock.now()) - queued.sinceMs - clock.now() : 0;
      if (leftMs > 0) callOff = clock.after(Math.max(leftMs, MIN_RECHECK_MS), check);
      else fire();
    };
    let callOff = clock.after(dueMs - clock.now(), check);
    signal.addEventListener("abort", () => callOff());
  }

  #setUpFor(effect: Effect, signal: AbortSignal, report: (outcome: Outcome) => void): SetUp | undefined {
    const invocation = setupInvocation(this.#state, this.#task);
    if (!invocation) return undefined;
    return async (folder) => {
      signal.throwIfAborted();
      const control = new AbortController();
      signal.addEventListener("abort", () => control.abort());
      const result = await callTool(this.#ports, invocation, folder, control);
      report({ type: "setUp", effect, result });
      if (result.status !== "ok") throw new Error(`The setup command "${invocation.tool.name}" did not succeed.`);
    };
  }

  #hold(effect: Effect, signal: AbortSignal, report: (outcome: Outcome) => void): void {
    const claim = claimFor(this.#state, this.#task);
    const setUp = this.#setUpFor(effect, signal, report);
    const lease = this.#released.then(() => this.#ports.workspaces.hold(claim, signal, setUp));
    const granted = lease.then(
      ({ snapshot, lacks }) => {
        report({ type: "held", effect, snapshot, lacks });
        return true;
      },
      (error: unknown) => {
        report({ type: "broke", effect, message: messageOf(error) });
        return false;
      },
    );
    this.#granted = granted;
    signal.addEventListener("abort", () => {
      this.#granted = undefined;
      // The next task must not get the folder while this one's processes are still dying.
      const dying = [...this.#unfinished];
      this.#released = granted.then(async (isHeld) => {
        await Promise.all(dying);
        // The work is recorded by now, and the operating system frees a lock that could not be given back.
        if (isHeld) await (await lease).release().catch(() => {});
      });
    });
  }

  #workFor(effect: Effect): Work {
    const [ports, state, task] = [this.#ports, this.#state, this.#task];
    if (effect.kind === "model") return this.#modelWork(effect);
    if (effect.kind === "tool") {
      const invocation = toolInvocation(state, task, effect.call);
      const gone = { status: "broken", output: "The team has changed, and no longer allows this call." } as const;
      return async (control) => ({
        type: "tool",
        effect,
        ...(invocation ? await runTool(ports, invocation, control) : { result: gone }),
      });
    }
    if (effect.kind === "land") {
      const claim = claimFor(state, task);
      return async ({ signal }) => ({ type: "landed", effect, landing: await ports.workspaces.land(claim, signal) });
    }
    const { playbook, stepsDone } = task.context;
    const step = playbook?.steps[stepsDone];
    if (playbook && step && !needsEquipment(state, task))
      return async () => ({ type: "memories", effect, memories: await ports.tools.memories(playbook.name, step.id) });
    const request = equipmentRequest(state, task);
    return async ({ signal }) => ({
      type: "equipped",
      effect,
      equipment: await prepare(ports, request, signal),
    });
  }

  #modelWork(effect: EffectOf<"model">): Work {
    const [ports, state, task] = [this.#ports, this.#state, this.#task];
    const role = state.roleOf(task);
    if (!role)
      return async () => ({ type: "model", effect, result: { kind: "fatal", message: "The team has no such role." } });
    const onProgress = (text: string, receivedChars: number): void => {
      this.#receivedChars = receivedChars;
      if (text)
        ports.observer.signalled?.({ type: "text", run: state.id, task: task.id, request: effect.request, text });
    };
    const call = { request: modelRequest(state, task, role), team: state.team, onProgress };
    this.#receivedChars = 0;
    return async (control, afterwards) => {
      const place = queueFor(ports, call, control.signal);
      if (!place) return { type: "model", effect, result: await callModel(ports, role, call, control) };
      const queued: Queued = { sinceMs: ports.clock.now() };
      this.#queued = queued;
      const giveBack = await place;
      if (!giveBack) return undefined;
      // The next in the queue must see what this call cost, as this one must see what the last one did.
      afterwards(giveBack);
      await this.#mailbox.emptied();
      if (control.signal.aborted) return undefined;
      if (spentBudget(state)) return { type: "unsent", effect };
      queued.untilMs = ports.clock.now();
      const result = await callModel(ports, role, call, control);
      return { type: "model", effect, result: { ...result, queuedMs: queued.untilMs - queued.sinceMs } };
    };
  }

  #keepHeartbeat(isWorking: boolean): void {
    if (!isWorking) {
      this.#stopHeartbeat?.();
      this.#stopHeartbeat = undefined;
      return;
    }
    const { clock, observer } = this.#ports;
    this.#stopHeartbeat ??= clock.after(this.#state.team.heartbeatMs, () => {
      const { id, step, context } = this.#task;
      const elapsedMs = context.workedMs + (context.waitingFor ? 0 : clock.now() - context.workingSinceMs);
      const role = step.role ?? step.tool ?? step.id;
      observer.signalled?.({
        type: "heartbeat",
        run: this.#state.id,
        task: id,
        role,
        elapsedMs,
        receivedChars: this.#receivedChars,
      });
      this.#stopHeartbeat = undefined;
      this.#keepHeartbeat(true);
    });
  }
}
