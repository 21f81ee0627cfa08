import { isUtf8 } from "node:buffer";
import { createHash } from "node:crypto";
import { join } from "node:path";
import type { StoredRecord } from "../../../packages/log/kafka/driver/index.ts";
import { scheduleOf } from "../../../packages/teams/check-upkeep.ts";
import { StartRequest } from "../../../schemas/api.ts";
import { firstIssue } from "../../../schemas/read-event.ts";
import type { Trigger } from "../../../schemas/upkeep.ts";
import type { Backend } from "../backend.ts";
import { Bookmarks } from "./bookmarks.ts";
import type { ChoreSettings } from "./index.ts";
import { fire } from "./trigger-runs.ts";

const TEAM_CHARS = 24;
const PULSE_MS = 5000;
const MAX_PAUSE_MS = 30_000;
/** Between the clocks of two gateways. */
const MAX_CLOCK_GAP_MS = 60_000;

/** A team's name can have letters that a run's id cannot. */
const prefixOf = (team: string): string => team.slice(0, TEAM_CHARS).replace(/^_|[^\w.-]/g, "x");

const hashOf = (...parts: (string | Buffer | null | undefined)[]): string =>
  parts
    .reduce((hash, part) => hash.update(part ?? "").update("\0"), createHash("sha256"))
    .digest("hex")
    .slice(0, 12);

/** The ticks after `afterMs` that are due. Of those before `upMs`, when no service may have been up, only the last counts. */
export function ticksDue(trigger: Trigger, afterMs: number, upMs: number, nowMs: number): Date[] {
  const schedule = scheduleOf(trigger);
  const ticks = schedule.previousRuns(1, new Date(upMs + 1)).filter((tick) => tick.getTime() > afterMs);
  const isDue = (tick: Date | null): tick is Date => !!tick && tick.getTime() <= nowMs;
  for (let tick = schedule.nextRun(new Date(Math.max(afterMs, upMs))); isDue(tick); tick = schedule.nextRun(tick))
    ticks.push(tick);
  return ticks;
}

/** Starts runs by schedule and from topics. A run's id follows from its tick or its record, so none is started twice. */
export class Triggers {
  readonly #backend: Backend;
  readonly #topics: ChoreSettings["topics"];
  readonly #bookmarks: Bookmarks;
  readonly #signal: AbortSignal;
  /** By schedule: since when this process has had it. */
  #upMs: Map<string, number> = new Map();
  #aliveMs = Date.now();
  /** Apart from the rounds, which a stalled broker can hold up while the process is well. */
  readonly #pulse: NodeJS.Timeout = setInterval(() => this.#notePause(), PULSE_MS).unref();
  readonly #consumers: Map<string, { readonly control: AbortController; readonly done: Promise<void> }> = new Map();

  constructor(backend: Backend, { topics, shared }: ChoreSettings, signal: AbortSignal) {
    this.#backend = backend;
    this.#topics = topics;
    this.#bookmarks = new Bookmarks(join(shared, "triggers"));
    this.#signal = signal;
  }

  /** It follows the team files as they change. */
  async round(): Promise<void> {
    const all = (await this.#backend.teams.all()).flatMap(({ name: team, triggers = [] }) =>
      triggers.map((trigger) => ({
        team,
        trigger,
        name: hashOf(team, trigger.topic, trigger.cron, trigger.timezone, trigger.request),
      })),
    );
    this.#notePause();
    this.#upMs = new Map(all.map(({ name }) => [name, this.#upMs.get(name) ?? Date.now()]));
    for (const [name, { control, done }] of this.#consumers) {
      if (all.some((each) => each.name === name)) continue;
      control.abort();
      await done;
      this.#consumers.delete(name);
    }
    const results = await Promise.allSettled(
      all.map(({ team, trigger, name }) =>
        trigger.topic ? this.#consume(team, trigger.topic, name) : this.#tick(team, trigger, name),
      ),
    );
    for (const result of results) if (result.status === "rejected") throw result.reason;
  }

  /** A process that was suspended, or whose clock has jumped, is as one that has just started. */
  #notePause(): void {
    if (Math.abs(Date.now() - this.#aliveMs) > MAX_PAUSE_MS) this.#upMs.clear();
    this.#aliveMs = Date.now();
  }

  async finish(): Promise<void> {
    clearInterval(this.#pulse);
    for (const { control } of this.#consumers.values()) control.abort();
    await Promise.all([...this.#consumers.values()].map(({ done }) => done));
  }

  async #tick(team: string, trigger: Trigger, name: string): Promise<void> {
    const upMs = this.#upMs.get(name) ?? Date.now();
    const afterMs = this.#bookmarks.read(name);
    // A new schedule has missed nothing.
    if (afterMs === undefined) return this.#bookmarks.advance(name, upMs);
    // A clock that ran ahead has left it. The ticks that it made early keep their runs, which have their ids.
    if (afterMs > Date.now() + MAX_CLOCK_GAP_MS) return this.#bookmarks.set(name, Date.now());
    for (const tick of ticksDue(trigger, afterMs, upMs, Date.now())) {
      if (this.#signal.aborted) return;
      const id = `${prefixOf(team)}-${tick.toISOString().replace(/[-:]|\.\d+/g, "")}-${name}`;
      await fire(this.#backend, { ...StartRequest.parse({ team, request: trigger.request }), id }, "cron");
      this.#bookmarks.advance(name, tick.getTime());
    }
  }

  #consume(team: string, topic: string, name: string): void {
    if (this.#consumers.has(name)) return;
    const { logger } = this.#backend;
    if (!this.#topics) logger.warn({ team, topic }, "a trigger from a topic needs `gateway --kafka`, and is left out");
    const control = new AbortController();
    const done = this.#topics?.consume(
      {
        topic,
        name: team,
        knownOffset: (partition) => this.#bookmarks.read(`${name}-${partition}`) ?? 0,
        take: (record, partition) => this.#take(team, `${name} ${partition}`, record),
        onSettled: (partition, next) => this.#bookmarks.advance(`${name}-${partition}`, next),
        onProblem: (err) => logger.warn({ err, team, topic }, "a trigger must wait"),
      },
      control.signal,
    );
    this.#consumers.set(name, { control, done: done ?? Promise.resolve() });
  }

  async #take(team: string, source: string, { offset, value, headers }: StoredRecord): Promise<string | undefined> {
    if (!value || !isUtf8(value)) return "its value is not text in UTF-8";
    const id = `${prefixOf(team)}-${offset}-${hashOf(source, value)}`;
    const { data, error } = StartRequest.safeParse({ team, request: new TextDecoder().decode(value) });
    if (error) return `it cannot be a request (${firstIssue(error)})`;
    await fire(
      this.#backend,
      { ...data, id },
      "topic",
      headers.traceparent ? { traceparent: String(headers.traceparent) } : {},
    );
    return undefined;
  }
}
