import type { RunState } from "../../packages/core/index.ts";
import type { Adapters } from "../../packages/hosting/adapters.ts";
import type { Claim, Delivery, Replayed } from "../../packages/hosting/custody.ts";
import type { WorkerNews } from "../../packages/hosting/held-partition.ts";
import { type Member, type Membership, Partitions } from "../../packages/hosting/partitions.ts";
import { type PartitionCustody, type RunShift, runShifts } from "../../packages/hosting/run-shift.ts";
import type { MemoryStore } from "../../packages/log/memory/memory-store.ts";
import { type Batch, type Journal, Line, type Queues } from "../../packages/runtime/index.ts";
import { ArtelError, hasCode } from "../../schemas/errors.ts";
import { check } from "./check.ts";
import { Neighbours } from "./neighbours.ts";
import { Process } from "./process.ts";
import type { World } from "./world.ts";

export const DRAIN_LIMIT_MS = 60 * 60_000;

export interface WorkerScene {
  readonly world: World;
  readonly store: MemoryStore;
  queuesFor(process: Process): Queues;
  /** The store has taken a batch of this worker's, or the first part of one. */
  onStored(worker: Worker, isSettled: boolean): void;
  /** It has died, or may have been cut off, with calls in flight. */
  onCrash(worker: Worker): void;
}

/** The real owner and hand-over, in one process. Between them and the store lies a network that delays and loses. */
export class Worker {
  readonly process: Process;
  readonly neighbours: Neighbours;
  /** As its last host left the run. */
  liveState: RunState | undefined;
  /** The group has given its partition to another. */
  isExpelled = false;
  isStopping = false;
  /** A write of its own has failed, so it has had to let go of its calls. */
  hasFailed = false;
  readonly #scene: WorkerScene;
  readonly #partitions: Partitions<RunShift>;
  /** As on SQLite, it sees what is still on its way to a run, and so ends waits by its own clock. It also syncs after it writes. */
  readonly #readsInbox: boolean;
  #member: Member | undefined;
  #knowsItIsLost = false;

