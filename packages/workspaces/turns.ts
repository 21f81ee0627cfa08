import { lockMachineWide } from "./machine-lock.ts";

export type EndTurn = () => void;

/** The first in each line has the turn. Shared by all instances, since a file lock belongs to the whole process. */
const lines = new Map<string, (() => void)[]>();

function queueUp(key: string, signal: AbortSignal | undefined): Promise<EndTurn> {
  return new Promise((resolve, reject) => {
    const line = lines.get(key) ?? [];
    lines.set(key, line);
    const leave = (): void => {
      const place = line.indexOf(begin);
      line.splice(place, 1);
      if (line.length === 0) lines.delete(key);
      else if (place === 0) line[0]?.();
    };
    const giveUp = (): void => {
      leave();
      reject(signal?.reason);
    };
    const begin = (): void => {
      signal?.removeEventListener("abort", giveUp);
      resolve(leave);
    };
    if (line.push(begin) === 1) begin();
    else signal?.addEventListener("abort", giveUp, { once: true });
  });
}

/** Turns on a folder, or on anything else that has a name, in the order in which they were asked for. */
export class Turns {
  readonly #isMachineWide: boolean;

  constructor(isMachineWide: boolean) {
    this.#isMachineWide = isMachineWide;
  }

  /** If aborted while it waits, it rejects and holds nothing. */
  async take(key: string, signal?: AbortSignal): Promise<EndTurn> {
    signal?.throwIfAborted();
    const leave = await queueUp(key, signal);
    try {
      const lock = this.#isMachineWide ? await lockMachineWide(key, signal) : undefined;
      let hasEnded = false;
      return () => {
        if (hasEnded) return;
        hasEnded = true;
        try {
          lock?.release();
        } finally {
          leave();
        }
      };
    } catch (error) {
      leave();
      throw error;
    }
  }

  async during<Result>(key: string, signal: AbortSignal | undefined, work: () => Promise<Result>): Promise<Result> {
    const end = await this.take(key, signal);
    try {
      return await work();
    } finally {
      end();
    }
  }
}
