import { setImmediate as nextTick } from "node:timers/promises";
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
import { fakeClock } from "../../packages/testkit/index.ts";
import type { Command } from "../../schemas/commands.ts";
import { ArtelError } from "../../schemas/errors.ts";
import type { Event } from "../../schemas/events.ts";
import { readEvent } from "../../schemas/read-event.ts";
import { hasEnded, type Summary } from "../../schemas/summary.ts";
import type { Team } from "../../schemas/team.ts";
import { Auditor, check } from "./auditor.ts";
import { diceFor } from "./dice.ts";
import { ListAuditor } from "./lists.ts";
import { OutageAuditor } from "./outages.ts";
import { withOutsider } from "./outside.ts";
import { simulatedQueues, withQueues } from "./queues.ts";
import { MODELS } from "./teams.ts";
import { ToldAuditor } from "./told.ts";
import { BRIEF, World } from "./world.ts";

const withSetup = (team: Team): Team => ({
  ...team,
  setup: "install",
  tools: { ...team.tools, install: { ...(team.tools.put as Team["tools"][string]), name: "install" } },
});

const MAX_STEPS = 20_000;
/** How often a person resumes or reworks a run, so that each simulation ends. */
const MAX_INTERVENTIONS = 3;
const MAX_TELLS = 5;
const MAX_STOPS = 12;
const GHOST = "An outcome that nobody waits for.";

type Order = Command extends infer Each ? (Each extends Command ? Omit<Each, "id" | "run"> : never) : never;

/** One run of the real core and runtime, in a world where anything that can go wrong sometimes does. */
export class Simulation {
  readonly #team: Team;
  readonly #dice;
  readonly #world: World;
  readonly #isService: boolean;
  #auditor = new Auditor();
  #told = new ToldAuditor();
  #lists = new ListAuditor();
  #outages: OutageAuditor;
  #run = "run";
  readonly #crashOdds: number;
  /** Long outages, many stops in a row, and a word at just the wrong moment would be too rare at the usual odds. */
  readonly #theme: "outages" | "stops" | "talk" | undefined;
  /** Rebuilt from what is durable, as it would be read back. */
  #replayed: RunState | undefined;
  readonly #replayedRequests = new Set<string>();
  readonly #pastEffects = new Map<string, Effect>();
  #clock = fakeClock();
  #host!: RunHost;
  #isWorking = true;
  #isStopping = false;
  #life = 0;
  #commands = 0;
  #interventions = 0;
  #tells = 0;
  #heard = "";

  constructor(team: Team, seed: number) {
    this.#dice = diceFor(seed);
    const own = this.#dice.chance(0.3) ? withSetup(team) : team;
    this.#world = new World(this.#dice);
    this.#crashOdds = this.#dice.pick([0, 0.03, 0.15]);
    this.#isService = this.#dice.chance(0.5);
    this.#team =
      this.#isService && this.#dice.chance(0.4) ? withQueues(own) : this.#dice.chance(0.25) ? withOutsider(own) : own;
    this.#theme = this.#dice.pick(["outages", "stops", "talk", "talk", ...Array(4)]);
    this.#outages = new OutageAuditor(this.#isService);
  }

  get log(): readonly Event[] {
    return this.#world.log;
  }

