import { shareOf } from "../../packages/core/state/tenant.ts";
import type { Batch, Line, Slot } from "../../packages/runtime/index.ts";
import type { Team } from "../../schemas/team.ts";
import { check } from "./check.ts";

export const CUSTOMER = { customer: "acme" };

export const withTenants = (team: Team, runs: number): Team => ({ ...team, tenant: { by: "customer", runs } });

/**
 * The other runs of one process, which only take slots. They leave the simulated run one place, and at times take that
 * too. With tenants they are of its tenant and the process has room to spare, so only the tenant's bound holds it back.
 */
export class Neighbours {
  readonly maxRuns: number;
  readonly #line: Line;
  readonly #join: () => Slot;
  readonly #steady: number;
  #last: Slot | undefined;
  #wasParked = false;
  /** A parked run has no place. A command or a late outcome sets it going at once, and the next free slot makes up for that. */
  #isOnCredit = false;

  constructor(line: Line, team: Team) {
    const share = shareOf({ team, labels: CUSTOMER });
    const places = team.tenant?.runs ?? 1;
    this.maxRuns = team.tenant ? places + 1 : places;
    this.#line = line;
    this.#join = () => line.join(this.maxRuns, { share });
    this.#steady = places - 1;
    for (let taken = 0; taken < this.#steady; taken++) this.#join();
  }

  get wantLastPlace(): boolean {
    return this.#last !== undefined;
  }

  takeLastPlace() {
    this.#last = this.#join();
  }

  leaveLastPlace() {
    this.#last?.release();
    this.#last = undefined;
    this.#isOnCredit = false;
  }

  /** Call it as soon as the batch has been decided. */
  see({ events }: Batch, isParked: boolean) {
    const isFull = this.#last?.isGranted === true;
    this.#isOnCredit ||= isFull && this.#wasParked;
    this.#wasParked = isParked;
    const work = events.find(({ type }) => type === "model.requested" || type === "tool.started");
    check(!work || !isFull || this.#isOnCredit, "slots", `event ${work?.seq} begins work while all places are taken`);
  }

  /** Call it while the run rests. */
  checkPlaceIsFree() {
    const theirs = this.#steady + (this.#last ? 1 : 0);
    check(this.#line.granted + this.#line.waiting === theirs, "slots", "a run that rests keeps its place");
  }
}
