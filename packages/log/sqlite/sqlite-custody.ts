import { Command } from "../../../schemas/commands.ts";
import { parseStored } from "../../../schemas/json.ts";
import type { Event, RunEntry, Share } from "../../../schemas/types.ts";
import type { Remains } from "../../hosting/adapters.ts";
import { type Claim, type Delivery, Obstacle, type Purpose, type Replayed } from "../../hosting/custody.ts";
import type { SharedCustody } from "../../hosting/local-host.ts";
import { busy } from "../../hosting/refusals.ts";
import { catchUp } from "../../hosting/replayed.ts";
import type { Journal } from "../../runtime/index.ts";
import { listingOf } from "../listing.ts";
import { append } from "./append.ts";
import { lockedOut } from "./driver/index.ts";
import { ERASED, eraseRun, finishErasing } from "./erasure.ts";
import type { LogFile } from "./log-file.ts";

type ReadEvents = (run: string, after?: number) => Iterable<Event>;

/** A run that this process has claimed. */
interface Held {
  readonly purpose: Purpose;
  /** The ids of the posted commands that have been handed over. */
  readonly delivered: Set<string>;
  /** Whether its row names this process. A new run's does from its first append, which saves a commit. */
  isInRow: boolean;
}

/** Any process may claim any run that no live one has. Others leave their commands for it in the inbox. */
export class SqliteCustody implements SharedCustody {
  readonly #file: LogFile;
  readonly #read: ReadEvents;
  readonly #held: Map<string, Held> = new Map();
  #onInbox: (() => void) | undefined;
  #stopWatching: (() => void) | undefined;

  constructor(file: LogFile, read: ReadEvents) {
    this.#file = file;
    this.#read = read;
  }

