import { createHash } from "node:crypto";
import type { ModelRequest } from "../core/index.ts";
import { pause } from "./clock.ts";
import type { Clock } from "./ports.ts";

/** About 1,024 tokens. Services cache nothing shorter, and less is not worth a wait. */
const LEAST_CHARS = 4096;
const MAX_WAIT_MS = 5000;
const MAX_WRITTEN = 10_000;

interface Prefix {
  readonly key: string;
  readonly chars: number;
}

/** The beginnings of a request that other agents' may have too, the shortest first. */
function prefixesOf(line: string, { model, tools, webSearch, effort, system, messages }: ModelRequest): Prefix[] {
  const hash = createHash("sha256");
  let chars = 0;
  const add = (text: string): Prefix => {
    chars += text.length;
    return { key: hash.update(text).copy().digest("base64"), chars };
  };
  const prefixes = [add(JSON.stringify([line, model, tools, webSearch, effort, system]))];
  for (const part of messages[0]?.content ?? []) {
    // A picture or a PDF is long enough by itself.
    if (part.type === "media") add(part.media.id.padEnd(LEAST_CHARS));
    else if (part.endsShared) prefixes.push(add(part.text));
  }
  return prefixes;
}

/** Says whether the reply has begun, and with it the cache been written. Only the first word counts. */
export type Written = (hasBegun: boolean) => void;

/** Of the calls that share a prefix which is not cached yet, one goes first. The others then read what it has written. */
export class SharedPrefixes {
  readonly #clock: Clock;
  /** Until when each lives. The oldest first. */
  readonly #written: Map<string, number> = new Map();
  /** Each is aborted when its call has begun or failed. */
  readonly #writing: Map<string, AbortSignal> = new Map();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** Resolves when the call may be sent. */
  async enter(line: string, request: ModelRequest, lifeMs: number, signal: AbortSignal): Promise<Written> {
    const prefixes = prefixesOf(line, request);
    const untilMs = this.#clock.now() + MAX_WAIT_MS;
    for (let ahead = this.#writerOf(prefixes); ahead && !signal.aborted; ahead = this.#writerOf(prefixes)) {
      const leftMs = untilMs - this.#clock.now();
      if (leftMs <= 0) break;
      await pause(this.#clock, leftMs, AbortSignal.any([ahead, signal]));
    }
    const done = new AbortController();
    const own = prefixes.filter(({ key }) => !this.#writing.has(key));
    for (const { key } of own) this.#writing.set(key, done.signal);
    return (hasBegun) => {
      if (done.signal.aborted) return;
      for (const { key } of own) this.#writing.delete(key);
      if (hasBegun) for (const { key } of prefixes) this.#keep(key, lifeMs);
      done.abort();
    };
  }

  #writerOf(prefixes: readonly Prefix[]): AbortSignal | undefined {
    const nowMs = this.#clock.now();
    const cached = prefixes.findLast(({ key, chars }) => chars >= LEAST_CHARS && (this.#written.get(key) ?? 0) > nowMs);
    const worth = prefixes.findLast(
      ({ key, chars }) => chars - (cached?.chars ?? 0) >= LEAST_CHARS && this.#writing.has(key),
    );
    return worth && this.#writing.get(worth.key);
  }

  #keep(key: string, lifeMs: number): void {
    this.#written.delete(key);
    this.#written.set(key, this.#clock.now() + lifeMs);
    const [oldest = ""] = this.#written.keys();
    if (this.#written.size > MAX_WRITTEN) this.#written.delete(oldest);
  }
}
