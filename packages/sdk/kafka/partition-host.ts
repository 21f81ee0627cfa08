import type { PartitionLog } from "../../log/kafka/index.ts";
import { RunSeat, type SeatContext } from "./run-seat.ts";

/** The live runs of every partition come first. A command that needs the whole index does not wait for this. */
const WARM_UP_DELAY_MS = 15_000;

/** Hosts the runs of one partition, from a takeover until it is handed on or lost. */
export class PartitionHost {
  readonly #log: PartitionLog;
  readonly #context: SeatContext;
  readonly #seats: Map<string, RunSeat> = new Map();
  readonly #warmUp: NodeJS.Timeout;
  #isLeaving = false;

  constructor(context: SeatContext) {
    this.#log = context.log;
    this.#context = context;
    for (const run of this.#log.liveRuns) this.#seatOf(run);
    this.#warmUp = setTimeout(() => this.#log.warmUp().catch(context.onLogFailure), WARM_UP_DELAY_MS);
    this.#feed().catch((error) => this.#isLeaving || context.onLogFailure(error));
  }

  /** It may be called again with `stop`, to cut a drain short. */
  async leave(how: "drain" | "stop"): Promise<void> {
    this.#isLeaving = true;
    clearTimeout(this.#warmUp);
    const seats = [...this.#seats.values()];
    for (const seat of seats) seat.leave(how);
    await Promise.all(seats.map(({ done }) => done));
    await this.#log.flushed();
  }

  async #feed(): Promise<void> {
    for await (const delivery of this.#log.commands()) {
      if (this.#isLeaving) return;
      this.#seatOf(delivery.command.run).deliver(delivery);
    }
  }

  #seatOf(run: string): RunSeat {
    const seat = this.#seats.get(run) ?? new RunSeat(run, this.#context, () => this.#seats.delete(run));
    this.#seats.set(run, seat);
    return seat;
  }
}
