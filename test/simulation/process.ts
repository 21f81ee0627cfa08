import type { Clock } from "../../packages/runtime/index.ts";
import type { Event } from "../../schemas/events.ts";
import type { World } from "./world.ts";

/** One life of an operating system's process. What it waits for happens only when the simulation picks it. */
export class Process {
  /** Written, and not yet safe from a power cut. */
  unsynced: readonly Event[] = [];
  state: "running" | "frozen" | "dead" = "running";
  /** The tasks that have the workspace. Its locks die with it. */
  readonly holders = new Set<string>();
  readonly clock: Clock;
  readonly #world: World;
  readonly #timers = new Set<() => void>();

  constructor(world: World) {
    this.#world = world;
    this.clock = {
      now: world.clock.now,
      random: world.clock.random,
      after: (delayMs, fire) => this.#after(delayMs, fire),
    };
  }

  /** Returns the function that calls it off. */
  schedule(happen: () => void): () => void {
    const item = { process: this, happen };
    if (this.state !== "dead") this.#world.pending.add(item);
    return () => this.#world.pending.delete(item);
  }

  /** After an abort it mostly gives up at once, but sometimes its outcome still arrives, late. */
  later<Value>(make: () => Value, signal?: AbortSignal): Promise<Awaited<Value> | undefined> {
    return new Promise((resolve) => {
      const callOff = this.schedule(() => resolve(make() as Awaited<Value>));
      signal?.addEventListener("abort", () => {
        if (this.#world.family.dice.chance(0.3)) return;
        callOff();
        resolve(undefined);
      });
    });
  }

  /** Like kill -9: nothing of it runs again, and nothing is cleaned up. */
  kill() {
    this.state = "dead";
    for (const callOff of this.#timers) callOff();
    for (const item of this.#world.pending) if (item.process === this) this.#world.pending.delete(item);
  }

  #after(delayMs: number, fire: () => void): () => void {
    let callOff = this.#world.clock.after(delayMs, () => {
      this.#timers.delete(cancel);
      if (this.state === "running") fire();
      else callOff = this.schedule(fire);
    });
    const cancel = () => {
      this.#timers.delete(cancel);
      callOff();
    };
    this.#timers.add(cancel);
    return cancel;
  }
}
