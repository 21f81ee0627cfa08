import { isDeepStrictEqual } from "node:util";
import { Decider, effectsOf, forkRun, type Outcome, type RunState, summarize } from "../../packages/core/index.ts";
import { expiryMs } from "../../packages/core/state/wait.ts";
import type { Adapters } from "../../packages/hosting/adapters.ts";
import { addCopy } from "../../packages/hosting/whole-runs.ts";
import { MemoryStore } from "../../packages/log/memory/memory-store.ts";
import { ruleEnvOf } from "../../packages/runtime/index.ts";
import type { Command } from "../../schemas/commands.ts";
import type { Event } from "../../schemas/events.ts";
import { hasEnded, type Summary } from "../../schemas/summary.ts";
import type { Team } from "../../schemas/team.ts";
import { check } from "./check.ts";
import { Cluster } from "./cluster.ts";
import type { Dice } from "./dice.ts";
import type { Family } from "./family.ts";
import { CUSTOMER } from "./neighbours.ts";
import { Process } from "./process.ts";
import { NAMES } from "./sagas.ts";
import { MODELS } from "./teams.ts";
import { MAX_TELLS, Users } from "./users.ts";
import { GHOST, Witness } from "./witness.ts";
import { BRIEF, World } from "./world.ts";

const MAX_STEPS = 40_000;
/** How often people resume, rework or fork, so that each simulation ends. */
const MAX_INTERVENTIONS = 3;
const MAX_SHOP_INTERVENTIONS = 4;
const MAX_SAGA_INTERVENTIONS = 5;
const MAX_STOPS = 12;

/** One run of the real core, runtime and hosting, in a world where anything that can go wrong sometimes does. */
export class Simulation {
  /** Nothing more is done to it. */
  isOver = false;
  readonly #family: Family;
  readonly #run: string;
  readonly #dice: Dice;
  readonly #world: World;
  readonly #store: MemoryStore;
  readonly #witness: Witness;
  readonly #users: Users;
  readonly #cluster: Cluster;
  /** Whoever stops workers. */
  readonly #outside: Process;
  #steps = 0;

  constructor(family: Family, run: string, startMs?: number) {
    this.#family = family;
    this.#run = run;
    this.#dice = family.dice;
    this.#world = new World(family, startMs);
    this.#outside = new Process(this.#world);
    this.#store = new MemoryStore(this.#world.clock);
    this.#witness = new Witness(this.#world);
    this.#users = new Users(family, run, this.#store, this.#witness);
    this.#cluster = new Cluster(run, this.#world, this.#store, this.#witness);
    family.runs.push(this);
  }

  get log(): readonly Event[] {
    return this.#world.log;
  }

  get #mayIntervene(): boolean {
    if (this.#family.isSaga) return this.#family.counts.interventions < MAX_SAGA_INTERVENTIONS;
    return this.#family.counts.interventions < (this.#family.shop ? MAX_SHOP_INTERVENTIONS : MAX_INTERVENTIONS);
  }

  get #isUpsetOften(): boolean {
    return (this.#family.shop !== undefined || this.#family.isSaga) && this.#mayIntervene;
  }

  start(team: Team) {
    const context = { ...BRIEF.context, ...(team.tenant && CUSTOMER) };
    this.#users.send({ type: "start", ...BRIEF, context, team, workspace: "/", fresh: true });
  }

