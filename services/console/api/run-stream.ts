import { createParser, type EventSourceMessage } from "eventsource-parser";
import { ApiError } from "../../../schemas/api.ts";
import { EVENT_DATA, type Event, FORMAT_VERSION } from "../../../schemas/events.ts";
import { Signal } from "../../../schemas/signals.ts";
import { forBrowser } from "../model/remedies.ts";
import { RequestError, request, runPath } from "./request.ts";

const FIRST_RETRY_MS = 250;
const MAX_RETRY_MS = 5000;
/** A run that has ended can still be resumed or sent back from elsewhere. */
const ENDED_POLL_MS = 3000;
/** The gateway writes a comment far more often, so a connection this quiet has died without a word. */
const MAX_SILENCE_MS = 60_000;
const LASTING_FAULTS: readonly string[] = ["not_found", "log_damaged", "log_too_new"];

export interface StreamListener {
  onEvent(event: Event): void;
  onSignal(signal: Signal): void;
  onConnection(isUp: boolean): void;
  /** Trying again would not help, so the stream has stopped. */
  onFailure(error: unknown): void;
}

/**
 * Follows a run's events, each exactly once and in order, across any number of connections.
 * It uses `fetch`, since `EventSource` cannot send a token.
 */
export class RunStream {
  readonly #run: string;
  readonly #listener: StreamListener;
  readonly #closing: AbortController = new AbortController();
  #seq = 0;
  #hasEnded = false;
  #endPause: (() => void) | undefined;

  constructor(run: string, listener: StreamListener) {
    this.#run = run;
    this.#listener = listener;
    this.#follow().catch((error: unknown) => listener.onFailure(error));
  }

  /** Asks for news now, where it would have waited. */
  wake(): void {
    this.#endPause?.();
  }

  close(): void {
    this.#closing.abort();
    this.wake();
  }

  async #follow(): Promise<void> {
    let retryMs = FIRST_RETRY_MS;
    while (!this.#closing.signal.aborted) {
      const before = this.#seq;
      const closedWell = await this.#connect();
      if (this.#closing.signal.aborted) return;
      if (!closedWell) this.#listener.onConnection(false);
      retryMs = this.#seq > before ? FIRST_RETRY_MS : Math.min(retryMs * 2, MAX_RETRY_MS);
      await new Promise<void>((resolve) => {
        this.#endPause = resolve;
        setTimeout(resolve, closedWell && this.#hasEnded ? ENDED_POLL_MS : retryMs);
      });
    }
  }

  async #connect(): Promise<boolean> {
    const silence = new AbortController();
    let watchdog = setTimeout(() => silence.abort(), MAX_SILENCE_MS);
    try {
      const { body } = await request(`${runPath(this.#run, "events")}?signals=all`, {
        headers: { accept: "text/event-stream", ...(this.#seq > 0 && { "last-event-id": String(this.#seq) }) },
        signal: AbortSignal.any([this.#closing.signal, silence.signal]),
      });
      this.#listener.onConnection(true);
      if (!body) return true;
      // A parser of its own for each connection drops the half of an event that the last one ended in.
      const parser = createParser({ onEvent: (message) => this.#receive(message) });
      const reader = body.pipeThrough(new TextDecoderStream()).getReader();
      for (;;) {
        const chunk = await reader.read().catch(() => undefined);
        if (!chunk || chunk.done) return chunk !== undefined;
        clearTimeout(watchdog);
        watchdog = setTimeout(() => silence.abort(), MAX_SILENCE_MS);
        parser.feed(chunk.value);
      }
    } catch (error) {
      silence.abort();
      if (error instanceof RequestError && error.mayPass) return false;
      throw error;
    } finally {
      clearTimeout(watchdog);
    }
  }

  #receive({ event: name, data }: EventSourceMessage): void {
    const value: unknown = JSON.parse(data);
    if (name === "failure") {
      const { code, message } = ApiError.parse(value).error;
      throw LASTING_FAULTS.includes(code) ? new Error(forBrowser(message)) : new RequestError(0, message);
    }
    if (name !== undefined) {
      const signal = Signal.safeParse(value);
      if (signal.success) this.#listener.onSignal(signal.data);
      return;
    }
    // The gateway has checked it against its schema, which may be newer than this page's.
    const event = value as Event;
    if (event.v !== FORMAT_VERSION || !Object.hasOwn(EVENT_DATA, event.type)) {
      throw new Error("The gateway runs a newer release of Artel than this page. Reload the page.");
    }
    // A proxy that drops `Last-Event-ID` makes the stream start over.
    if (event.seq <= this.#seq) return;
    if (event.seq > this.#seq + 1) throw new RequestError(0, "The stream skipped an event.");
    this.#seq = event.seq;
    this.#hasEnded = event.type === "run.completed" || event.type === "run.failed" || event.type === "run.cancelled";
    this.#listener.onEvent(event);
  }
}
