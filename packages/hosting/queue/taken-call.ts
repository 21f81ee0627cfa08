import { messageOf } from "../../../schemas/errors.ts";
import { type Effect, type RunState, spentBudget, type Work, type WorkResult } from "../../core/index.ts";
import { shareOf } from "../../core/state/tenant.ts";
import { pause } from "../../runtime/clock.ts";
import {
  carryOut,
  type Ports,
  type QueuedCall,
  type QueueNews,
  type Scope,
  SILENCE_MS,
  type Slots,
} from "../../runtime/index.ts";

export type QueuedWork = Exclude<Work, { type: "deadline" | "acquire" }>;

export interface QueueContext {
  readonly queue: string;
  /** This process's name in claims. */
  readonly worker: string;
  readonly ports: Ports;
  readonly slots: Slots;
  readonly maxCalls: number;
  /** Gives the work as this process may do it, or says by name what it lacks for that. */
  admit(work: QueuedWork): QueuedWork | { readonly lacks: string };
  /** What is lost on the way is sent again. */
  send(call: QueuedCall, news: QueueNews): void;
}

const PULSE_MS = 1000;
const PULSES_PER_REPEAT = 3;
/** A preparation that is not delivered is asked for again at once. */
const LACKING_PAUSE_MS = 5000;

/** One call, from when a worker of its queue sees it until the run no longer waits for it. */
export class TakenCall {
  readonly done: Promise<void>;
  readonly #address: QueuedCall;
  readonly #effect: Effect;
  readonly #context: QueueContext;
  readonly #control = new AbortController();
  readonly #dropped = new AbortController();
  readonly #shared: Scope["shared"] = { receivedChars: 0 };
  #stopPulse: (() => void) | undefined;
  #pulses = 0;
  #pulsedMs = 0;
  #hasStalled = false;
  #hasClaimed = false;
  #result: WorkResult | undefined;
  #onGranted: () => void = () => {};

  constructor(state: RunState, effect: Effect, context: QueueContext) {
    this.#address = { queue: context.queue, run: state.id, task: effect.task, key: effect.key };
    this.#effect = effect;
    this.#context = context;
    this.done = this.#work(state).catch((error) => this.#answer({ type: "broke", message: messageOf(error) }));
  }

  /** To leave it would put a call in doubt, or lose an answer that is paid for. */
  get mustFinish(): boolean {
    return this.#result ? this.#result.type !== "undelivered" : this.#hasClaimed;
  }

  grant(): void {
    this.#onGranted();
  }

  drop(): void {
    this.#stopPulse?.();
    this.#dropped.abort();
    if (!this.#result) this.#control.abort();
    this.#onGranted();
  }

  async #work(state: RunState): Promise<void> {
    const { ports, slots, maxCalls, admit, worker, queue } = this.#context;
    const { signal } = this.#dropped;
    const work = admit(this.#effect.work({ isService: true }) as QueuedWork);
    if ("lacks" in work) {
      if (this.#effect.kind === "prepare") await pause(ports.clock, LACKING_PAUSE_MS, signal);
      const reason = `The worker ${worker} of the queue "${queue}" cannot make the call. ${work.lacks}`;
      return this.#answer({ type: "undelivered", reason, wasTaken: false });
    }
    const tenant = shareOf(state)?.name;
    const leave = await slots.take(queue, maxCalls, signal, tenant);
    const steps: (() => void)[] = leave ? [leave] : [];
    try {
      if (signal.aborted) return;
      this.#beginPulse();
      const mayGo = !this.#effect.queue?.needsClaim || (await this.#claim());
      if (!mayGo) return;
      const result = await carryOut(work, {
        ports,
        control: this.#control,
        shared: this.#shared,
        tenant,
        isDropped: () => signal.aborted,
        isCalledOff: () => false,
        report: () => {},
        // No batch is sent from a queue.
        record: async () => false,
        afterwards: (step) => steps.push(step),
        isBudgetSpent: async () => spentBudget(state, state.tasks.get(this.#effect.task)) !== undefined,
      });
      if (result) this.#answer(result);
    } finally {
      for (const step of steps) step();
    }
  }

  /** A process that was frozen meanwhile may have been given up for lost, and the call made by another. */
  async #claim(): Promise<boolean> {
    this.#hasClaimed = true;
    await new Promise<void>((resolve) => {
      this.#onGranted = resolve;
      this.#tell();
    });
    this.#noteStall();
    const mayGo = !this.#dropped.signal.aborted && !this.#hasStalled;
    if (!mayGo) this.#stopPulse?.();
    return mayGo;
  }

  #noteStall(): void {
    this.#hasStalled ||= this.#context.ports.clock.now() - this.#pulsedMs > SILENCE_MS / 2;
  }

  /** Says every second that it has the call and, less often, says its result again. */
  #beginPulse(): void {
    const { clock } = this.#context.ports;
    this.#stopPulse?.();
    this.#pulsedMs = clock.now();
    this.#stopPulse = clock.after(PULSE_MS, () => {
      this.#noteStall();
      this.#beginPulse();
      this.#pulses++;
      if (!this.#result || this.#pulses % PULSES_PER_REPEAT === 0) this.#tell();
    });
  }

  #answer(result: WorkResult): void {
    if (this.#dropped.signal.aborted) return;
    this.#result = result;
    this.#beginPulse();
    this.#tell();
  }

  #tell(): void {
    const { send, worker } = this.#context;
    send(this.#address, { worker, receivedChars: this.#shared.receivedChars, result: this.#result });
  }
}
