import { CAPS } from "../../schemas/caps.ts";
import type { Team } from "../../schemas/team.ts";
import type { Away, ModelFailure, ModelOutcome } from "../core/state/outcomes.ts";
import type { Tolerance } from "../core/state/work.ts";
import type { Clock, Models, Ports } from "./ports.ts";
import { Rota } from "./rota.ts";

const FIRST_INTERVAL_MS = 1000;
const LONGEST_INTERVAL_MS = 30_000;
/** A longer Retry-After is not waited out in line, where the log would not show the wait. */
const LONGEST_HOLD_MS = 5000;
/** So many tasks, failing one after another with no success between, are no chance. */
const TASKS_THAT_PROVE_AN_OUTAGE = 3;
/** The task that is woken for a try may have to wait for something else. Then another is woken. */
const WAKE_AGAIN_MS = 1000;
/** For so long after a refusal, the calls at once grow slowly. */
const CAUTION_MS = 30_000;

/** Reports how a call that was let through has ended. Without an outcome, it was stopped. */
export type Report = (outcome?: ModelOutcome) => void;

interface WaitingCall {
  readonly admit: () => void;
  readonly turnAway: (away: Away) => void;
}

/** What one process knows of one model's service: whether it is there, and how many calls it takes at once. */
export class ModelService {
  readonly #clock: Clock;
  readonly #line: Rota<WaitingCall> = new Rota();
  /** Tasks that wait for it to be worth a try, each with its failures so far. */
  readonly #sleepers: Map<() => void, number> = new Map();
  #away: { readonly reason: string; readonly intervalMs: number } | undefined;
  #notBeforeMs = 0;
  #reason = "";
  #window = Number.POSITIVE_INFINITY;
  #inFlight = 0;
  /** Those of them that were sent while it was away. */
  #probes = 0;
  #wakeAtMs = 0;
  #limitedAtMs = Number.NEGATIVE_INFINITY;
  /** Calls that were sent together fail together, and count as one piece of news. */
  #round = 0;
  #failures = 0;
  readonly #failers: Set<string> = new Set();
  #isKnown = false;
  #callOff: (() => void) | undefined;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** Lets a call through at once, if nothing speaks against that. */
  tryEnter(task: string, tolerance: Tolerance): Report | undefined {
    return !tolerance.canStandAside || (this.#line.size === 0 && this.#hasRoom)
      ? this.#admit(task, tolerance)
      : undefined;
  }

  /** Puts a call in line. Resolves with undefined if it is aborted first. */
  enter(task: string, tolerance: Tolerance, signal: AbortSignal, tenant = ""): Promise<Report | Away | undefined> {
    return new Promise((resolve) => {
      const call: WaitingCall = { admit: () => resolve(this.#admit(task, tolerance)), turnAway: resolve };
      this.#line.add(tenant, call);
      signal.addEventListener("abort", () => {
        const wasWaiting = this.#line.delete(tenant, call);
        if (wasWaiting) this.#move();
        resolve(undefined);
      });
      this.#move();
    });
  }

  /** Calls `wake` once it is worth a try. Returns the function that calls that off. */
  sleep(wake: () => void, failures = 0): () => void {
    // A process that takes over waiting tasks must not send them all at once.
    if (!this.#isKnown) this.#goAway("It was away when the run was last worked on.", this.#clock.now(), 0);
    this.#sleepers.set(wake, failures);
    this.#move();
    return () => {
      const wasAsleep = this.#sleepers.delete(wake);
      if (wasAsleep) this.#move();
    };
  }

  get #hasRoom(): boolean {
    return this.#clock.now() >= this.#notBeforeMs && (this.#away ? this.#probes === 0 : this.#inFlight < this.#window);
  }

  #admit(task: string, { lastTry }: Tolerance): Report {
    const round = this.#round;
    const probes = this.#away ? 1 : 0;
    this.#inFlight++;
    this.#probes += probes;
    return (outcome) => {
      this.#inFlight--;
      this.#probes -= probes;
      if (outcome?.kind === "transient" && !outcome.isOfRequest)
        this.#failed(outcome, task, round === this.#round, lastTry);
      // An answer that was on its way when the service went says nothing of now.
      else if (outcome && (!this.#away || round === this.#round)) this.#answered();
      this.#move();
    };
  }

  #answered(): void {
    const isCautious = this.#clock.now() - this.#limitedAtMs < CAUTION_MS;
    if (this.#away) {
      this.#window = 2;
      this.#notBeforeMs = 0;
    } else this.#window += isCautious ? 1 / this.#window : 1;
    this.#away = undefined;
    this.#failures = 0;
    this.#isKnown = true;
    this.#failers.clear();
  }

  #failed(
    { status, retryAfterMs, message }: ModelFailure,
    task: string,
    isNews: boolean,
    lastTry: number | undefined,
  ): void {
    const nowMs = this.#clock.now();
    const isLimit = status === 429 || retryAfterMs !== undefined;
    this.#reason = message;
    this.#isKnown = true;
    this.#failures++;
    if (isLimit) {
      // Refusals come back at once, so the calls still in flight are those that it took.
      this.#window = Math.max(1, Math.min(this.#window - 1, this.#inFlight));
      this.#limitedAtMs = nowMs;
      this.#notBeforeMs = Math.max(this.#notBeforeMs, nowMs + Math.min(retryAfterMs ?? 0, CAPS.retryAfterMs));
    }
    if (!isNews) return;
    this.#round++;
    this.#failers.add(task);
    const spentAllItsTries = !isLimit && lastTry !== undefined && this.#failures >= lastTry;
    if (this.#away || spentAllItsTries || this.#failers.size >= TASKS_THAT_PROVE_AN_OUTAGE) {
      const doubled = Math.max(2 * (this.#away?.intervalMs ?? 0), FIRST_INTERVAL_MS);
      this.#goAway(message, nowMs, Math.min(doubled, LONGEST_INTERVAL_MS));
    }
  }

  #goAway(reason: string, nowMs: number, intervalMs: number): void {
    this.#away = { reason, intervalMs };
    this.#isKnown = true;
    this.#notBeforeMs = Math.max(this.#notBeforeMs, nowMs + intervalMs);
  }

  /** Lets through, turns away and wakes whoever is due, and sets the timer for the rest. */
  #move(): void {
    const leftMs = this.#notBeforeMs - this.#clock.now();
    const isShut = leftMs > (this.#away ? 0 : LONGEST_HOLD_MS);
    while (this.#line.size > 0 && (isShut || this.#hasRoom)) {
      const call = this.#line.take();
      if (isShut) call?.turnAway({ reason: this.#away?.reason ?? this.#reason, retryAtMs: this.#notBeforeMs });
      else call?.admit();
    }
    this.#callOff?.();
    this.#callOff = undefined;
    if (this.#line.size + this.#sleepers.size === 0) return;
    const isBack = !this.#away && leftMs <= 0;
    const isTryDue = this.#away !== undefined && this.#hasRoom && this.#clock.now() >= this.#wakeAtMs;
    if (isTryDue) this.#wakeAtMs = this.#clock.now() + WAKE_AGAIN_MS;
    // A request that always fails must not be what decides whether the service is back.
    const likeliest = isTryDue ? [...this.#sleepers].sort(([, a], [, b]) => a - b).slice(0, 1) : [];
    for (const [wake] of isBack ? this.#sleepers : likeliest) {
      this.#sleepers.delete(wake);
      wake();
    }
    const delayMs = leftMs > 0 ? leftMs : this.#away && this.#hasRoom ? this.#wakeAtMs - this.#clock.now() : 0;
    if (delayMs > 0) this.#callOff ??= this.#clock.after(delayMs, () => this.#move());
  }
}

/** What is known holds for every run that goes through the same adapter. */
const known = new WeakMap<Models, Map<string, ModelService>>();

export function serviceOf(
  { models, clock }: Ports,
  team: Team,
  { provider, model }: { provider: string; model: string },
): ModelService {
  const services = known.get(models) ?? new Map<string, ModelService>();
  const name = `${models.capacity(team, provider).line} ${model}`;
  const service = services.get(name) ?? new ModelService(clock);
  known.set(models, services.set(name, service));
  return service;
}
