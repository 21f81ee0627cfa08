import type { Signal } from "../../../schemas/types.ts";
import type { Observer } from "../ports.ts";

/** Keeps back the signals of work that began ahead, so that an observer hears of a call before it hears its words. */
export class HeldSignals implements Observer {
  readonly #observer: Observer;
  #held: Signal[] | undefined;

  constructor(observer: Observer) {
    this.#observer = observer;
  }

  signalled(signal: Signal): void {
    if (this.#held) this.#held.push(signal);
    else this.#observer.signalled?.(signal);
  }

  hold(): void {
    this.#held = [];
  }

  release(): void {
    const held = this.#held ?? [];
    this.#held = undefined;
    for (const signal of held) this.signalled(signal);
  }
}
