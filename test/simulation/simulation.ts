import { isDeepStrictEqual } from "node:util";
import {
  awaitedRequest,
  type Effect,
  effectsOf,
  forkRun,
  type ModelRequest,
  type Outcome,
  RunState,
  summarize,
  textOf,
} from "../../packages/core/index.ts";
import { isSuspect } from "../../packages/core/run/recovery.ts";
import { type Batch, RunHost, ruleEnvOf } from "../../packages/runtime/index.ts";
import { fakeClock } from "../../packages/sdk/testing/index.ts";
import type { Command } from "../../schemas/commands.ts";
import { ArtelError } from "../../schemas/errors.ts";
import type { Event } from "../../schemas/events.ts";
import { readEvent } from "../../schemas/read-event.ts";
import { hasEnded, type Summary } from "../../schemas/summary.ts";
import type { Team } from "../../schemas/team.ts";
import { Auditor } from "./auditor.ts";
import { check } from "./check.ts";
import type { Dice } from "./dice.ts";
import type { Family } from "./family.ts";
import { ListAuditor } from "./lists.ts";
import { reachesBank } from "./money/bank.ts";
import { followUpText } from "./money/clerks.ts";
import { OutageAuditor } from "./outages.ts";
import { simulatedQueues } from "./queues.ts";
import { MODELS } from "./teams.ts";
import { ToldAuditor } from "./told.ts";
import { BRIEF, World } from "./world.ts";

const MAX_STEPS = 20_000;
/** How often people resume, rework or fork, so that each simulation ends. */
const MAX_INTERVENTIONS = 3;
const MAX_SHOP_INTERVENTIONS = 4;
const MAX_TELLS = 5;
const MAX_STOPS = 12;
/** A crash may leave only the first events of a person's rework. */
const WAKINGS = ["run.nudged", "run.resumed", "task.sent_back", "plan.reopened", "task.reopened", "task.invalidated"];
const DEEDS = ["model.requested", "tool.started", "person.asked"];
const GHOST = "An outcome that nobody waits for.";

type Order = Command extends infer Each ? (Each extends Command ? Omit<Each, "id" | "run"> : never) : never;

/** One run of the real core and runtime, in a world where anything that can go wrong sometimes does. */
export class Simulation {
  /** Nothing more is done to it. */
  isOver = false;
  readonly #family: Family;
  readonly #run: string;
  readonly #dice: Dice;
  readonly #world: World;
  readonly #auditor = new Auditor();
  readonly #told = new ToldAuditor();
  readonly #lists = new ListAuditor();
  readonly #outages: OutageAuditor;
  #firstTeam: Team | undefined;
  /** Rebuilt from what is durable, as it would be read back. */
  #replayed: RunState | undefined;
  readonly #replayedRequests = new Set<string>();
  readonly #pastEffects = new Map<string, Effect>();
  #clock = fakeClock();
  #host!: RunHost;
  #isWorking = true;
  #isStopping = false;
  /** It is a fork, and nobody has resumed it or sent a task of it back. */
  #isAsleep = false;
  #life = 0;
  #steps = 0;
  #heard = "";

  constructor(family: Family, run: string) {
    this.#family = family;
    this.#run = run;
    this.#dice = family.dice;
    this.#world = new World(family);
    this.#outages = new OutageAuditor(family.isService);
    family.runs.push(this);
  }

  get log(): readonly Event[] {
    return this.#world.log;
  }

