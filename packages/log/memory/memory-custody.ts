import { ArtelError } from "../../../schemas/errors.ts";
import { readEvent } from "../../../schemas/read-event.ts";
import type { Event, RunEntry, Share } from "../../../schemas/types.ts";
import type { Replayed } from "../../hosting/custody.ts";
import { type Claim, type Delivery, isOfLog } from "../../hosting/custody.ts";
import type { Listeners } from "../../hosting/listeners.ts";
import type { PartitionCustody } from "../../hosting/run-shift.ts";
import { isForRun, type StoreCommand } from "../../hosting/store.ts";
import type { Batch, Journal } from "../../runtime/index.ts";

interface StoredRun {
  readonly birth: number;
  readonly events: Event[];
  entry: RunEntry;
  /** It may have work to do. */
  isLive: boolean;
}

interface Posted {
  readonly command: StoreCommand;
  readonly acceptedMs: number;
}

export interface MemoryLog {
  readonly runs: Map<string, StoredRun>;
  /** Those that are not settled, in order. */
  readonly commands: Set<Posted>;
  /** An owner that has been fenced still hears of commands, as on Kafka. Its next write is how it finds out. */
  readonly followers: Set<(posted: Posted) => void>;
  readonly changes: Listeners;
  births: number;
}

/** As a store on disk would give it back. */
const readBack = (event: Event): Event => readEvent(JSON.parse(JSON.stringify(event)), () => `event ${event.seq}`);

/** One owner's right to write a `MemoryStore`. */
export class MemoryCustody implements PartitionCustody {
  readonly nextCommand = 0;
  readonly #log: MemoryLog;
  #isFollowed = false;
  #isFenced = false;

  constructor(log: MemoryLog) {
    this.#log = log;
  }

  get isFollowed(): boolean {
    return this.#isFollowed && !this.#isFenced;
  }

  async claim(run: string): Promise<Claim> {
    return {
      posted: [],
      open: async (known) => this.#journal(run, known),
      birth: () => String(this.#log.runs.get(run)?.birth),
      erase: async (command, _, removeRemains) => {
        await removeRemains();
        this.#assertNotFenced();
        this.#log.runs.delete(run);
        this.#settle(run, [command]);
      },
      release: async ({ rests }) => {
        const stored = this.#log.runs.get(run);
        if (!rests || !stored?.isLive) return;
        this.#assertNotFenced();
        stored.isLive = false;
      },
    };
  }

  leftRuns(): string[] {
    return [...this.#log.runs].flatMap(([id, { isLive }]) => (isLive ? id : []));
  }

  shareOf(run: string): Share | undefined {
    return this.#log.runs.get(run)?.entry.share;
  }

  follow(deliver: (delivery: Delivery) => void): () => void {
    const hear = (posted: Posted): void => deliver(this.#deliveryOf(posted));
    this.#isFollowed = true;
    this.#log.followers.add(hear);
    for (const posted of [...this.#log.commands]) hear(posted);
    return () => {
      this.#isFollowed = false;
      this.#log.followers.delete(hear);
    };
  }

  #deliveryOf(posted: Posted): Delivery {
    const refuse = (error: unknown): void => {
      if (!isOfLog(error) && !this.#isFenced) this.#log.commands.delete(posted);
    };
    return { ...posted, purpose: isForRun(posted.command) ? "serve" : "record", refuse };
  }

  fence(): void {
    this.#isFenced = true;
  }

  async flushed(): Promise<void> {}

  close(): void {
    this.fence();
  }

  #journal(run: string, known: Replayed | undefined): Journal {
    const stored = this.#log.runs.get(run);
    const history = [...(stored?.events ?? [])];
    const isCurrent = known?.birth === String(stored?.birth) && known.events.length === history.length;
    let seq = history.length;
    return {
      history,
      state: isCurrent ? known.state : undefined,
      heardUntilMs: (_, acceptedMs = 0) => acceptedMs,
      append: async (batch) => {
        this.#assertNotFenced();
        const isNext = batch.events.every((event, index) => event.run === run && event.seq === seq + index + 1);
        if (!isNext) throw new ArtelError("fenced", `The batch does not follow event ${seq}.`, "Open the run again.");
        seq += batch.events.length;
        this.#store(run, batch);
      },
    };
  }

  #store(run: string, { events, entry, commands, isCopy }: Batch): void {
    const kept = events.map(readBack);
    if (!this.#log.runs.has(run)) this.#log.births++;
    const stored = this.#log.runs.get(run) ?? { birth: this.#log.births, events: [], entry, isLive: false };
    this.#log.runs.set(run, stored);
    for (const event of kept) stored.events.push(event);
    stored.entry = entry;
    stored.isLive = !isCopy;
    this.#settle(run, commands);
  }

  #settle(run: string, ids: readonly string[]): void {
    for (const posted of this.#log.commands)
      if (posted.command.run === run && ids.includes(posted.command.id)) this.#log.commands.delete(posted);
    this.#log.changes.tell(run);
  }

  #assertNotFenced(): void {
    if (this.#isFenced) throw new ArtelError("fenced", "Another owner has taken the log over.", "Take it afresh.");
  }
}