  async run() {
    this.#restart();
    for (let step = 0; ; step++) {
      await nextTick();
      if (this.#world.violation) throw this.#world.violation;
      check(step < MAX_STEPS, "progress", "the run neither ends nor waits for a person");
      if (!this.#step()) break;
    }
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
    else if (this.#theme === "outages" && chance(this.#world.away.size > 0 ? 0.02 : 0.1)) this.#changeWeather();
    else if (this.#theme === "stops" && this.#life < MAX_STOPS && chance(0.4)) this.#shutDown();
    else if (this.#theme === "talk" && this.#replayed && chance(0.05)) this.#tell(summarize(this.#replayed));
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
    const { chance } = this.#dice;
    const [notice] = this.#replayed?.notices.keys() ?? [];
    if (notice && chance(0.5)) {
      this.#send({ type: "notified", notice });
      return true;
    }
    if (hasEnded(summary.status) && (this.#interventions >= MAX_INTERVENTIONS || chance(0.4))) return false;
    if (this.#interventions < MAX_INTERVENTIONS && chance(hasEnded(summary.status) ? 0.3 : 0.03)) {
      this.#fork();
      return true;
    }
    if (chance(0.3)) this.#restart("record");
    if (this.#tells < MAX_TELLS && chance(summary.status === "completed" ? 0.4 : 0.1)) this.#tell(summary);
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
    else if (chance(0.04) && this.#interventions < MAX_INTERVENTIONS) this.#rework(summary);
    else if (chance(0.05)) this.#tell(summary);
    else if (chance(0.012) && this.#interventions < MAX_INTERVENTIONS) this.#fork();
    else if (chance(this.#crashOdds)) this.#kill();
    else if (chance(0.02)) this.#shutDown();
    else if (chance(this.#world.away.size > 0 ? 0.3 : 0.06)) this.#changeWeather();
    else if (summary.status === "running" && chance(0.015))
      this.#send({ type: "resume" }, `key-${++this.#commands}#resume`);
    else this.#haunt();
  }

  #changeWeather() {
    const { pick, chance } = this.#dice;
    const { away } = this.#world;
    if (away.size > 0 && chance(0.7)) away.clear();
    else for (const model of chance(0.5) ? MODELS : MODELS.slice(0, 1)) away.set(model, pick([503, 529, 429]));
  }

  /** The parent is left where it stands, and the simulation goes on in the fork. */
  #fork() {
    this.#interventions++;
    const request = { from: this.#run, at: 1 + this.#dice.below(this.log.length), id: `fork-${this.#interventions}` };
    const { events } = forkRun(this.log, request, ruleEnvOf(this.#clock));
    const { kills } = this.#outages;
    [this.#run, this.#world.log, this.#replayed] = [request.id, [], undefined];
    [this.#auditor, this.#outages] = [new Auditor(), new OutageAuditor(this.#isService)];
    [this.#told, this.#lists] = [new ToldAuditor(), new ListAuditor()];
    this.#world.ledger.startOver();
    this.#pastEffects.clear();
    for (const event of events) this.#store(event, true);
    this.#outages.kills = kills;
    this.#restart();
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
      { text: "So." },
    ]);
    const order = { type: "reply", question: pick(questions).id, reply } as const;
    const id = this.#send(order);
    if (chance(0.1)) this.#send(order, id);
  }

  #resume() {
    this.#interventions++;
    const richer = { ...this.#team, limits: { ...this.#team.limits, tokens: undefined, reserve: undefined } };
    this.#send({ type: "resume", ...(this.#dice.chance(0.6) && { team: JSON.parse(JSON.stringify(richer)) }) });
  }

  #rework({ tasks }: Summary) {
    this.#interventions++;
    this.#send({ type: "rework", step: this.#dice.pick(tasks)?.id ?? "none", feedback: `Again, ${this.#commands}.` });
  }

  /** No two texts are alike, so that the auditor can look for each in a request. */
  #tell({ tasks }: Summary) {
    if (this.#tells >= MAX_TELLS) return;
    const { chance, pick } = this.#dice;
    const to = chance(0.4) ? pick(tasks)?.id : undefined;
    const order = { type: "tell", text: `Mind point ${++this.#tells}.`, ...(to && { to }) } as const;
    const id = this.#send(order);
    if (chance(0.1)) this.#send(order, id);
  }

  /** Delivers a second outcome of an effect that is over, as a confused network might. */
  #haunt() {
    const effect = this.#dice.pick([...this.#pastEffects.values()]);
    const task = effect && this.#replayed?.tasks.get(effect.task);
    if (!task || !this.#replayed || effectsOf(this.#replayed, task).some(({ key }) => key === effect.key)) return;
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

  #send(order: Order, id = `command-${++this.#commands}`): string {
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
    [this.#isWorking, this.#isStopping] = [mode === "work", false];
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
        isService: this.#isService,
        // Its clock stands still while it decides, so this pauses it after every move.
        sliceMs: this.#dice.chance(0.1) ? -1 : undefined,
        onFailure,
      },
    );
    if (this.log.length === 0) this.#send({ type: "start", ...BRIEF, team: this.#team, workspace: "/", fresh: true });
  }

  /** A crash may lose the batch, or its acknowledgement. Cutting it short is what a fork does. */
  #write({ events }: Batch, durable: () => void) {
    const crashes = this.#dice.chance(this.#crashOdds);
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
      !isSuspect(this.#replayed as RunState) &&
      events.length > 0 &&
      this.#replayed?.phase === "running"
    )
      this.#auditor.checkCurrency();
    durable();
  }

  #store(event: Event, isInherited = false) {
    this.#world.log.push(event);
    this.#auditor.see(event);
    this.#told.see(event);
    this.#lists.see(event);
    if (isInherited) this.#outages.kills = Number.POSITIVE_INFINITY;
    this.#outages.see(event);
    this.#world.ledger.see(event);
    if (this.#replayed) this.#replayed.apply(event);
    const state = this.#replayed ?? new RunState(event);
    this.#replayed = state;
    const task = state.tasks.get(event.task ?? "");
    if (!task || (event.type !== "model.requested" && event.type !== "tool.started")) return;
    for (const effect of effectsOf(state, task))
      if (effect.kind === "model" || effect.kind === "tool") this.#pastEffects.set(effect.key, effect);
    const work = effectsOf(state, task)
      .find(({ kind }) => kind === "model")
      ?.work({});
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
}

const fingerprint = ({ system, messages, tools }: ModelRequest) =>
  [system, ...messages.map((message) => message.seq + textOf(message)), ...tools.map(({ name }) => name)].join("\n");
