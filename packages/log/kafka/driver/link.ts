import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../../../schemas/errors.ts";
import { isPassing, kafkaError, kafkaType, unreachable } from "./errors.ts";
import { Session } from "./session.ts";
import type { Settings } from "./settings.ts";

export interface CallOptions {
  /** Retries included. */
  readonly limitMs?: number | undefined;
  /** How long it tries again, if less than `limitMs`: for a caller that has a loop of its own. */
  readonly retryMs?: number | undefined;
}

export const CALL_LIMIT_MS = 15_000;
const FIRST_RETRY_MS = 25;
const LONGEST_RETRY_MS = 500;
/** The last transaction's markers are being written, which takes a few milliseconds. */
const FIRST_MARKER_RETRY_MS = 2;

/** A way to the brokers that outlasts their restarts. Every call has a deadline, and fails as an `ArtelError`. */
export class Link {
  readonly settings: Settings;
  readonly #sessions: Set<Session> = new Set();
  #current: Session | undefined;
  #isClosed = false;

  constructor(settings: Settings) {
    this.settings = settings;
  }

  /** `work` must be safe to repeat. It is not repeated after silence, since the broker may still be at it. */
  async call<Result>(work: (session: Session) => Promise<Result>, options: CallOptions = {}): Promise<Result> {
    const { limitMs = CALL_LIMIT_MS, retryMs = limitMs } = options;
    const startMs = performance.now();
    for (let tries = 0; ; tries++) {
      if (this.#isClosed) throw unreachable(this.settings.brokers, "this process has closed its connection");
      try {
        return await this.#attempt(work, startMs + limitMs - performance.now());
      } catch (error) {
        const firstMs = isBusy(error) ? FIRST_MARKER_RETRY_MS : FIRST_RETRY_MS;
        const delayMs = Math.min(firstMs * 2 ** tries, LONGEST_RETRY_MS);
        const isLate = performance.now() + 2 * delayMs >= startMs + retryMs;
        if (isLate || this.#isClosed || !isPassing(error)) throw kafkaError(this.settings.brokers, error);
        await sleep(delayMs);
      }
    }
  }

  /** The calls in flight fail. */
  close(): void {
    this.#isClosed = true;
    for (const session of this.#sessions) session.close();
  }

  async #attempt<Result>(work: (session: Session) => Promise<Result>, limitMs: number): Promise<Result> {
    const session = this.#session();
    let timer: NodeJS.Timeout | undefined;
    session.users++;
    try {
      return await new Promise<Result>((resolve, reject) => {
        timer = setTimeout(() => {
          reject(unreachable(this.settings.brokers, "it did not answer in time"));
          session.close();
        }, limitMs);
        work(session).then(resolve, (error) => reject(error instanceof Error ? error : new Error(messageOf(error))));
      });
    } catch (error) {
      session.isStale ||= !isBusy(error) && kafkaType(error) !== "REBALANCE_IN_PROGRESS";
      throw error;
    } finally {
      clearTimeout(timer);
      session.users--;
      this.#retire(session);
    }
  }

  #session(): Session {
    if (this.#current && !this.#current.isStale) return this.#current;
    if (this.#current) this.#retire(this.#current);
    this.#current = new Session(this.settings);
    this.#sessions.add(this.#current);
    return this.#current;
  }

  #retire(session: Session): void {
    if (!session.isStale || session.users > 0 || !this.#sessions.has(session)) return;
    this.#sessions.delete(session);
    session.close();
  }
}

const isBusy = (error: unknown): boolean => kafkaType(error) === "CONCURRENT_TRANSACTIONS";