  async claim(run: string, purpose: Purpose): Promise<Claim> {
    const isInRow = this.#file.row(run) !== undefined;
    const obstacle = isInRow ? this.#takeRow(run, purpose) : this.findLock();
    if (obstacle) throw obstacle;
    const held: Held = { purpose, delivered: new Set(), isInRow };
    this.#held.set(run, held);
    // The watch keeps the process alive, so it lasts only while there are claims.
    this.#stopWatching ??= this.#file.changes.add(() => this.#onInbox?.());
    const claim: Claim = {
      posted: [],
      open: async (known) => this.#journal(run, held, known),
      birth: () => String(this.#file.row(run)?.position),
      erase: (_, remains, removeRemains) => eraseRun(this.#file, run, remains, removeRemains),
      release: () => this.#release(run, held),
    };
    try {
      return isInRow ? { ...claim, posted: this.#undelivered(run) } : claim;
    } catch (error) {
      await claim.release({ rests: false });
      throw error;
    }
  }

  leftRuns(): string[] {
    return this.#unownedAmong("SELECT id FROM runs WHERE served = 1 AND status = 'running' ORDER BY position");
  }

  shareOf(run: string): Share | undefined {
    return (parseStored(this.#file.row(run)?.entry ?? null) as RunEntry | undefined)?.share;
  }

  follow(deliver: (delivery: Delivery) => void, fail: (error: unknown) => void): () => void {
    this.#onInbox = () => {
      try {
        for (const delivery of this.#undelivered()) deliver(delivery);
      } catch (error) {
        fail(error);
      }
    };
    return () => {
      this.#onInbox = undefined;
    };
  }

  findLock(): Obstacle | undefined {
    const db = this.#file.ifThere();
    const isWritable = !db || db.tryWrite(() => {}) !== undefined;
    return isWritable ? undefined : new Obstacle(lockedOut(this.#file.path));
  }

  hurry(): void {
    this.#file.hurry();
  }

  untidyRuns(): string[] {
    if (!this.#file.owners.findDeaths()) return [];
    return this.#unownedAmong(
      "SELECT id FROM runs WHERE owner IS NOT NULL AND status IN ('completed', 'failed', 'cancelled')",
    );
  }

  finishErasing(removeRemains: (remains: Remains) => Promise<void>): Promise<void> {
    return finishErasing(this.#file, removeRemains);
  }

  #unownedAmong(sql: string): string[] {
    const rows = this.#file.ifThere()?.all<{ id: string }>(sql) ?? [];
    return rows.map(({ id }) => id).filter((id) => !this.#held.has(id) && !this.#file.hasLiveOwner(id));
  }

  #takeRow(run: string, purpose: Purpose): Obstacle | undefined {
    const file = this.#file;
    const { db } = file.connect();
    const { self } = file.owners;
    const outcome = db.tryWrite(() => {
      const row = file.row(run);
      if (row && file.hasLiveOwner(run)) return new Obstacle(busy(run, row.owner?.split("-")[0] ?? ""), row.purpose);
      const served = purpose === "record" ? null : Number(purpose === "serve");
      const sql = "UPDATE runs SET owner = ?, purpose = ?, served = coalesce(?, served) WHERE id = ?";
      db.run(sql, self, purpose, served, run);
      return undefined;
    });
    if (!outcome) return new Obstacle(lockedOut(file.path));
    if (!outcome.result) file.abandoned.delete(run);
    return outcome.result;
  }

  #journal(run: string, held: Held, known: Replayed | undefined): Journal {
    const file = this.#file;
    const birth = held.isInRow ? file.row(run)?.position : undefined;
    const past = birth === undefined ? undefined : catchUp(known, String(birth), (after) => this.#read(run, after));
    let listed: string | undefined;
    return {
      history: past?.history ?? [],
      state: past?.state,
      // A process that was suspended, or is busy, has not seen all that waits in the inbox.
      heardUntilMs: (taken) => {
        const replies = this.#inbox(run).filter(
          ({ command }) => ["reply", "send"].includes(command.type) && !taken.includes(command.id),
        );
        return Math.min(...replies.flatMap(({ acceptedMs }) => acceptedMs ?? []));
      },
      append: async (batch, onWritten) => {
        const listing = listingOf(batch.entry);
        const terms = { isPatient: held.isInRow && held.purpose !== "record", onWritten };
        await file.connect().commits.add(() => append(file, run, held.purpose, batch, listing === listed), terms);
        held.isInRow = true;
        listed = listing;
        file.appends.tell(run);
      },
    };
  }

  async #release(run: string, held: Held): Promise<void> {
    this.#held.delete(run);
    if (this.#held.size === 0) {
      this.#stopWatching?.();
      this.#stopWatching = undefined;
    }
    // It has no row if it was never started, or has been erased.
    if (!held.isInRow || !this.#file.row(run)) return;
    const { db, commits } = this.#file.connect();
    const sql = "UPDATE runs SET owner = NULL WHERE id = ? AND owner = ?";
    try {
      await commits.add(() => void db.run(sql, run, this.#file.owners.self), { isPatient: held.purpose !== "record" });
    } catch (error) {
      // This process can claim the run again, and its end frees it for others.
      this.#file.abandoned.add(run);
      throw error;
    }
  }

  /** What has been posted for one run, or for all. A command stays until a batch says that it has been taken. */
  #inbox(run?: string): Pick<Delivery, "command" | "acceptedMs">[] {
    const sql = "SELECT body FROM inbox WHERE run != ?1 AND run = coalesce(?2, run) ORDER BY position";
    return (this.#file.ifThere()?.all<{ body: string }>(sql, ERASED, run ?? null) ?? []).flatMap(({ body }) => {
      const stored = JSON.parse(body);
      const command = Command.safeParse(stored).data;
      // One that this release cannot read stays, for a release that can.
      return command ? { command, acceptedMs: stored.acceptedMs } : [];
    });
  }

  /** Each is handed over once for each claim on its run. Its sender learns of a refusal from the log. */
  #undelivered(run?: string): Delivery[] {
    const deliveries: Delivery[] = [];
    for (const { command, acceptedMs } of this.#inbox(run)) {
      const held = this.#held.get(command.run);
      if (!held || held.delivered.has(command.id)) continue;
      held.delivered.add(command.id);
      deliveries.push({ command, acceptedMs, purpose: held.purpose === "serve" ? "serve" : "record", refuse() {} });
    }
    return deliveries;
  }
}
