import { z } from "zod";
import { parseStored } from "../../../schemas/json.ts";
import { Signal } from "../../../schemas/signals.ts";
import { Signals } from "../../hosting/signals.ts";
import { follow, keepTrying } from "./driver/following.ts";
import { edgeOf, Link, plainSend, type Settings, toJson } from "./driver/index.ts";
import { RECORD_VERSION } from "./format.ts";
import type { Layout } from "./layout.ts";

const GATHER_MS = 100;
/** A person may be waiting for the first word of a reply. */
const FIRST_WORD_MS = 5;
/** As JSON, even escaped, this fits one record. Signals past it are dropped. */
const MAX_GATHERED_CHARS = 120_000;
const ENVELOPE_CHARS = 50;

const Gathered = z.object({ v: z.literal(RECORD_VERSION), signals: z.array(Signal) });

/** Sends a worker's signals, a few in each record. Nothing waits for it, and what fails is dropped. */
export class SignalSender {
  readonly #link: Link;
  readonly #layout: Layout;
  /** Pieces of one reply are joined, and a task's newer heartbeat replaces the older. */
  readonly #gathered: Map<string, Signal> = new Map();
  #chars = 0;
  #timer: NodeJS.Timeout | undefined;
  #dueMs = 0;
  #hasFirstWord = false;
  #isSending = false;

  constructor(settings: Settings, layout: Layout) {
    this.#link = new Link(settings);
    this.#layout = layout;
  }

  send(signal: Signal): void {
    const key = `${signal.run} ${signal.task} ${signal.type === "text" ? signal.request : signal.type}`;
    const earlier = this.#gathered.get(key);
    this.#chars += (earlier ? 0 : key.length + ENVELOPE_CHARS) + (signal.type === "text" ? signal.text.length : 0);
    this.#hasFirstWord ||= signal.type === "text" && signal.offset === 0;
    this.#schedule();
    if (this.#chars > MAX_GATHERED_CHARS) return;
    const isMore = signal.type === "text" && earlier?.type === "text";
    this.#gathered.set(key, isMore ? { ...earlier, text: earlier.text + signal.text } : signal);
  }

  close(): void {
    clearTimeout(this.#timer);
    this.#link.close();
  }

  #schedule(): void {
    const dueMs = performance.now() + (this.#hasFirstWord ? FIRST_WORD_MS : GATHER_MS);
    if (this.#isSending || (this.#timer && this.#dueMs <= dueMs)) return;
    clearTimeout(this.#timer);
    this.#dueMs = dueMs;
    this.#timer = setTimeout(() => void this.#flush(), dueMs - performance.now());
  }

  async #flush(): Promise<void> {
    this.#timer = undefined;
    this.#hasFirstWord = false;
    this.#isSending = true;
    const value = toJson({ v: RECORD_VERSION, signals: [...this.#gathered.values()] });
    this.#gathered.clear();
    this.#chars = 0;
    const send = plainSend(this.#link, { retryMs: 0 });
    await send(this.#layout.place("signals"), [{ key: null, value }]).catch(() => {});
    this.#isSending = false;
    if (this.#chars > 0) this.#schedule();
  }
}

/** Hands signals to those who listen to their run, from the moment that it starts. */
export class SignalReceiver {
  readonly #link: Link;
  readonly listeners: Signals = new Signals();
  readonly #closing = new AbortController();

  constructor(settings: Settings, layout: () => Promise<Layout>) {
    this.#link = new Link(settings);
    void keepTrying(() => this.#receive(layout), { signal: this.#closing.signal });
  }

  close(): void {
    this.#closing.abort();
    this.#link.close();
  }

  async #receive(layout: () => Promise<Layout>): Promise<void> {
    const place = (await layout()).place("signals");
    const offset = await edgeOf(this.#link, place, "end");
    for await (const { records } of follow(this.#link, { ...place, offset })) {
      for (const signal of records.flatMap(({ value }) => Gathered.safeParse(parseStored(value)).data?.signals ?? []))
        this.listeners.tell(signal.run, signal);
    }
  }
}
