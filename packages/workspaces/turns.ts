import { Slots } from "../runtime/slots.ts";
import { lockMachineWide } from "./machine-lock.ts";

export type EndTurn = () => void;

/** Shared by all instances, since a file lock belongs to the whole process. */
const lines = new Slots();

/** Turns on a folder, or on anything else that has a name, in the order in which they were asked for. */
export class Turns {
  readonly #isMachineWide: boolean;

  constructor(isMachineWide: boolean) {
    this.#isMachineWide = isMachineWide;
  }

  /** If aborted while it waits, it rejects and keeps nothing. */
  async take(key: string, signal?: AbortSignal): Promise<EndTurn> {
    const leave = await lines.take(key, 1, signal);
    if (!leave) throw signal?.reason;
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
