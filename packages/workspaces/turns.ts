import { once } from "node:events";
import { kept } from "../core/kept.ts";
import { Slots } from "../runtime/slots.ts";
import { lockMachineWide } from "./machine-lock.ts";

export type EndTurn = () => void;

/** Shared by all instances, since a file lock belongs to the whole process. */
const lines = new Slots();

/** A run's turn on a folder, which lasts for as long as anything of the run shares it. */
interface RunTurn {
  sharers: number;
  readonly control: AbortController;
  readonly taken: Promise<EndTurn>;
}

const runTurns = new Map<string, RunTurn>();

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

  /** Shares in a run's turn on the folder until `signal` aborts. Resolves once the run has it. */
  async shareUntil(nonce: string, folder: string, signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    const key = `${nonce} ${folder}`;
    const turn = kept(runTurns, key, () => {
      const control = new AbortController();
      return { sharers: 0, control, taken: this.take(folder, control.signal) };
    });
    turn.sharers++;
    const left = once(signal, "abort");
    signal.addEventListener("abort", () => {
      turn.sharers--;
      if (turn.sharers > 0) return;
      runTurns.delete(key);
      turn.control.abort();
      turn.taken.then((end) => end()).catch(() => {});
    });
    await Promise.race([turn.taken, left]);
    signal.throwIfAborted();
  }

  /** A task's turn: among its run's tasks first, so that those in line do not keep other runs out. */
  async takeWithinRun(nonce: string, folder: string, signal: AbortSignal): Promise<EndTurn> {
    const leave = await lines.take(`${nonce} ${folder}`, 1, signal);
    if (!leave) throw signal.reason;
    const sharing = new AbortController();
    const end = (): void => sharing.abort();
    const shared = this.shareUntil(nonce, folder, sharing.signal);
    sharing.signal.addEventListener("abort", leave);
    signal.addEventListener("abort", end);
    try {
      await shared;
      signal.throwIfAborted();
      return end;
    } catch (error) {
      end();
      throw error;
    } finally {
      // Its processes may still be dying after an abort, so from here on its holder ends it.
      signal.removeEventListener("abort", end);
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
