import { randomUUID } from "node:crypto";
import { RunState } from "../../../packages/core/index.ts";
import { earliestMs, waitsOf } from "../../../packages/core/state/wait.ts";
import { readLog } from "../../../packages/hosting/read-log.ts";
import { hasCode } from "../../../schemas/errors.ts";
import type { Backend } from "../backend.ts";
import type { ChoreSettings } from "./index.ts";
import type { Notifier } from "./notifier.ts";

const AT_ONCE = 32;
const FIRST_PAUSE_MS = 1000;
const LONGEST_PAUSE_MS = 60_000;
/** On Kafka a command shows in the log only once a worker has taken it. */
const SETTLING_MS = 2000;

interface Progress {
  notBeforeMs: number;
  failures: number;
  /** The notices that have been taken, which the log may not say yet. */
  readonly sent: Set<string>;
}

/** Wakes the runs that no process has, once a wait of theirs is over: it ends that, notifies, or deletes the run. */
export class DueRuns {
  readonly #backend: Backend;
  readonly #due: ChoreSettings["due"];
  readonly #notifier: Notifier;
  readonly #progress: Map<string, Progress> = new Map();
  readonly #working: Map<string, Promise<void>> = new Map();
  #waiting: string[] = [];

  constructor(backend: Backend, { due }: ChoreSettings, notifier: Notifier) {
    this.#backend = backend;
    this.#due = due;
    this.#notifier = notifier;
  }

  async round(): Promise<void> {
    await this.#backend.ready();
    const due = new Set(this.#due(new Date().toISOString()));
    for (const run of this.#progress.keys()) if (!due.has(run)) this.#progress.delete(run);
    const failuresOf = (run: string): number => this.#progress.get(run)?.failures ?? 0;
    // A receiver that is away must not hold up the rest.
    this.#waiting = [...due]
      .filter((run) => !this.#working.has(run) && (this.#progress.get(run)?.notBeforeMs ?? 0) <= Date.now())
      .sort((a, b) => failuresOf(b) - failuresOf(a));
    this.#fill();
  }

  async finish(): Promise<void> {
    this.#waiting = [];
    await Promise.all(this.#working.values());
  }

  #fill(): void {
    while (this.#working.size < AT_ONCE && this.#waiting.length > 0) {
      const run = this.#waiting.pop() as string;
      const done = this.#tend(run).then(() => {
        this.#working.delete(run);
        this.#fill();
      });
      this.#working.set(run, done);
    }
  }

  async #tend(run: string): Promise<void> {
    const { runs, workspaces, logger } = this.#backend;
    const progress = this.#progress.get(run) ?? { notBeforeMs: 0, failures: 0, sent: new Set() };
    this.#progress.set(run, progress);
    let nextMs = Number.POSITIVE_INFINITY;
    let problems = 0;
    const onProblem = (err: unknown): void => {
      problems++;
      if (!hasCode(err, "not_found")) logger.warn({ err, run }, "a run's chore will be tried again");
    };
    try {
      const events = await readLog(runs, run);
      const state = RunState.from(events);
      const waits = waitsOf(state).filter(({ rests }) => rests);
      const over = waits.filter(({ untilMs }) => untilMs <= Date.now());
      nextMs = earliestMs(waits.filter((wait) => !over.includes(wait)));
      if (over.some(({ atTime }) => atTime))
        await runs.submit({ type: "expire", id: randomUUID(), run }).catch(onProblem);
      // Each receiver hears of things in their order.
      const stuck = new Set<string>();
      for (const notice of over.flatMap(({ chore }) => (chore?.type === "notify" ? chore.notice : []))) {
        const receiver = JSON.stringify(notice.target);
        if (stuck.has(receiver) || progress.sent.has(notice.id)) continue;
        try {
          await this.#notifier.send(notice, events, state.context.nonce);
          await runs.submit({ type: "notified", id: randomUUID(), run, notice: notice.id });
          progress.sent.add(notice.id);
        } catch (error) {
          stuck.add(receiver);
          onProblem(error);
        }
      }
      // It may have been set going again while a receiver took its time.
      const latest = state.notices.size > 0 ? RunState.from(await readLog(runs, run)) : state;
      const erasure = waitsOf(latest).find(({ chore }) => chore?.type === "erase");
      if (erasure && erasure.untilMs <= Date.now()) await workspaces.delete(run);
    } catch (error) {
      onProblem(error);
    }
    progress.failures = problems > 0 ? progress.failures + 1 : 0;
    const pauseMs =
      problems > 0 ? Math.min(FIRST_PAUSE_MS * 2 ** (progress.failures - 1), LONGEST_PAUSE_MS) : SETTLING_MS;
    progress.notBeforeMs = Math.min(Date.now() + pauseMs, nextMs);
  }
}
