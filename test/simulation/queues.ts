import { RunState } from "../../packages/core/index.ts";
import { QueueWorker } from "../../packages/hosting/queue/queue-worker.ts";
import { type QueuedCall, type QueueNews, type Queues, Slots } from "../../packages/runtime/index.ts";
import type { Team } from "../../schemas/team.ts";
import { check } from "./check.ts";
import { Process } from "./process.ts";
import type { World } from "./world.ts";

const onQueue = <Part>(parts: Record<string, Part>, names: readonly string[], queue: string): Record<string, Part> =>
  Object.fromEntries(
    Object.entries(parts).map(([name, part]) => [name, names.includes(name) ? { ...part, queue } : part]),
  );

/** One role and one tool become services of their own. */
export const withQueues = (team: Team): Team => ({
  ...team,
  roles: onQueue(team.roles, ["bob", "helper"], "bobs"),
  tools: onQueue(team.tools, ["pay", "refund", "book", "unbook"], "bank"),
});

const DRAIN_LIMIT_MS = 60 * 60_000;

const nameOf = ({ task, key }: QueuedCall) => `${task} ${key}`;

interface Worker {
  readonly name: string;
  readonly process: Process;
  readonly calls: QueueWorker;
  isBehind: boolean;
  isDraining: boolean;
}

/** The real workers of one run's queues. Rivals take one call, some lack it, and their news is lost, doubled or late. */
export class QueueWorkers {
  /** The tasks that had the workspace when the log got a claim on their call. */
  readonly holders = new Set<string>();
  readonly #world: World;
  readonly #run: string;
  readonly #workers = new Map<Worker, string>();
  readonly #listeners = new Set<{ process: Process; name: string; hear: (news: QueueNews) => void; isLate: boolean }>();
  #started = 0;

  constructor(world: World, run: string) {
    this.#world = world;
    this.#run = run;
    for (const queue of world.family.queues) {
      this.#start(queue);
      if (world.family.dice.chance(0.3)) this.#start(queue);
    }
  }

  /** How the owner in this process hears from them. */
  portFor(process: Process): Queues {
    return {
      listen: (call, hear) => {
        const listener = { process, name: nameOf(call), hear, isLate: false };
        this.#listeners.add(listener);
        return () => this.#listeners.delete(listener);
      },
    };
  }

  /** Each reads the log in its own time. */
  noteAppend() {
    for (const worker of this.#workers.keys()) this.#fallBehind(worker);
  }

  upset() {
    const { pick } = this.#world.family.dice;
    const worker = pick([...this.#workers.keys()]);
    if (!worker) return;
    if (worker.process.state === "frozen") worker.process.state = "running";
    else if (!worker.isDraining)
      pick([() => this.#replace(worker), () => this.#freeze(worker), () => this.#drain(worker)])();
  }

  #start(queue: string) {
    const { dice } = this.#world.family;
    const process = new Process(this.#world);
    const name = `worker-${this.#run}-${++this.#started}`;
    const calls = new QueueWorker({
      queue,
      worker: name,
      ports: this.#world.ports(process, this.holders),
      slots: new Slots(),
      maxCalls: dice.pick([1, 10]),
      admit: (work) => (dice.chance(0.05) ? { lacks: "It lacks that." } : work),
      send: (call, news) => this.#send(call, news),
    });
    const worker = { name, process, calls, isBehind: false, isDraining: false };
    this.#workers.set(worker, queue);
    this.#fallBehind(worker);
  }

  #fallBehind(worker: Worker) {
    if (worker.isBehind) return;
    worker.isBehind = true;
    worker.process.schedule(() => {
      const { log } = this.#world;
      const seq = worker.calls.progressOf(this.#run)?.seq;
      worker.isBehind = false;
      if (seq !== undefined) worker.calls.apply(this.#run, log.slice(seq));
      else if (log.length > 0) worker.calls.begin(this.#run, log);
    });
  }

  #send(call: QueuedCall, news: QueueNews) {
    const { chance, pick } = this.#world.family.dice;
    for (const listener of [...this.#listeners]) {
      if (listener.name !== nameOf(call) || listener.process.state !== "running") continue;
      const hear = () => this.#listeners.has(listener) && listener.hear(news);
      for (let times = pick([0, 1, 1, 1, 1, 1, 1, 1, 1, 2]); times > 0; times--) {
        if (listener.isLate || chance(0.7)) hear();
        else listener.process.schedule(hear);
        listener.isLate = true;
      }
    }
  }

  #replace(worker: Worker) {
    const queue = this.#workers.get(worker) as string;
    worker.process.kill();
    this.#workers.delete(worker);
    this.#start(queue);
  }

  /** Its group gives the partition to another, and it may wake up later with no idea of that. */
  #freeze(worker: Worker) {
    worker.process.state = "frozen";
    this.#start(this.#workers.get(worker) as string);
  }

  async #drain(worker: Worker) {
    const { clock } = this.#world;
    const limitMs = clock.now() + DRAIN_LIMIT_MS;
    worker.isDraining = true;
    await worker.calls.drain(DRAIN_LIMIT_MS);
    const state = RunState.from(this.#world.log);
    const calls = state.isUnderWay ? state.steps.flatMap(({ context }) => context.calls) : [];
    const isLeft = calls.some(({ running }) => running?.claimedBy === worker.name && !running.retryAtMs);
    this.#world.watch(() => check(!isLeft || clock.now() >= limitMs, "draining", `${worker.name} left a claimed call`));
    await worker.calls.stop();
    this.#replace(worker);
  }
}
