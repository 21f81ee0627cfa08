import { NEVER } from "../../core/state/wait.ts";
import { expiring } from "../../hosting/waking.ts";
import { Alarm } from "../../runtime/alarm.ts";
import { systemClock } from "../../runtime/clock.ts";
import { type Link, type Place, plainSend, toJson } from "./driver/index.ts";
import { RECORD_VERSION } from "./format.ts";
import type { RunIndex } from "./run-index.ts";

const SHORTEST_PAUSE_MS = 200;
const LONGEST_PAUSE_MS = 60 * 60_000;

/**
 * Wakes one partition's runs at the times in its index. It does so through the commands topic, since only a place in
 * that line shows that no data or reply that was accepted in time is still on its way.
 */
export class Waker {
  readonly #link: Link;
  readonly #commands: Place;
  readonly #index: RunIndex;
  readonly #alarm: Alarm;
  #mayRing = false;

  constructor(link: Link, commands: Place, index: RunIndex, onFailure: (error: unknown) => void) {
    this.#link = link;
    this.#commands = commands;
    this.#index = index;
    this.#alarm = new Alarm(systemClock, () => void this.#wake().catch(onFailure));
  }

  start(): void {
    this.#mayRing = true;
    this.setAlarm();
  }

  stop(): void {
    this.#mayRing = false;
    this.setAlarm();
  }

  /** Call it when the index has changed. */
  setAlarm(): void {
    this.#alarm.set(this.#mayRing ? this.#index.earliestMs : NEVER);
  }

  /** An `expire` ends nothing if the broker's clock is behind, or the run is damaged. The pauses then double. */
  afterExpire(run: string): void {
    const lateMs = Date.now() - this.#index.expiryMsOf(run);
    if (lateMs < 0) return;
    this.#index.timetable.set(run, Date.now() + Math.min(Math.max(lateMs, SHORTEST_PAUSE_MS), LONGEST_PAUSE_MS));
  }

  async #wake(): Promise<void> {
    const index = this.#index;
    if (index.unreadFromMs <= Date.now()) await index.readOlder();
    const due = this.#mayRing ? index.timetable.take(Date.now()) : [];
    this.setAlarm();
    const records = due.map((run) => ({ key: run, value: toJson({ v: RECORD_VERSION, ...expiring(run) }) }));
    await plainSend(this.#link)(this.#commands, records);
  }
}