  constructor(scene: WorkerScene) {
    const { world } = scene;
    const { isService, dice, team } = world.family;
    const line = new Line();
    this.neighbours = new Neighbours(line, team);
    this.#scene = scene;
    this.#readsInbox = dice.chance(0.5);
    this.process = new Process(world);
    const { clock } = this.process;
    const observer = {
      committed: (_: unknown, state: RunState) => {
        this.liveState = state;
      },
    };
    const ports = { ...world.ports(this.process), observer, queues: scene.queuesFor(this.process) };
    const report = (news: WorkerNews) => this.#hear(news);
    const begin = runShifts({
      ...{ adapters: { ports } as Adapters, line, maxRuns: this.neighbours.maxRuns, isService, clock, report },
      // Its clock stands still while it decides, so this pauses it after every move.
      sliceMs: dice.chance(0.1) ? -1 : undefined,
      drainLimitMs: DRAIN_LIMIT_MS,
      open: async () => (await this.process.later(() => this.#takeOver())) as PartitionCustody,
    });
    this.#partitions = new Partitions({ join: (member) => this.#join(member), begin, clock, report });
  }

  get owner() {
    return this.#partitions.shifts[0]?.owner;
  }

  /** Gives the run's place to another for a while, as soon as that is free. It can then only record commands. */
  fillUp(forMs = 1) {
    if (this.neighbours.wantLastPlace) return;
    this.neighbours.takeLastPlace();
    this.process.clock.after(forMs, () => this.neighbours.leaveLastPlace());
  }

  /** As on SIGTERM. */
  async shutDown() {
    this.isStopping = true;
    await this.#partitions.close();
  }

  /** It goes on as if it had never stopped, and only later hears that it has lost its partition. */
  thaw() {
    this.process.state = "running";
    this.process.schedule(() => this.process.schedule(() => this.#lose()));
  }

  #lose() {
    this.#knowsItIsLost = true;
    this.#member?.onLost();
  }

  #join(member: Member): Membership {
    this.#member = member;
    this.process.schedule(() => this.isExpelled || member.onAssigned([0]));
    const confirm = () =>
      new Promise<void>((confirmed) => this.process.schedule(() => (this.isExpelled ? this.#lose() : confirmed())));
    return { isMember: true, confirm, rejoin() {}, markLeaving() {}, close: async () => {} };
  }

  #hear(news: WorkerNews) {
    const { world } = this.#scene;
    if (news.type === "took") world.watch(() => check(!this.#knowsItIsLost, "fencing", "a lost worker went to work"));
    if (news.type !== "problem" || hasCode(news.error, "fenced", "unavailable")) return;
    world.violation ??= new Error(`statechart: ${news.error}`, { cause: news.error });
  }

  #takeOver(): PartitionCustody {
    // It had asked the group before it froze. That fences the rightful owner, who takes the partition afresh.
    if (this.isExpelled) this.#scene.onCrash(this);
    const custody = this.#scene.store.takeOver();
    const late: Delivery[] = [];
    return {
      nextCommand: 0,
      leftRuns: () => custody.leftRuns(),
      shareOf: (run) => custody.shareOf(run),
      flushed: () => custody.flushed(),
      close: () => custody.close(),
      claim: async (run) => this.#overNetwork(run, await custody.claim(run)),
      follow: (deliver) =>
        custody.follow((delivery) => {
          late.push(delivery);
          this.process.schedule(() => deliver(late.shift() as Delivery));
        }),
    };
  }

  #overNetwork(run: string, claim: Claim): Claim {
    const open = async (known?: Replayed): Promise<Journal> => {
      const journal = (await this.process.later(() => claim.open(known))) as Journal;
      const isWorking = !this.neighbours.wantLastPlace;
      const heardUntilMs = this.#readsInbox
        ? (taken: readonly string[]) => this.#firstUnheardMs(run, taken)
        : journal.heardUntilMs;
      const append = async (batch: Batch, onWritten?: () => void) => {
        const isParked = this.owner?.turnOf(run)?.host?.isParked === true;
        this.#scene.world.watch(() => this.neighbours.see(batch, isParked));
        return this.#append(journal, batch, isWorking, this.#readsInbox ? onWritten : undefined);
      };
      return { ...journal, heardUntilMs, append };
    };
    return { ...claim, open, release: async (how) => this.process.later(() => claim.release(how)) };
  }

  #firstUnheardMs(run: string, taken: readonly string[]): number {
    const unheard = this.#scene.store.pending(run).filter(({ command }) => !taken.includes(command.id));
    return Math.min(
      ...unheard.flatMap(({ command, at }) => (["reply", "send"].includes(command.type) ? Date.parse(at) : [])),
    );
  }

  /** A crash may lose the batch, or its answer. Cutting it short is what a fork does. */
  async #append(journal: Journal, batch: Batch, isWorking: boolean, onWritten?: () => void) {
    const { world, onStored, onCrash } = this.#scene;
    const { dice, crashOdds } = world.family;
    const isCalm = !this.isStopping;
    await this.process.later(() => {});
    const crashes = !this.isExpelled && dice.chance(crashOdds);
    const kept = crashes ? dice.below(batch.events.length + 1) : batch.events.length;
    const stored =
      kept === batch.events.length ? batch : { ...batch, events: batch.events.slice(0, kept), commands: [] };
    try {
      if (kept > 0 || !crashes) await journal.append(stored);
    } catch (error) {
      this.hasFailed = true;
      throw error;
    }
    onStored(this, isWorking && isCalm && !crashes);
    if (crashes) {
      this.hasFailed = true;
      const survives = dice.chance(0.3) && !this.isStopping;
      if (!survives) this.process.kill();
      onCrash(this);
      if (survives) throw new ArtelError("unavailable", "The broker did not answer.", "Try again.");
    }
    this.process.unsynced = batch.events;
    if (!crashes) onWritten?.();
    await this.process.later(() => {});
    this.process.unsynced = [];
  }
}