  step() {
    check(this.#steps++ < MAX_STEPS, "progress", "the run neither ends nor waits for a person");
    if (!this.#step()) this.isOver = true;
  }

  throwViolation() {
    if (this.#world.violation) throw this.#world.violation;
  }

  checkRequests() {
    this.#witness.checkRequests();
  }

  /** Returns false once there is nothing more to do. */
  #step(): boolean {
    const { chance } = this.#dice;
    const { theme } = this.#family;
    const { replayed } = this.#witness;
    const world = this.#world;
    const cluster = this.#cluster;
    if (replayed && cluster.isAtRest) return this.#atRest(summarize(replayed));
    // Most steps are the network's, so what is to hit a run at work has its odds while the run awaits something.
    const isExposed = replayed !== undefined && cluster.isExposed;
    if (isExposed && cluster.host?.isParked && chance(0.05)) this.#crowdOut();
    else if (replayed && this.#family.isSaga && chance(0.01)) this.#users.sendData(this.#dice.pick(NAMES), world.clock);
    else if (isExposed && chance(0.08)) this.#meddle();
    else if (!isExposed && chance(this.#family.crashOdds / 3)) this.#hitHandOver();
    else if (isExposed && theme === "outages" && chance(world.away.size > 0 ? 0.02 : 0.1)) this.#changeWeather();
    else if (isExposed && theme === "stops" && cluster.lives < MAX_STOPS && chance(0.3)) cluster.handOver();
    else if (isExposed && theme === "talk" && chance(0.05)) this.#users.tell();
    else if (isExposed && !world.isQuiet && chance(0.02)) world.clock.advance(chance(0.2) ? 16 * 60_000 : 8000);
    else if (!world.goOn())
      check(world.clock.next(), "progress", "the run is stuck: nothing is under way, and no person is asked");
    return true;
  }

  #atRest(summary: Summary): boolean {
    const live = this.#cluster.liveState;
    const isSame = live?.seq !== this.log.length || isDeepStrictEqual(summarize(live), summary);
    check(isSame, "replay", "the replayed summary is not the live one");
    const { status } = summary;
    check(status !== "running" || this.#witness.replayed?.isDormant, "progress", "a run with work to do was let go");
    this.#cluster.checkPlaceIsFree();
    this.#family.books.seeRest(summary, this.#witness.tree, this.log);
    this.#family.bookings.balance(summary, this.log, this.#witness.compensations);
    this.#witness.waits.checkNothingLost();
    if (status === "waiting") this.#checkOnlyWaits(summary);
    const { chance } = this.#dice;
    const [notice] = this.#witness.replayed?.notices.keys() ?? [];
    if (notice && chance(0.5)) {
      this.#users.send({ type: "notified", notice });
      return true;
    }
    if (hasEnded(summary.status) && (!this.#mayIntervene || chance(this.#family.isSaga ? 0.15 : 0.4))) return false;
    if (this.#mayIntervene && chance(hasEnded(summary.status) ? 0.3 : 0.03)) {
      this.#fork();
      return true;
    }
    if (chance(0.3)) this.#cluster.fillUp();
    if (hasEnded(summary.status) && !this.#family.shop && chance(summary.undone ? 0.7 : 0.2)) this.#users.undo(summary);
    if (this.#family.counts.tells < MAX_TELLS && chance(summary.status === "completed" ? 0.4 : 0.1)) this.#users.tell();
    else if (this.#witness.replayed?.isDormant) this.#users.send({ type: "resume" });
    else if (this.#isUpsetOften && chance(0.1)) this.#users.changeTeam();
    else if (this.#family.isSaga && this.#mayIntervene && status === "waiting" && chance(0.1)) this.#upset();
    else if (summary.waits?.length && (summary.questions.length === 0 || chance(0.5))) this.#endWait(summary);
    else if (summary.questions.some(({ expiresAt = "" }) => Date.parse(expiresAt) <= this.#world.clock.now()))
      this.#users.send({ type: "expire" });
    else if (!hasEnded(summary.status)) this.#users.reply(summary);
    else if (summary.status === "failed" && chance(0.7)) this.#users.resume();
    else this.#users.rework();
    return true;
  }

  /** A new owner, which looks at every task, would find nothing to do. */
  #checkOnlyWaits({ questions, waits = [] }: Summary) {
    if (this.#witness.replayed?.isDormant) return;
    check(questions.length + waits.length > 0, "progress", "the run is waiting, and does not say for what");
    const env = { ...ruleEnvOf(this.#world.clock), acceptedMs: 0 };
    // A time that has come since is for a gateway to tell it.
    env.nowMs = Math.min(env.nowMs, expiryMs(this.#witness.replayed as RunState) - 1);
    const work = new Decider(this.log).settle(env).find(({ type }) => type !== "task.waiting");
    check(!work, "progress", `the run is waiting, though ${work?.type} of "${work?.task}" is due`);
  }

  /** Data comes just before a wait's time, at it or after it. A gateway says that the run is due, at times too soon. */
  #endWait({ waits = [] }: Summary) {
    const { chance, pick } = this.#dice;
    const { clock } = this.#world;
    const { until, for: name, batchedAt } = pick(waits);
    // A batch is asked about at least once a minute.
    if (batchedAt) clock.advance(pick([2000, 60_000, 60_000]));
    const moveTo = (offsetMs: number) =>
      until && clock.advance(Math.max(Date.parse(until) + offsetMs - clock.now(), 0));
    if (chance(0.8)) moveTo(pick([-2, -1, 0, 0, 1, 60_000]));
    if (name && chance(until ? 0.5 : 0.9)) this.#users.sendData(name, clock);
    if (chance(0.7)) moveTo(0);
    this.#users.send({ type: chance(0.8) ? "expire" : "resume" });
    if (name && chance(0.2)) this.#users.sendData(name, clock);
  }

  #meddle() {
    const { chance } = this.#dice;
    const summary = this.#witness.replayed && summarize(this.#witness.replayed);
    if (!summary) return;
    if (summary.questions.length > 0 && chance(0.1)) this.#users.send({ type: "expire" });
    else if (summary.questions.length > 0 && chance(0.6)) this.#users.reply(summary);
    else if (summary.waits?.length && chance(0.3)) this.#endWait(summary);
    else if (chance(0.01)) this.#users.send({ type: "cancel" });
    else if (chance(0.04) && this.#mayIntervene) this.#users.rework();
    else if (chance(0.05)) this.#users.tell();
    else if (chance(0.012) && this.#mayIntervene) this.#fork();
    else if (this.#isUpsetOften && chance(0.1)) this.#upset();
    else if (chance(this.#family.crashOdds)) this.#cluster.kill();
    else if (chance(this.#family.crashOdds) || this.#cluster.hasFrozenWorker) this.#cluster.freezeOrThaw();
    else if (chance(0.02)) this.#cluster.handOver();
    else if (this.#family.queues.length > 0 && chance(0.2)) this.#cluster.upsetQueues();
    else if (chance(this.#world.away.size > 0 ? 0.3 : 0.06)) this.#changeWeather();
    else if (summary.status === "running" && chance(0.015))
      this.#users.send({ type: "resume" }, `key-${++this.#family.counts.commands}#resume`);
    else this.#haunt();
  }

  /** Its worker fills up for hours while it is parked, and is told to stop before that ends. */
  #crowdOut() {
    this.#cluster.fillUp(5 * 60 * 60_000);
    // Not from within the timer, or a leap to a wait's time would count as time that the hand-over took.
    const stop = () => this.#outside.schedule(() => this.#cluster.handOver());
    this.#world.clock.after(60_000, stop);
  }

  /** While a worker takes the partition, or drains it. */
  #hitHandOver() {
    if (this.#dice.chance(0.3)) this.#cluster.kill();
    else this.#cluster.freezeOrThaw();
  }

  /** A shop's runs are short, so at the usual odds little would happen while a payment is under way. */
  #upset() {
    const upsets = [() => this.#fork(), () => this.#users.rework(), () => this.#users.changeTeam()];
    if (this.#family.isSaga && this.#dice.chance(0.5)) upsets.push(() => this.#users.send({ type: "cancel" }));
    this.#dice.pick(upsets)();
  }

  #changeWeather() {
    const { pick, chance } = this.#dice;
    const { away } = this.#world;
    if (away.size > 0 && chance(0.7)) away.clear();
    else for (const model of chance(0.5) ? MODELS : MODELS.slice(0, 1)) away.set(model, pick([503, 529, 429]));
  }

  /** Several forks may be cut at one event. The parent goes on beside them, or is left where it stands. */
  #fork() {
    const { chance, below } = this.#dice;
    const { shop, runs, counts } = this.#family;
    counts.interventions++;
    const at = 1 + below(this.log.length);
    for (let left = chance(shop ? 0.2 : 0.03) ? 2 + below(2) : 1; left > 0; left--) {
      const request = {
        from: this.#run,
        at,
        id: `fork-${runs.length}`,
        team: chance(0.2) ? this.#users.editedTeam() : undefined,
      };
      const { events } = forkRun(this.log, request, ruleEnvOf(this.#world.clock));
      const fork = new Simulation(this.#family, request.id, this.#world.clock.now() + 60_000);
      fork.#witness.heard = this.#witness.heard;
      for (const event of events) fork.#witness.see(event, event.seq <= at);
      fork.#witness.outages.kills = this.#witness.outages.kills;
      fork.#witness.isAsleep = true;
      const copy = { type: "fork", id: "fork", run: request.id, events } as const;
      const claimed = fork.#store.takeOver().claim(request.id);
      void claimed.then((claim) => addCopy(claim, copy, { inherit() {} } as Adapters));
    }
    this.isOver = chance(shop ? 0.3 : 0.8);
  }

  /** Delivers a second outcome of an effect that is over, as a confused network might. */
  #haunt() {
    const effect = this.#dice.pick([...this.#witness.pastEffects.values()]);
    const task = effect && this.#witness.replayed?.tasks.get(effect.task);
    if (this.#witness.isAsleep || !task || !this.#witness.replayed) return;
    if (effectsOf(this.#witness.replayed, task).some(({ key }) => key === effect.key)) return;
    const outcome: Outcome =
      effect.kind === "model"
        ? {
            type: "model",
            effect,
            result: {
              kind: "reply",
              text: GHOST,
              calls: [],
              finish: "stop",
              usage: { inputTokens: 1, outputTokens: 1 },
            },
          }
        : { type: "tool", effect, result: { status: "ok", output: GHOST } };
    this.#cluster.host?.send(outcome as unknown as Command).catch(() => {});
  }
}
