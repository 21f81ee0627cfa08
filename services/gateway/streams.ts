import type { ServerResponse } from "node:http";
import type { HttpBindings } from "@hono/node-server";
import type { Context } from "hono";
import { overloaded } from "./admission.ts";
import type { Metrics } from "./metrics.ts";

/** How far the gateway reads ahead of one reader. It can be passed by a single chunk. */
const READ_AHEAD_BYTES = 64 * 1024;

/** What an answer has to end in good order, once its token has expired. */
const LAST_WORDS_MS = 1000;
/** Well inside the minute after which proxies commonly drop a silent connection. */
const KEEP_ALIVE_MS = 15_000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

const responseOf = (c: Context): ServerResponse => (c.env as HttpBindings).outgoing;

/** Tells an answer to end when its token does, and cuts off one that goes on, such as a slow download. */
function endWithToken(c: Context, life: AbortController): void {
  const response = responseOf(c);
  const leftMs = c.get("permit").untilMs - Date.now();
  if (!Number.isFinite(leftMs) || response.closed) return;
  const expire = (): void => {
    life.abort();
    timer = setTimeout(() => response.destroy(), LAST_WORDS_MS);
  };
  let timer = setTimeout(expire, Math.max(0, Math.min(leftMs, LONGEST_TIMER_MS)));
  response.once("close", () => clearTimeout(timer));
}

export interface Outlet {
  /** Aborts when the reader has gone, its token expires, or the gateway stops. */
  readonly signal: AbortSignal;
  /** Sends text between two chunks, unless the reader has fallen behind. Returns whether it did. */
  offer(text: string): boolean;
  /** From now on, sends a comment of server-sent events at intervals. */
  keepAlive(): void;
}

export type Source = (outlet: Outlet) => AsyncGenerator<string | Uint8Array, void>;

/** The long answers that are open. Each is pulled from its source only as fast as its reader takes it. */
export class Streams {
  readonly #open: Set<AbortController> = new Set();
  readonly #limit: number;
  readonly #metrics: Metrics;

  constructor(limit: number, metrics: Metrics) {
    this.#limit = limit;
    this.#metrics = metrics;
  }

  answer(c: Context, headers: Record<string, string>, source: Source): Response {
    // Hono drops the body of an answer to HEAD without cancelling it.
    if (c.req.method === "HEAD") return c.body(null, 200, headers);
    if (this.#open.size >= this.#limit) throw overloaded("open streams");
    const life = new AbortController();
    endWithToken(c, life);
    return c.body(this.#pulled(source, life, c.req.raw.signal), 200, headers);
  }

  /** Keeps a place for an answer that is written elsewhere, until it has been sent or its reader has gone. */
  hold(c: Context): { left: AbortSignal; stopping: AbortSignal } {
    if (this.#open.size >= this.#limit) throw overloaded("open streams");
    const left = new AbortController();
    const stopping = new AbortController();
    const response = responseOf(c);
    endWithToken(c, stopping);
    const release = (): void => {
      this.#open.delete(stopping);
      this.#metrics.openStreams.dec();
      left.abort();
    };
    this.#open.add(stopping);
    this.#metrics.openStreams.inc();
    if (response.closed) release();
    else response.once("close", release);
    return { left: left.signal, stopping: stopping.signal };
  }

  abortAll(): void {
    for (const stream of this.#open) stream.abort();
  }

  #pulled(source: Source, life: AbortController, disconnected: AbortSignal): ReadableStream<Uint8Array> {
    let chunks: ReturnType<Source>;
    let comments: NodeJS.Timeout | undefined;
    let isOver = false;
    const end = (): void => {
      if (isOver) return;
      isOver = true;
      life.abort();
      clearInterval(comments);
      this.#open.delete(life);
      this.#metrics.openStreams.dec();
      chunks.return().catch(() => {});
    };
    const start = (controller: ReadableStreamDefaultController<Uint8Array>): void => {
      const offer = (text: string): boolean => {
        const hasRoom = !isOver && (controller.desiredSize ?? 0) > 0;
        if (hasRoom) controller.enqueue(Buffer.from(text));
        return hasRoom;
      };
      const keepAlive = (): void => {
        comments = setInterval(() => offer(":\n\n"), KEEP_ALIVE_MS);
      };
      chunks = source({ signal: life.signal, offer, keepAlive });
      this.#open.add(life);
      this.#metrics.openStreams.inc();
      if (disconnected.aborted) end();
      else disconnected.addEventListener("abort", end, { once: true });
    };
    const pull = async (controller: ReadableStreamDefaultController<Uint8Array>): Promise<void> => {
      try {
        const { done, value } = await chunks.next();
        if (isOver) return;
        if (!done) return controller.enqueue(typeof value === "string" ? Buffer.from(value) : value);
        controller.close();
      } catch (error) {
        controller.error(error);
      }
      end();
    };
    return new ReadableStream(
      { start, pull, cancel: end },
      { highWaterMark: READ_AHEAD_BYTES, size: (chunk) => chunk.byteLength },
    );
  }
}
