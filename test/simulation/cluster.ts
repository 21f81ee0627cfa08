import { effectsOf } from "../../packages/core/index.ts";
import type { MemoryStore } from "../../packages/log/memory/memory-store.ts";
import { check } from "./check.ts";
import { QueueWorkers } from "./queues.ts";
import type { Witness } from "./witness.ts";
import { DRAIN_LIMIT_MS, Worker } from "./worker.ts";
import type { World } from "./world.ts";

/** How long a group takes to notice that a worker has gone. */
const FAILOVER_MS = 10_000;

/** The processes around one run's store, and what befalls them. */
export class Cluster {
  /** How many workers have had the partition. */
  lives = 0;
  readonly #run: string;
  readonly #world: World;
  readonly #store: MemoryStore;
  readonly #witness: Witness;
  readonly #queues: QueueWorkers;
  #worker: Worker;
  #frozen: Worker | undefined;
  #takenAtSeq = 0;

  constructor(run: string, world: World, store: MemoryStore, witness: Witness) {
    this.#run = run;
    this.#world = world;
    this.#store = store;
    this.#witness = witness;
    this.#queues = new QueueWorkers(world, run);
    this.#worker = this.#start();
  }

  get host() {
    return this.#worker.owner?.turnOf(this.#run)?.host;
  }

  get liveState() {
    return this.#worker.liveState;
  }

  get hasFrozenWorker(): boolean {
    return this.#frozen !== undefined;
  }

  /** The owner has let go of the run, and no command waits for it. */
  get isAtRest(): boolean {
    const { owner, isStopping } = this.#worker;
    const hasWork = this.#store.pending(this.#run).length > 0 || this.#store.isLive(this.#run);
    return !isStopping && owner?.size === 0 && !hasWork;
  }

  get isExposed(): boolean {
    return this.host !== undefined && !this.#worker.isStopping;
  }

  fillUp(forMs?: number) {
    this.#worker.fillUp(forMs);
  }

  checkPlaceIsFree() {
    this.#worker.neighbours.checkPlaceIsFree();
  }

  upsetQueues() {
    this.#queues.upset();
  }

  kill() {
    this.#worker.process.kill();
    this.#noteCrash(this.#worker);
  }

  freezeOrThaw() {
    if (this.#frozen) {
      this.#frozen.thaw();
      this.#frozen = undefined;
      return;
    }
    this.#frozen = this.#worker;
    this.#worker.process.state = "frozen";
    this.#worker.isExpelled = true;
    this.#noteCrash(this.#worker);
  }

  /** The next worker starts once this one has let go. */
  async handOver() {
    const worker = this.#worker;
    if (worker.isStopping) return;
    const { clock } = this.#world;
    const limitMs = clock.now() + DRAIN_LIMIT_MS;
    await worker.shutDown();
    if (worker !== this.#worker) return;
    const isInTime = clock.now() < limitMs + DRAIN_LIMIT_MS;
    this.#world.watch(() => check(isInTime, "draining", "a hand-over went on long past its limit"));
    if (!worker.hasFailed && clock.now() < limitMs) this.#world.watch(() => this.#checkNothingInDoubt());
    else this.#witness.outages.kills++;
    worker.process.kill();
    this.#worker = this.#start();
  }

  #checkNothingInDoubt() {
    // One that never came to the run leaves it as its last owner did, who may have crashed.
    if (this.#world.log.length === this.#takenAtSeq) return;
    const state = this.#witness.replayed;
    const effects = state ? [...state.busy].flatMap((task) => effectsOf(state, task)) : [];
    check(!effects.some(({ isOnce, queue }) => isOnce && !queue), "draining", "a hand-over left a call in doubt");
  }

  #start(): Worker {
    this.lives++;
    this.#takenAtSeq = this.#world.log.length;
    return new Worker({
      world: this.#world,
      store: this.#store,
      queuesFor: (process) => this.#queues.portFor(process),
      onStored: (worker, isSettled) => this.#world.watch(() => this.#read(worker, isSettled)),
      onCrash: (worker) => this.#noteCrash(worker),
    });
  }

  #noteCrash(worker: Worker) {
    this.#witness.outages.kills++;
    this.#worker.hasFailed = true;
    if (worker !== this.#worker || worker.process.state === "running") return;
    this.#world.clock.advance(FAILOVER_MS);
    this.#worker = this.#start();
  }

  #read(worker: Worker, isSettled: boolean) {
    const events = this.#store.read(this.#run, this.#world.log.length);
    for (const event of events) {
      this.#witness.see(event);
      if (event.type !== "call.claimed") continue;
      if (worker.process.holders.has(event.task as string)) this.#queues.holders.add(event.task as string);
      else this.#queues.holders.delete(event.task as string);
    }
    if (events.length === 0) return;
    this.#queues.noteAppend();
    if (isSettled) this.#witness.checkCurrency();
  }
}
