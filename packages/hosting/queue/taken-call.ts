import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../../schemas/errors.ts";
import type { Effect, Work, WorkResult } from "../../core/index.ts";
import {
  carryOut,
  type Ports,
  type QueuedCall,
  type QueueNews,
  type Scope,
  SILENCE_MS,
  type Slots,
} from "../../runtime/index.ts";

export type QueuedWork = Exclude<Work, { type: "timer" | "acquire" }>;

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
  #pulse: NodeJS.Timeout | undefined;
  #pulsedMs = performance.now();
  #hasStalled = false;
  #hasClaimed = false;
  #result: WorkResult | undefined;
  #onGranted: () => void = () => {};

  constructor(run: string, effect: Effect, context: QueueContext, isBudgetSpent: () => boolean) {
    this.#address = { queue: context.queue, run, task: effect.task, key: effect.key };
    this.#effect = effect;
    this.#context = context;
    this.done = this.#work(isBudgetSpent).catch((error) => this.#answer({ type: "broke", message: messageOf(error) }));
  }

  /** To leave it would put a call in doubt, or lose an answer that is paid for. */
  get mustFinish(): boolean {
    return this.#result ? this.#result.type !== "undelivered" : this.#hasClaimed;
  }

  grant(): void {
    this.#onGranted();
  }

  drop(): void {
    clearInterval(this.#pulse);
    this.#dropped.abort();
    if (!this.#result) this.#control.abort();
    this.#onGranted();
  }

  async #work(isBudgetSpent: () => boolean): Promise<void> {
    const { ports, slots, maxCalls, admit, worker, queue } = this.#context;
    const { signal } = this.#dropped;
    const work = admit(this.#effect.work({ isService: true }) as QueuedWork);
    if ("lacks" in work) {
      if (this.#effect.kind === "prepare") await sleep(LACKING_PAUSE_MS, undefined, { signal });
      const reason = `The worker ${worker} of the queue "${queue}" cannot make the call. ${work.lacks}`;
      return this.#answer({ type: "undelivered", reason, wasTaken: false });
    }
    const leave = await slots.take(queue, maxCalls, signal);
    const steps: (() => void)[] = leave ? [leave] : [];
    try {
      if (signal.aborted) return;
      this.#beginPulse();
      if (this.#effect.queue?.needsClaim && !(await this.#claim())) return;
      const result = await carryOut(work, {
        ports,
        control: this.#control,
        shared: this.#shared,
        isDropped: () => signal.aborted,
        isCalledOff: () => false,
        report: () => {},
        afterwards: (step) => steps.push(step),
        isBudgetSpent: async () => isBudgetSpent(),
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
    const mayGo = !this.#dropped.signal.aborted && !this.#isOverdue();
    if (!mayGo) clearInterval(this.#pulse);
    return mayGo;
  }

  #isOverdue(): boolean {
    this.#hasStalled ||= performance.now() - this.#pulsedMs > SILENCE_MS / 2;
    return this.#hasStalled;
  }

  #beginPulse(): void {
    let count = 0;
    this.#pulsedMs = performance.now();
    this.#pulse ??= setInterval(() => {
      this.#isOverdue();
      this.#pulsedMs = performance.now();
      if (!this.#result || ++count % PULSES_PER_REPEAT === 0) this.#tell();
    }, PULSE_MS);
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
