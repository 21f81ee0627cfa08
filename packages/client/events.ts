import { createParser, type EventSourceMessage } from "eventsource-parser";
import { ArtelError, type ErrorCode, hasCode } from "../../schemas/errors.ts";
import { parseStored } from "../../schemas/json.ts";
import { damagedLog, readEvent } from "../../schemas/read-event.ts";
import { Signal } from "../../schemas/signals.ts";
import type { Event } from "../../schemas/types.ts";
import type { ReadOptions } from "../hosting/run-service.ts";
import { type Connection, chunksOf, errorIn, path } from "./connection.ts";
import { pause } from "./pause.ts";

/** Three of the gateway's keep-alives. A connection can die without a word. */
const SILENCE_MS = 45_000;
const FIRST_DELAY_MS = 100;
const LONGEST_DELAY_MS = 3000;
/** In a row, which is about five minutes: long enough for a gateway to be restarted. */
const RECONNECTS = 100;
const PASSING: readonly ErrorCode[] = ["unavailable", "overloaded", "interrupted", "fenced"];

export interface EventOptions extends ReadOptions {
  /** Follows on after the run's end, since it can be resumed from elsewhere, and through an outage of any length. */
  readonly isEndless?: boolean | undefined;
  /** Signals arrive while the events are being followed. */
  readonly onSignal?: ((signal: Signal) => void) | undefined;
  readonly onConnection?: ((isUp: boolean) => void) | undefined;
  /** In place of the check of each event against its schema. */
  readonly readEvent?: typeof readEvent | undefined;
}

/**
 * Reads one run's events, each once and in order, over as many connections as it takes.
 * It uses `fetch`, since `EventSource` cannot send a token.
 */
export class EventReader {
  readonly #connection: Connection;
  readonly #run: string;
  readonly #options: EventOptions;
  #seq: number;
  #hasConnected = false;
  #failures = 0;
  #waking: AbortController | undefined;

  constructor(connection: Connection, run: string, options: EventOptions) {
    this.#connection = connection;
    this.#run = run;
    this.#options = options;
    this.#seq = options.after ?? 0;
  }

  /** Asks for news now, where it would have waited. */
  wake(): void {
    this.#waking?.abort();
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<Event, void> {
    const { follow, isEndless, signal, onConnection } = this.#options;
    while (!signal?.aborted) {
      const seqBefore = this.#seq;
      let isAtEnd = false;
      this.#waking = new AbortController();
      try {
        isAtEnd = yield* follow ? this.#readStream() : this.#readLog();
        if (isAtEnd && !isEndless) return;
        // The stream closes alike when the run ends and when the gateway stops. The next answer tells which.
        if (this.#seq > seqBefore) continue;
      } catch (error) {
        if (signal?.aborted) return;
        this.#failures++;
        if (!this.#mayPass(error)) throw error;
        onConnection?.(false);
      }
      const delayMs = isAtEnd ? LONGEST_DELAY_MS : Math.min(FIRST_DELAY_MS * 2 ** this.#failures, LONGEST_DELAY_MS);
      await pause(delayMs, signal ? AbortSignal.any([signal, this.#waking.signal]) : this.#waking.signal);
    }
  }

  #mayPass(error: unknown): boolean {
    if (this.#options.isEndless) return hasCode(error, ...PASSING, "storage_failed");
    return hasCode(error, ...PASSING) && this.#hasConnected && this.#failures <= RECONNECTS;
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
    const query = `after=${this.#seq}&signals=${this.#options.onSignal ? "all" : "heartbeat"}`;
    const messages: EventSourceMessage[] = [];
    // A parser of its own for each connection drops the half of an event that the last one ended in.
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
    if (signal) this.#options.onSignal?.(signal);
  }

  *#inOrder(text: string): Generator<Event, void> {
    const read = this.#options.readEvent ?? readEvent;
    const event = read(parseStored(text), () => `what the gateway sent after event ${this.#seq} of run ${this.#run}`);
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
      const isExpected = response.status === 204 || response.headers.get("content-type")?.includes(mediaType);
      if (!isExpected) throw this.#connection.stranger(response);
      this.#hasConnected = true;
      this.#options.onConnection?.(true);
      const chunks = chunksOf(response);
      const decoder = new TextDecoder();
      for (;;) {
        const chunk = await withinSilence(chunks.next());
        if (chunk.done) return;
        yield decoder.decode(chunk.value, { stream: true });
      }
    } catch (error) {
      throw error instanceof ArtelError ? error : this.#connection.unreachable(error);
    } finally {
      this.#options.signal?.removeEventListener("abort", abort);
      abort();
    }
  }
}
