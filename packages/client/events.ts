import { setTimeout as sleep } from "node:timers/promises";
import { createParser, type EventSourceMessage } from "eventsource-parser";
import { ArtelError, type ErrorCode, hasCode } from "../../schemas/errors.ts";
import { parseStored } from "../../schemas/json.ts";
import { damagedLog, readEvent } from "../../schemas/read-event.ts";
import { Signal } from "../../schemas/signals.ts";
import type { Event } from "../../schemas/types.ts";
import type { Listeners } from "../hosting/listeners.ts";
import type { ReadOptions } from "../hosting/run-service.ts";
import { type Connection, errorIn, path } from "./connection.ts";

/** Three of the gateway's keep-alives. A connection can die without a word. */
const SILENCE_MS = 45_000;
const FIRST_DELAY_MS = 100;
const LONGEST_DELAY_MS = 3000;
/** In a row, which is about five minutes: long enough for a gateway to be restarted. */
const RECONNECTS = 100;
const PASSING: readonly ErrorCode[] = ["unavailable", "overloaded", "interrupted", "fenced"];

/** Reads one run's events over as many connections as it takes, each starting after the last event handed on. */
export class EventReader {
  readonly #connection: Connection;
  readonly #run: string;
  readonly #options: ReadOptions;
  readonly #listeners: Listeners<Signal>;
  #seq: number;
  #hasConnected = false;
  #failures = 0;

  constructor(connection: Connection, run: string, options: ReadOptions, listeners: Listeners<Signal>) {
    this.#connection = connection;
    this.#run = run;
    this.#options = options;
    this.#listeners = listeners;
    this.#seq = options.after ?? 0;
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<Event, void> {
    const { follow, signal } = this.#options;
    while (!signal?.aborted) {
      const seqBefore = this.#seq;
      try {
        if (yield* follow ? this.#readStream() : this.#readLog()) return;
        // The stream closes alike when the run ends and when the gateway stops. The next answer tells which.
        if (this.#seq > seqBefore) continue;
      } catch (error) {
        if (signal?.aborted) return;
        const isPassing = this.#hasConnected && hasCode(error, ...PASSING);
        if (!isPassing || ++this.#failures > RECONNECTS) throw error;
      }
      const delayMs = Math.min(FIRST_DELAY_MS * 2 ** this.#failures, LONGEST_DELAY_MS);
      await sleep(delayMs, undefined, { signal }).catch(() => {});
    }
  }

  /** These two return whether nothing is left to read. */
  async *#readLog(): AsyncGenerator<Event, boolean> {
    let partial = "";
    for await (const text of this.#receive(`${path`/v1/runs/${this.#run}/log`}?after=${this.#seq}`, "ndjson")) {
      const [first = "", ...rest] = text.split("\n");
      const lines = [partial + first, ...rest];
      partial = lines.pop() ?? "";
      for (const line of lines) yield* this.#inOrder(line);
    }
    return partial === "";
  }

  async *#readStream(): AsyncGenerator<Event, boolean> {
    const query = `after=${this.#seq}&signals=${this.#listeners.byRun.has(this.#run) ? "all" : "heartbeat"}`;
    const messages: EventSourceMessage[] = [];
    const parser = createParser({ onEvent: (message) => messages.push(message) });
    let isEmpty = true;
    for await (const text of this.#receive(`${path`/v1/runs/${this.#run}/events`}?${query}`, "event-stream")) {
      // The stream opens with a comment. A later one is a keep-alive, and shows that the connection has lasted.
      if (!isEmpty && text.trim() === ":") this.#failures = 0;
      isEmpty = false;
      parser.feed(text);
      for (const { event: name, data } of messages.splice(0)) {
        if (name === undefined) yield* this.#inOrder(data);
        else this.#notice(name, parseStored(data));
      }
    }
    return isEmpty;
  }

  #notice(name: string, value: unknown): void {
    if (name === "failure") throw errorIn(value) ?? damagedLog("the gateway could not read it");
    const signal = Signal.safeParse(value).data;
    if (signal) this.#listeners.tell(this.#run, signal);
  }

  *#inOrder(text: string): Generator<Event, void> {
    const event = readEvent(
      parseStored(text),
      () => `what the gateway sent after event ${this.#seq} of run ${this.#run}`,
    );
    if (event.seq <= this.#seq || this.#options.signal?.aborted) return;
    if (event.seq !== this.#seq + 1) throw damagedLog(`the gateway sent event ${event.seq} after ${this.#seq}`);
    this.#seq = event.seq;
    this.#failures = 0;
    yield event;
  }

  async *#receive(path: string, mediaType: string): AsyncGenerator<string, void> {
    const life = new AbortController();
    const abort = (): void => life.abort();
    const withinSilence = <Value>(promise: Promise<Value>): Promise<Value> => {
      const timer = setTimeout(() => life.abort(new Error("it fell silent")), SILENCE_MS);
      return promise.finally(() => clearTimeout(timer));
    };
    this.#options.signal?.addEventListener("abort", abort);
    try {
      const response = await withinSilence(this.#connection.send("GET", path, { signal: life.signal }));
      if (!response.body) return;
      if (!response.headers.get("content-type")?.includes(mediaType)) throw this.#connection.stranger(response);
      this.#hasConnected = true;
      const reader = response.body.getReader();
      const decoder = new TextDecoder();
      for (;;) {
        const { done, value } = await withinSilence(reader.read());
        if (done) return;
        yield decoder.decode(value, { stream: true });
      }
    } catch (error) {
      throw error instanceof ArtelError ? error : this.#connection.unreachable(error);
    } finally {
      this.#options.signal?.removeEventListener("abort", abort);
      abort();
    }
  }
}
