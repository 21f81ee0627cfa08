import type { Share } from "../../schemas/types.ts";
import { kept } from "../core/kept.ts";
import { Rota } from "./rota.ts";

/** A place in line, and then the right to go on. */
export interface Slot {
  readonly isGranted: boolean;
  /** Resolves when it is granted, or given up. */
  readonly decided: Promise<void>;
  /** Leaves the line, or hands the right on. */
  release(): void;
}

export interface JoinOptions {
  readonly isUrgent?: boolean | undefined;
  readonly share?: Share | undefined;
}

interface Waiter {
  hasRoom(): boolean;
  grant(): void;
}

/** A counting semaphore that goes round the tenants. All that has no tenant counts as one. */
export class Line {
  readonly #waiters: Rota<Waiter> = new Rota();
  /** By the name of a share: how many slots it has, and how many it has or waits for. */
  readonly #loads: Map<string, { granted: number; all: number }> = new Map();
  #granted = 0;

  get granted(): number {
    return this.#granted;
  }

  get waiting(): number {
    return this.#waiters.size;
  }

  join(limit: number, { isUrgent, share }: JoinOptions = {}): Slot {
    const { name = "", limit: ownLimit = limit } = share ?? {};
    const load = kept(this.#loads, name, () => ({ granted: 0, all: 0 }));
    load.all++;
    let decide = (): void => {};
    const leave = (): void => {
      load.all--;
      if (load.all === 0) this.#loads.delete(name);
      decide();
    };
    const slot = {
      isGranted: false,
      decided: new Promise<void>((resolve) => {
        decide = resolve;
      }),
      release: (): void => {
        const wasWaiting = this.#waiters.delete(name, waiter);
        if (wasWaiting || slot.isGranted) leave();
        if (!slot.isGranted) return;
        slot.isGranted = false;
        this.#granted--;
        load.granted--;
        this.#waiters.take((next) => next.hasRoom())?.grant();
      },
    };
    const waiter: Waiter = {
      hasRoom: () => this.#granted < limit && load.granted < ownLimit,
      grant: () => {
        slot.isGranted = true;
        this.#granted++;
        load.granted++;
        decide();
      },
    };
    if (waiter.hasRoom()) waiter.grant();
    else this.#waiters.add(name, waiter, isUrgent);
    return slot;
  }
}

/** Lines by name. */
export class Slots {
  readonly #lines: Map<string, Line> = new Map();

  /** Resolves with the function that gives the slot back, or with undefined if aborted first. */
  async take(name: string, limit: number, signal?: AbortSignal, tenant?: string): Promise<(() => void) | undefined> {
    if (signal?.aborted) return undefined;
    const line = this.#lines.get(name) ?? new Line();
    this.#lines.set(name, line);
    const slot = line.join(limit, { share: { name: tenant ?? "" } });
    const giveBack = (): void => {
      slot.release();
      if (line.granted === 0 && this.#lines.get(name) === line) this.#lines.delete(name);
    };
    if (slot.isGranted) return giveBack;
    signal?.addEventListener("abort", giveBack);
    await slot.decided;
    signal?.removeEventListener("abort", giveBack);
    return slot.isGranted ? giveBack : undefined;
  }
}
