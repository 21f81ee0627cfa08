/** A place in line, and then the right to work. */
export interface Ticket {
  isGranted: boolean;
  /** Leaves the line, or hands the right on. */
  release(): void;
}

/** Caps how many runs a worker works on at once. */
export class Admission {
  readonly #limit: number;
  /** Runs that a person has just steered go before those that have yet to start. */
  readonly #lines: readonly [Map<Ticket, () => void>, Map<Ticket, () => void>] = [new Map(), new Map()];
  #working = 0;

  constructor(limit: number) {
    this.#limit = limit;
  }

  get working(): number {
    return this.#working;
  }

  get queued(): number {
    return this.#lines[0].size + this.#lines[1].size;
  }

  /** `onGranted` is called only if the ticket had to wait. */
  request(isUrgent: boolean, onGranted: () => void): Ticket {
    const line = this.#lines[isUrgent ? 0 : 1];
    const ticket: Ticket = {
      isGranted: this.#working < this.#limit,
      release: () => {
        line.delete(ticket);
        if (ticket.isGranted) this.#handOn();
        ticket.isGranted = false;
      },
    };
    if (ticket.isGranted) this.#working++;
    else line.set(ticket, onGranted);
    return ticket;
  }

  #handOn(): void {
    for (const line of this.#lines) {
      for (const [ticket, onGranted] of line) {
        line.delete(ticket);
        ticket.isGranted = true;
        onGranted();
        return;
      }
    }
    this.#working--;
  }
}
