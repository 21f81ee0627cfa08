import { messageOf } from "../../../schemas/errors.ts";
import type { AgentCall, AgentEnding, AgentProgram, Stay } from "../../runtime/ports.ts";
import type { ToolRunner } from "../../tools/index.ts";
import type { Environment } from "../../tools/process/environment.ts";
import { makeHome } from "../homes.ts";
import { Session } from "./session.ts";

export interface AcpOptions {
  /** Where the agents' home folders lie. */
  readonly data: string;
  readonly env: Environment;
  readonly keep: ToolRunner["keep"];
}

interface Seat {
  readonly nonce: string;
  session?: Session | undefined;
  /** The task itself, or the side turn in which it answers a question. */
  speaker?: string;
  /** One at a time may speak in a session. */
  last: Promise<unknown>;
}

/** The processes of the agents that speak the Agent Client Protocol: one for each task at most. */
export class AcpAgents {
  readonly #options: AcpOptions;
  readonly #seats: Map<string, Seat> = new Map();

  constructor(options: AcpOptions) {
    this.#options = options;
  }

  turn(call: AgentCall, program: AgentProgram): Promise<AgentEnding> {
    return this.#inSeat(call.work, async (seat) => {
      seat.speaker = call.work.speaker;
      try {
        call.signal.throwIfAborted();
        return await this.#turn(seat, call, program);
      } catch (error) {
        const { session } = seat;
        await this.#vacate(seat);
        return { kind: "fatal", message: session?.explain(error, call.signal.aborted) ?? messageOf(error) };
      }
    });
  }

  /** One that could not load its session again is kept, while it is idle, for rework and questions. */
  leave({ speaker, ...place }: Stay): Promise<void> {
    return this.#inSeat(place, async (seat) => {
      if (seat.speaker === speaker && (seat.session?.canLoad || seat.session?.isBusy)) await this.#vacate(seat);
    });
  }

  /** Of one run, or of all. */
  async release(nonce?: string): Promise<void> {
    const leaving = [...this.#seats].filter(([, seat]) => nonce === undefined || seat.nonce === nonce);
    for (const [key] of leaving) this.#seats.delete(key);
    await Promise.all(leaving.map(([, seat]) => this.#vacate(seat)));
  }

  async #turn(seat: Seat, call: AgentCall, program: AgentProgram): Promise<AgentEnding> {
    const { work } = call;
    const present = seat.session;
    if (present && present.id === work.session && present.canTake(work)) return present.talk(call);
    await this.#vacate(seat);
    const session = new Session(work, program, await makeHome(this.#options.data, work), this.#options.keep);
    seat.session = session;
    await session.open(call);
    return session.id === work.session ? session.talk(call) : { kind: "opened", session: session.id };
  }

  async #vacate(seat: Seat): Promise<void> {
    const { session } = seat;
    seat.session = undefined;
    await session?.end();
  }

  #inSeat<Result>({ nonce, task }: Omit<Stay, "speaker">, work: (seat: Seat) => Promise<Result>): Promise<Result> {
    const seat = this.#seats.get(`${nonce} ${task}`) ?? { nonce, last: Promise.resolve() };
    this.#seats.set(`${nonce} ${task}`, seat);
    const result = seat.last.then(() => work(seat));
    seat.last = result.catch(() => {});
    return result;
  }
}
