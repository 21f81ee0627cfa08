import type { Command } from "../../../schemas/commands.ts";
import type { RunStatus, Summary } from "../../../schemas/summary.ts";
import type { EmbeddedLog, HeldRun, Purpose } from "../../log/embedded/index.ts";
import { interrupted, type Ports, RunHost } from "../../runtime/index.ts";

/** A run that this process holds. */
export interface Hosted {
  readonly purpose: Purpose;
  /** While it is set, a run that waits for a person is kept here. */
  staysWhenWaiting: boolean;
  /** Set once the host is stopping, and takes no more commands. */
  isLeaving: boolean;
  send(command: Command): Promise<void>;
  /** Resolves once the run has been let go: with its summary, or with why it did not come to rest. */
  readonly done: Promise<{ readonly summary: Summary | undefined } | { readonly error: unknown }>;
}

interface Entry extends Hosted {
  leave(how: "stop" | "drain", error?: unknown): void;
  take(command: Command): void;
}

/** Keeps a host for each run that this process holds, hands it the commands of other processes, and lets it go at rest. */
export class HostedRuns {
  readonly #log: EmbeddedLog;
  readonly #entries: Map<string, Entry> = new Map();
  #stopWatching: (() => void) | undefined;

  constructor(log: EmbeddedLog) {
    this.#log = log;
  }

  get size(): number {
    return this.#entries.size;
  }

  get(run: string): Hosted | undefined {
    return this.#entries.get(run);
  }

  add(run: string, journal: HeldRun, purpose: Purpose, ports: Ports): Hosted {
    let finish: (outcome: Awaited<Hosted["done"]>) => void;
    const taken = new Set<string>();
    const leaveIfIdle = (status?: RunStatus): void => {
      const isOver =
        purpose === "record" ? host.isIdle : host.isResting && !(status === "waiting" && entry.staysWhenWaiting);
      if (isOver) entry.leave("stop");
    };
    const host = new RunHost(run, journal, ports, {
      mode: purpose === "record" ? "record" : "work",
      onIdle: leaveIfIdle,
      onFailure: (error) => entry.leave("stop", error),
    });
    const entry: Entry = {
      purpose,
      staysWhenWaiting: false,
      isLeaving: false,
      done: new Promise((resolve) => {
        finish = resolve;
      }),
      send: (command) => host.send(command),
      take(command) {
        if (taken.has(command.id) || entry.isLeaving) return;
        taken.add(command.id);
        // Its sender learns of a refusal from the log.
        host.send(command).catch(() => {});
      },
      leave: async (how, error) => {
        if (entry.isLeaving) return;
        entry.isLeaving = true;
        // If the release cannot be written, this process can claim the run again, and its end frees it for others.
        await Promise.allSettled([host[how]().finally(() => journal.release())]);
        this.#remove(run);
        const failure = host.failure ?? (host.hasEnded ? undefined : error);
        finish(failure ? { error: failure } : { summary: host.summary });
      },
    };
    this.#entries.set(run, entry);
    this.#stopWatching ??= this.#log.changes.add(() => this.#deliver());
    if (journal.history.length > 0) this.#deliver();
    return entry;
  }

  async close(how: "stop" | "drain"): Promise<void> {
    const entries = [...this.#entries];
    for (const [run, entry] of entries) entry.leave(how, interrupted(run));
    await Promise.all(entries.map(([, { done }]) => done));
  }

  #remove(run: string): void {
    this.#entries.delete(run);
    if (this.#entries.size > 0) return;
    this.#stopWatching?.();
    this.#stopWatching = undefined;
  }

  #deliver(): void {
    try {
      for (const command of this.#log.inbox()) this.#entries.get(command.run)?.take(command);
    } catch (error) {
      for (const entry of this.#entries.values()) entry.leave("stop", error);
    }
  }
}
