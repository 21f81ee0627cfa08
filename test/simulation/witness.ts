import {
  awaitedRequest,
  type Effect,
  effectsOf,
  type ModelRequest,
  RunState,
  textOf,
} from "../../packages/core/index.ts";
import { isSuspect } from "../../packages/core/run/recovery.ts";
import type { Event } from "../../schemas/events.ts";
import { Auditor } from "./auditor.ts";
import { check } from "./check.ts";
import { CompensationAuditor } from "./compensations.ts";
import type { Family } from "./family.ts";
import { ListAuditor } from "./lists.ts";
import { reachesBank } from "./money/bank.ts";
import { OutageAuditor } from "./outages.ts";
import { ToldAuditor } from "./told.ts";
import { Tree } from "./tree.ts";
import { WaitAuditor } from "./waits.ts";
import type { World } from "./world.ts";

/** A crash may leave only the first events of a person's rework. */
const WAKINGS = [
  "run.nudged",
  "run.said",
  // A fork that is cancelled asks whether to take back what it has inherited.
  "run.cancelling",
  "run.resumed",
  "task.sent_back",
  "plan.reopened",
  "task.reopened",
  "task.invalidated",
];
const DEEDS = ["model.requested", "tool.started", "person.asked"];
export const GHOST = "An outcome that nobody waits for.";

/** Reads one run's log as it becomes durable, and shows each event to the auditors. */
export class Witness {
  /** Rebuilt from what is durable. */
  replayed: RunState | undefined;
  readonly pastEffects = new Map<string, Effect>();
  readonly tree = new Tree();
  readonly waits = new WaitAuditor(this.tree);
  readonly compensations = new CompensationAuditor(this.tree);
  readonly outages: OutageAuditor;
  /** It is a fork, and nobody has resumed it or sent a task of it back. */
  isAsleep = false;
  /** What outside agents have been told. */
  heard = "";
  readonly #world: World;
  readonly #family: Family;
  readonly #auditor = new Auditor(this.tree);
  readonly #told = new ToldAuditor();
  readonly #lists = new ListAuditor();
  readonly #replayedRequests = new Set<string>();

  constructor(world: World) {
    this.#world = world;
    this.#family = world.family;
    this.outages = new OutageAuditor(this.tree, world.family.isService);
  }

  /** Call it after a whole batch of a host that is at work. */
  checkCurrency() {
    if (this.replayed?.isUnderWay && !isSuspect(this.replayed)) this.#auditor.checkCurrency();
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

  see(event: Event, isInherited = false) {
    check(
      !JSON.stringify(event).includes(GHOST),
      "stale-outcome",
      `event ${event.seq} records the outcome of a superseded effect`,
    );
    this.#world.log.push(event);
    if (WAKINGS.includes(event.type)) this.isAsleep = false;
    check(!this.isAsleep || !DEEDS.includes(event.type), "fork", `event ${event.seq} comes before the fork is resumed`);
    this.tree.see(event);
    this.waits.see(event);
    this.compensations.see(event);
    this.#auditor.see(event);
    this.#told.see(event);
    this.#lists.see(event);
    if (isInherited) this.outages.kills = Number.POSITIVE_INFINITY;
    this.outages.see(event);
    if (!isInherited) this.#family.books.see(event, this.#world.log);
    if (!isInherited) this.#family.bookings.see(event);
    if (this.replayed) this.replayed.apply(event);
    const state = this.replayed ?? new RunState(event);
    this.replayed = state;
    const task = state.tasks.get(event.task ?? "");
    if (!task || (event.type !== "model.requested" && event.type !== "tool.started")) return;
    const effects = effectsOf(state, task);
    for (const effect of effects)
      if (effect.kind === "model" || effect.kind === "tool") this.pastEffects.set(effect.key, effect);
    if (event.type === "tool.started") {
      if (!isInherited) this.#announce(effects, event.seq);
      return;
    }
    const work = effects.find(({ kind }) => kind === "model")?.work({});
    // A session remembers what it was told before.
    if (work?.type === "agent") {
      this.heard += work.prompt;
      this.#told.seeRequest(task.id, this.heard);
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
        books.seeStart?.(bank.expect(invocation), this.#world.log);
    }
  }
}

const fingerprint = ({ system, messages, tools }: ModelRequest) =>
  [system, ...messages.map((message) => message.seq + textOf(message)), ...tools.map(({ name }) => name)].join("\n");