  get #mayIntervene(): boolean {
    return this.#family.counts.interventions < (this.#family.shop ? MAX_SHOP_INTERVENTIONS : MAX_INTERVENTIONS);
  }

  start(team: Team) {
    this.#firstTeam = team;
    this.#restart();
  }

  step() {
    check(this.#steps++ < MAX_STEPS, "progress", "the run neither ends nor waits for a person");
    if (!this.#step()) this.isOver = true;
  }

  throwViolation() {
    if (this.#world.violation) throw this.#world.violation;
  }

  checkRequests() {
    for (const request of this.#world.requests) {
      check(
        this.#replayedRequests.has(fingerprint(request)),
        "replay",
        "a model was sent a request that the log does not give back",
      );
    }
  }

  /** Returns false once there is nothing more to do. */
  #step(): boolean {
    const { chance, below } = this.#dice;
    const { pending } = this.#world;
    if (this.#isStopping) {
      if (pending.length > 0) pending.shift()?.();
      else this.#clock.next();
    } else if (!this.#isWorking && this.#host.isIdle) this.#restart();
    else if (this.#host.isResting) return this.#atRest(this.#host.summary as Summary);
    else if (chance(0.08)) this.#meddle();
    else if (this.#family.theme === "outages" && chance(this.#world.away.size > 0 ? 0.02 : 0.1)) this.#changeWeather();
    else if (this.#family.theme === "stops" && this.#life < MAX_STOPS && chance(0.4)) this.#shutDown();
    else if (this.#family.theme === "talk" && this.#replayed && chance(0.05)) this.#tell(summarize(this.#replayed));
    else if (pending.length > 0 && chance(0.98)) pending.splice(below(pending.length), 1)[0]?.();
    else if (pending.length > 0) this.#clock.advance(chance(0.2) ? 16 * 60_000 : 8000);
    else check(this.#clock.next(), "progress", "the run is stuck: nothing is under way, and no person is asked");
    return true;
  }

  #atRest(summary: Summary): boolean {
    check(
      this.#replayed && isDeepStrictEqual(summarize(this.#replayed), summary),
      "replay",
      "the replayed summary is not the live one",
    );
    this.#family.books.seeRest(summary, this.log);
    const { chance } = this.#dice;
    const [notice] = this.#replayed?.notices.keys() ?? [];
    if (notice && chance(0.5)) {
      this.#send({ type: "notified", notice });
      return true;
    }
    if (hasEnded(summary.status) && (!this.#mayIntervene || chance(0.4))) return false;
    if (this.#mayIntervene && chance(hasEnded(summary.status) ? 0.3 : 0.03)) {
      this.#fork();
      return true;
    }
    if (chance(0.3)) this.#restart("record");
    if (hasEnded(summary.status) && !this.#family.shop && chance(0.1)) this.#undo(summary);
    if (this.#family.counts.tells < MAX_TELLS && chance(summary.status === "completed" ? 0.4 : 0.1))
      this.#tell(summary);
    else if (this.#replayed.isDormant) this.#send({ type: "resume" });
    else if (this.#family.shop && this.#mayIntervene && chance(0.1)) this.#changeTeam();
    else if (summary.questions.some(({ expiresAt = "" }) => Date.parse(expiresAt) <= this.#clock.now()))
      this.#send({ type: "expire" });
    else if (!hasEnded(summary.status)) this.#reply(summary);
    else if (summary.status === "failed" && chance(0.7)) this.#resume();
    else this.#rework(summary);
    return true;
  }

  #meddle() {
    const { chance } = this.#dice;
    const summary = this.#replayed && summarize(this.#replayed);
    if (!summary) return;
    if (summary.questions.length > 0 && chance(0.1)) this.#send({ type: "expire" });
    else if (summary.questions.length > 0 && chance(0.6)) this.#reply(summary);
    else if (chance(0.01)) this.#send({ type: "cancel" });
    else if (chance(0.04) && this.#mayIntervene) this.#rework(summary);
    else if (chance(0.05)) this.#tell(summary);
    else if (chance(0.012) && this.#mayIntervene) this.#fork();
    else if (this.#family.shop && this.#mayIntervene && chance(0.1)) this.#upset(summary);
    else if (chance(this.#family.crashOdds)) this.#kill();
    else if (chance(0.02)) this.#shutDown();
    else if (chance(this.#world.away.size > 0 ? 0.3 : 0.06)) this.#changeWeather();
    else if (summary.status === "running" && chance(0.015))
      this.#send({ type: "resume" }, `key-${++this.#family.counts.commands}#resume`);
    else this.#haunt();
  }

  /** A shop's runs are short, so at the usual odds little would happen while a payment is under way. */
  #upset(summary: Summary) {
    this.#dice.pick([() => this.#fork(), () => this.#rework(summary), () => this.#changeTeam()])();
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
        team: chance(0.2) ? this.#editedTeam() : undefined,
      };
      const { events } = forkRun(this.log, request, ruleEnvOf(this.#clock));
      const fork = new Simulation(this.#family, request.id);
      fork.#heard = this.#heard;
      fork.#clock = fakeClock({ start: this.#clock.now() });
      for (const event of events) fork.#store(event, event.seq <= at);
      fork.#outages.kills = this.#outages.kills;
      fork.#isAsleep = true;
      fork.#restart();
    }
    this.isOver = chance(shop ? 0.3 : 0.8);
  }

  #kill() {
    this.#outages.kills++;
    this.#restart();
  }

  /** As on SIGTERM. The next process starts once this one has let go. */
  #shutDown() {
    const life = this.#life;
    this.#isStopping = true;
    void this.#host.drain().then(() => life === this.#life && this.#restart());
  }

  #reply({ questions }: Summary) {
    const { pick, chance } = this.#dice;
    const reply = pick([
      { approve: true },
      { approve: true },
      { approve: true },
      { approve: false, reason: "No." },
      { approve: false },
      { text: "No, do not pay this." },
      { approve: true, ...(chance(0.3) && { always: true }) },
    ]);
    const order = { type: "reply", question: pick(questions).id, reply } as const;
    const id = this.#send(order);
    if (chance(0.1)) this.#send(order, id);
  }

  #editedTeam(): Team {
    const { team } = this.#replayed as RunState;
    const richer = { ...team, limits: { ...team.limits, tokens: undefined, reserve: undefined } };
    const { shop, runs } = this.#family;
    return JSON.parse(JSON.stringify(shop?.edited(team, runs[0] === this && runs.length > 1) ?? richer));
  }

  #changeTeam() {
    this.#send({ type: "resume", team: this.#editedTeam() });
  }

  #resume() {
    this.#family.counts.interventions++;
    if (this.#dice.chance(0.6)) this.#changeTeam();
    else this.#send({ type: "resume" });
  }

  #rework({ tasks }: Summary) {
    this.#family.counts.interventions++;
    this.#send({
      type: "rework",
      step: this.#dice.pick(tasks)?.id ?? "none",
      feedback: `Again, ${this.#family.counts.commands}.`,
    });
  }

  #undo({ undone }: Summary) {
    const written = { paths: ["f"], count: 1 };
    this.#send({ type: "undo", redo: !!undone && this.#dice.chance(0.7), last: false, written, seen: this.log.length });
  }

  /** No two texts are alike, so that the auditor can look for each in a request. */
  #tell({ tasks }: Summary) {
    if (this.#family.counts.tells >= MAX_TELLS) return;
    const { chance, pick } = this.#dice;
    const to = chance(0.4) ? pick(tasks)?.id : undefined;
    const count = ++this.#family.counts.tells;
    const text = this.#family.shop ? followUpText(count) : `Mind point ${count}.`;
    const order = { type: "tell", text, ...(to && { to }) } as const;
    const id = this.#send(order);
    if (chance(0.1)) this.#send(order, id);
  }

  /** Delivers a second outcome of an effect that is over, as a confused network might. */
  #haunt() {
    const effect = this.#dice.pick([...this.#pastEffects.values()]);
    const task = effect && this.#replayed?.tasks.get(effect.task);
    if (this.#isAsleep || !task || !this.#replayed) return;
    if (effectsOf(this.#replayed, task).some(({ key }) => key === effect.key)) return;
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
    this.#host.send(outcome as unknown as Command).catch(() => {});
  }

  #send(order: Order, id = `command-${++this.#family.counts.commands}`): string {
    this.#host.send({ ...order, id, run: this.#run } as Command).catch((error) => {
      if (!(error instanceof ArtelError)) this.#world.violation ??= error;
    });
    return id;
  }

  /** Like kill -9: nothing of the old process runs again, and nothing is cleaned up. */
  #restart(mode: "work" | "record" = "work") {
    const life = ++this.#life;
    this.#world.pending = [];
    this.#clock = fakeClock({ seed: this.#dice.below(2 ** 30), start: this.#clock.now() + 60_000 });
    this.#isWorking = mode === "work";
    this.#isStopping = false;
    const append = (batch: Batch) =>
      new Promise<void>(
        (durable) => life === this.#life && this.#world.pending.push(() => this.#write(batch, durable)),
      );
    const onFailure = (error: unknown) => {
      this.#world.violation ??= new Error(`statechart: ${error}`, { cause: error });
    };
    const ports = this.#world.ports(this.#clock);
    const queues = simulatedQueues(this.#world, ports, this.#dice, () => this.#replayed);
    this.#host = new RunHost(
      this.#run,
      { history: [...this.log], append },
      { ...ports, queues },
      {
        mode,
        isService: this.#family.isService,
        // Its clock stands still while it decides, so this pauses it after every move.
        sliceMs: this.#dice.chance(0.1) ? -1 : undefined,
        onFailure,
      },
    );
    if (this.log.length === 0)
      this.#send({ type: "start", ...BRIEF, team: this.#firstTeam as Team, workspace: "/", fresh: true });
  }

  /** A crash may lose the batch, or its acknowledgement. Cutting it short is what a fork does. */
  #write({ events }: Batch, durable: () => void) {
    const crashes = this.#dice.chance(this.#family.crashOdds);
    for (const written of crashes ? events.slice(0, this.#dice.below(events.length + 1)) : events) {
      const text = JSON.stringify(written);
      check(!text.includes(GHOST), "stale-outcome", `event ${written.seq} records the outcome of a superseded effect`);
      this.#store(readEvent(JSON.parse(text), () => `event ${written.seq}`));
    }
    if (crashes) {
      this.#kill();
      return;
    }
    if (
      this.#isWorking &&
      !this.#isStopping &&
      !this.#replayed?.isDormant &&
      !isSuspect(this.#replayed as RunState) &&
      events.length > 0 &&
      this.#replayed?.phase === "running"
    )
      this.#auditor.checkCurrency();
    durable();
  }

  #store(event: Event, isInherited = false) {
    this.#world.log.push(event);
    if (WAKINGS.includes(event.type)) this.#isAsleep = false;
    check(
      !this.#isAsleep || !DEEDS.includes(event.type),
      "fork",
      `event ${event.seq} comes before the fork is resumed`,
    );
    this.#auditor.see(event);
    this.#told.see(event);
    this.#lists.see(event);
    if (isInherited) this.#outages.kills = Number.POSITIVE_INFINITY;
    this.#outages.see(event);
    if (!isInherited) this.#family.books.see(event, this.log);
    if (this.#replayed) this.#replayed.apply(event);
    const state = this.#replayed ?? new RunState(event);
    this.#replayed = state;
    const task = state.tasks.get(event.task ?? "");
    if (!task || (event.type !== "model.requested" && event.type !== "tool.started")) return;
    const effects = effectsOf(state, task);
    for (const effect of effects)
      if (effect.kind === "model" || effect.kind === "tool") this.#pastEffects.set(effect.key, effect);
    if (event.type === "tool.started") {
      if (!isInherited) this.#announce(effects, event.seq);
      return;
    }
    const work = effects.find(({ kind }) => kind === "model")?.work({});
    // A session remembers what it was told before.
    if (work?.type === "agent") {
      this.#heard += work.prompt;
      this.#told.seeRequest(task.id, this.#heard);
    }
    const request = awaitedRequest(state, task);
    if (!request) return;
    const text = fingerprint(request);
    this.#replayedRequests.add(text);
    this.#told.seeRequest(task.id, text);
  }

  /** The books hear of a call once its start is durable, since people may be asked about one that never arrives. */
  #announce(effects: readonly Effect[], seq: number) {
    const { bank, books } = this.#family;
    for (const effect of effects) {
      const work = effect.kind === "tool" && effect.work({});
      const invocation = work && work.type === "tool" && work.invocation;
      if (invocation && invocation.seq === seq && reachesBank(invocation))
        books.seeStart?.(bank.expect(invocation), this.log);
    }
  }
}

const fingerprint = ({ system, messages, tools }: ModelRequest) =>
  [system, ...messages.map((message) => message.seq + textOf(message)), ...tools.map(({ name }) => name)].join("\n");
