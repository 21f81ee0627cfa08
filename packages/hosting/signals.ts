import type { Signal } from "../../schemas/types.ts";
import { Listeners } from "./listeners.ts";

/** More than one process, or one cluster, has replies in progress. The oldest go first. */
const MAX_DRAFTS = 5000;
const MAX_CHARS = 8_000_000;

/** Hands signals to whoever listens, and keeps each task's latest text for those who join in the middle of it. */
export class Signals extends Listeners<Signal> {
  readonly #drafts: Map<string, { readonly request: number; readonly text: string }> = new Map();
  #chars = 0;

  override tell(run: string, signal: Signal): void {
    if (signal.type === "text") this.#keep(signal);
    super.tell(run, signal);
  }

  /** From its start, and up to the first piece that did not arrive. */
  draftOf(nonce: string | undefined, task: string, request: number | undefined): string {
    const draft = this.#drafts.get(`${nonce} ${task}`);
    return draft && draft.request === request ? draft.text : "";
  }

  #keep({ nonce, task, request, offset, text }: Extract<Signal, { type: "text" }>): void {
    const before = offset === 0 ? "" : this.draftOf(nonce, task, request);
    if (before.length !== offset) return;
    const key = `${nonce} ${task}`;
    this.#drop(key);
    this.#drafts.set(key, { request, text: before + text });
    this.#chars += offset + text.length;
    for (const oldest of this.#drafts.keys()) {
      if (this.#drafts.size <= MAX_DRAFTS && this.#chars <= MAX_CHARS) break;
      this.#drop(oldest);
    }
  }

  #drop(key: string): void {
    this.#chars -= this.#drafts.get(key)?.text.length ?? 0;
    this.#drafts.delete(key);
  }
}
