import { setTimeout as sleep } from "node:timers/promises";
import { ArtelError, hasCode } from "../../schemas/errors.ts";
import type { Command, CommandOf, Share, Summary } from "../../schemas/types.ts";
import { RunState, summarize, waitsOf } from "../core/index.ts";
import { type Clock, interrupted, Line, systemClock, unknownRun } from "../runtime/index.ts";
import type { Adapters, Remains } from "./adapters.ts";
import { Arrivals } from "./arrivals.ts";
import { type Custody, Obstacle, type Purpose, type Replayed } from "./custody.ts";
import type { FindReplies } from "./earlier-replies.ts";
import { Intake, type OwnTeams } from "./intake.ts";
import type { Attendance, OwnDelivery, Turn } from "./owned-run.ts";
import { Owner } from "./owner.ts";
import { Recent } from "./recent.ts";
import { assertValid, wouldChange } from "./refusals.ts";
import { catchUp } from "./replayed.ts";
import { RunViews } from "./run-views.ts";
import { isForRun, type Store, type StoreCommand } from "./store.ts";

export interface LocalOptions {
  /** Does the work of the runs that it is sent commands for, and takes up those that an earlier server left. */
  readonly serving?: boolean | undefined;
  /** How many runs a server works on at once. Past that it refuses new ones as `overloaded`. */
  readonly maxRuns?: number | undefined;
  readonly program?: OwnTeams | undefined;
  readonly clock?: Clock | undefined;
  /** Hears why a served run had to be let go, such as a full disk. It is tried again. */
  readonly onError?: ((error: unknown, run: string | undefined) => void) | undefined;
}

/** A custody of all a store's runs, which every process that opens the store has. */
export interface SharedCustody extends Custody {
  /** Undefined unless another process is in the middle of a write. One that is suspended there may stay so for long. */
  findLock(): Obstacle | undefined;
  /** This process is stopping, so appends no longer wait without end for such a process. */
  hurry(): void;
  /** The runs that have ended, and whose owner died before it had let go of them. */
  untidyRuns(): string[];
  /** Removes what erased runs have left, where their eraser died or failed first. */
  finishErasing(removeRemains: (remains: Remains) => Promise<void>): Promise<void>;
}

/** A command that has this process do a run's work. */
type WorkCommand = CommandOf<"start" | "resume" | "expire">;

const POLL_MS = 20;
/** An owner that has not answered by then is frozen. What was posted stays for it. */
const MAX_POLLS = 250;
const ADOPTION_MS = 1000;
const DEFAULT_MAX_RUNS = 1000;
/** A run that waits for a model service, or for its turn, holds no slot, but it does take memory. */
const RUNS_PER_SLOT = 10;

/** Gives this process's commands to its own `Owner`, or posts them to the process that has their run. */
export class LocalHost<Wired extends Adapters = Adapters> {
  readonly views: RunViews;
  readonly intake: Intake;
  readonly #store: Store;
  readonly #custody: SharedCustody;
  readonly #wire: () => Promise<Wired>;
  readonly #options: LocalOptions;
  readonly #line: Line = new Line();
  readonly #replayed: Recent<Replayed> = new Recent();
  readonly #arrivals: Arrivals = new Arrivals();
  readonly #adoption: NodeJS.Timeout | undefined;
  readonly #closing = new AbortController();
  readonly #erasing: Promise<void>;
  #adapters: Promise<Wired> | undefined;
  #owner: Owner | undefined;
  #hasTidied = false;

  constructor(store: Store, custody: SharedCustody, wire: () => Promise<Wired>, options: LocalOptions) {
    this.views = new RunViews(store);
    const replies: FindReplies = async () => (await this.adapters).ports.replies;
    this.intake = new Intake(store, options.clock ?? systemClock, options.program, replies);
    this.#store = store;
    this.#custody = custody;
    this.#wire = wire;
    this.#options = options;
    this.#erasing = custody.finishErasing((remains) => this.#forget(remains)).catch((error) => this.#report(error));
    if (!options.serving) return;
    const adopt = (): void => void this.#adopt().catch((error) => this.#report(error));
    this.#adoption = setInterval(adopt, ADOPTION_MS);
    adopt();
  }

  /** Loaded on first use, since reading a run needs none. */
  get adapters(): Promise<Wired> {
    this.#adapters ??= this.#wire();
    return this.#adapters;
  }

  /** Aborted once it is told to close. */
  get closing(): AbortSignal {
    return this.#closing.signal;
  }

  /** When it is full, a tenant's run still queues, unless no other tenant has more here, or it is full twice over. */
  isFullFor(share: Share | undefined): boolean {
    const isFull = this.#line.granted >= this.#maxRuns || this.#room <= 0;
    const isOverrun = this.#room <= -this.#maxRuns * RUNS_PER_SLOT;
    return isFull && (!share || isOverrun || this.#owner?.isLargest(share) === true);
  }

  owns(run: string): boolean {
    return this.#owner?.turnOf(run) !== undefined;
  }

  /** For judging a command. Its owner here takes the state over and moves it on, so it is not to be kept. */
  stateOf(run: string): RunState | undefined {
    if (this.owns(run)) return this.views.state(run);
    const birth = this.#store.find(run)?.birth;
    const last = this.#replayed.take(run);
    if (birth === undefined) return undefined;
    const { history, state = RunState.from(history) } = catchUp(last, birth, (after) => this.#store.read(run, after));
    this.#replayed.keep(run, { birth, events: history, state }, history.length);
    return state;
  }

  whenReleased(run: string): Promise<unknown> | undefined {
    return this.#owner?.turnOf(run)?.ended;
  }

  /** Resolves once what `work` was given for the run is in the log. */
  async arrival(run: string): Promise<void> {
    await this.#arrivals.of(run);
    this.#assertOpen(run);
  }

  /**
   * Does a run's work in this process, until it ends or rests. It stays for a wait that ends soon.
   * @throws ArtelError `run_busy` if another process is at it, and `interrupted` if this is closed first.
   */
  async work(command: WorkCommand, attendance: Attendance = {}): Promise<Summary> {
    const turn = await this.#begin(command, attendance);
    const error = await turn.ended;
    if (error) throw error;
    return turn.host?.summary ?? summarize(this.views.known(command.run));
  }

  /** As `work`, but resolves once the command is durable. */
  async begin(command: WorkCommand): Promise<void> {
    await this.#begin(command, undefined);
  }

  async #begin(command: WorkCommand, attendance: Attendance | undefined): Promise<Turn> {
    assertValid(command);
    const turn = await this.#arrivals.add(command.run, this.#claimForWork(command, attendance));
    this.#tidyAfterDeaths();
    return turn;
  }

  /** Records the command as the run's owner, or else posts it to the owner and waits until that has. */
  async send(command: StoreCommand): Promise<void> {
    const { run, type } = command;
    const adapters = await this.adapters;
    const acceptedMs = adapters.ports.clock.now();
    if (isForRun(command) && !this.owns(run) && !this.#store.find(run)) await this.#checkBeforeWork(command);
    let isPosted = false;
    const outcome = await this.#insist(run, async () => {
      const changesNothing = isForRun(command) && this.#changesNothing(command, acceptedMs);
      if (changesNothing && (isPosted || type === "start")) return undefined;
      const turn = await this.#deliver({ command, acceptedMs, purpose: this.#purposeFor(command, adapters) });
      if (!(turn instanceof Obstacle) || !turn.otherPurpose || isPosted) return turn;
      // A resume is for this process to carry out, so it is never left for another.
      if (type === "resume" && turn.otherPurpose !== "record") throw turn;
      isPosted = type !== "resume" && isForRun(command);
      if (isPosted) await this.#store.post(command, acceptedMs);
      return turn;
    });
    if (outcome instanceof Obstacle && !isPosted) throw outcome;
    if (!(outcome instanceof Obstacle) && outcome?.purpose === "record") await outcome.ended;
  }

  /** A server first lets the `once` calls in flight finish. */
  async close(): Promise<void> {
    this.#closing.abort();
    clearInterval(this.#adoption);
    this.#custody.hurry();
    await this.#owner?.leave(this.#options.serving ? "drain" : "stop");
    await this.#erasing;
    const adapters = await this.#adapters?.catch(() => undefined);
    await adapters?.close();
  }

  get #maxRuns(): number {
    return this.#options.serving ? (this.#options.maxRuns ?? DEFAULT_MAX_RUNS) : Number.POSITIVE_INFINITY;
  }

  /** For how many more runs it has memory. */
  get #room(): number {
    return this.#maxRuns * RUNS_PER_SLOT - (this.#owner?.size ?? 0);
  }

  #ownerWith(adapters: Adapters): Owner {
    this.#owner ??= new Owner({
      custody: this.#custody,
      adapters: { ...adapters, forget: (remains) => this.#forget(remains) },
      line: this.#line,
      replayed: this.#replayed,
      maxRuns: this.#maxRuns,
      mayEraseAfter: () => true,
      isService: this.#options.serving === true,
      onError: (error, run) => this.#report(error, run),
    });
    return this.#owner;
  }

  /** Resolves once this process has the run, and the command is durable. */
  async #claimForWork(given: WorkCommand, attendance: Attendance | undefined): Promise<Turn> {
    const { run } = given;
    this.#assertOpen(run);
    const command = await this.intake.redacted(given, async () => this.#known(run));
    if (command.type === "start" && !this.#store.find(run)) await this.intake.admit(command, undefined);
    const outcome = await this.#insist(run, async () => {
      // Each time, since another process may meanwhile have started the run with another brief.
      if (!this.owns(run)) await this.#checkBeforeWork(command);
      const turn = await this.#deliver({ command, acceptedMs: undefined, purpose: "work", attendance });
      if (!(turn instanceof Obstacle) || !turn.otherPurpose) return turn;
      const state = this.#known(run);
      // What the run would refuse is the better reason to give. Whoever owns an ended run is only tidying up.
      wouldChange(state, command);
      if (turn.otherPurpose !== "record" && !state.hasEnded) throw turn;
      return turn;
    });
    if (outcome instanceof Obstacle) throw outcome;
    return outcome;
  }

  /** Tries again while there is an obstacle, and gives the last one if it stays. */
  async #insist<Result>(run: string, attempt: () => Promise<Result | Obstacle>): Promise<Result | Obstacle> {
    for (let tries = 1; ; tries++) {
      this.#assertOpen(run);
      const outcome = await attempt();
      if (!(outcome instanceof Obstacle) || tries === MAX_POLLS) return outcome;
      await sleep(POLL_MS);
    }
  }

  async #deliver(delivery: Omit<OwnDelivery, "accept" | "refuse">): Promise<Turn | Obstacle> {
    const { run, type } = delivery.command;
    const adapters = await this.adapters;
    this.#assertOpen(run);
    // A command that has been given to a run can no longer be refused for that.
    const lock = this.owns(run) ? this.#custody.findLock() : undefined;
    if (lock) return lock;
    try {
      return await new Promise((accept, refuse) => this.#ownerWith(adapters).deliver({ ...delivery, accept, refuse }));
    } catch (error) {
      if (error instanceof Obstacle) return error;
      // A new run is claimed by its first append, and another process may win that race.
      const hasLostRace = hasCode(error, "fenced") && (type === "start" || type === "fork") && this.#store.find(run);
      if (hasLostRace && error instanceof ArtelError) return new Obstacle(error);
      throw error;
    }
  }

  /** Throws what the run would refuse. It also shows when another process has taken a command that was posted. */
  #changesNothing(command: Command, acceptedMs: number): boolean {
    const state = this.owns(command.run) ? undefined : this.stateOf(command.run);
    return state !== undefined && !wouldChange(state, command, acceptedMs);
  }

  #known(run: string): RunState {
    const state = this.stateOf(run);
    if (!state) throw unknownRun(run);
    return state;
  }

  /** A server cannot do the work of a run that has function tools, but it can record a reply to one. */
  #purposeFor(command: StoreCommand, adapters: Adapters): Purpose {
    const { run, type } = command;
    if (!this.#options.serving || ["notified", "undo", "fork", "delete"].includes(type)) return "record";
    const turn = this.#owner?.turnOf(run);
    if (type === "start" || (turn && turn.purpose !== "record")) return "serve";
    const state = this.#known(run);
    const missing = adapters.missingFromProgram(("team" in command && command.team) || state.team);
    // The program that has the functions wakes the run only while it is still due.
    const wouldStrand =
      type === "expire" &&
      waitsOf(state).some(
        ({ ofStep, ofBatch, untilMs }) => (ofStep || ofBatch) && untilMs <= adapters.ports.clock.now(),
      );
    if (missing && (type === "resume" || wouldStrand)) throw missing;
    return missing ? "record" : "serve";
  }

  /** Refuses, before anything is recorded, what the run would refuse and what could only fail for want of a key or a tool. */
  async #checkBeforeWork(command: Command): Promise<void> {
    const adapters = await this.adapters;
    const state = this.stateOf(command.run);
    if (!state) {
      if (command.type !== "start") throw unknownRun(command.run);
      await adapters.checkNewRun(command.team, command.workspace);
    } else if (wouldChange(state, command) || !state.hasEnded)
      adapters.check((command.type === "resume" && command.team) || state.team);
  }

  /** Removes what a run that has been erased has left outside the log. */
  async #forget(remains: Remains): Promise<void> {
    const adapters = await this.adapters;
    const isTaken = remains.id !== undefined && this.#store.find(remains.id) !== undefined;
    const isSpare = remains.isMade && !this.views.isInUse(remains.workspace);
    await adapters.forget(isTaken ? { ...remains, id: undefined } : remains, { isSpare });
  }

  async #adopt(): Promise<void> {
    const adapters = await this.adapters;
    if (this.closing.aborted) return;
    // Each claim is a write, so a long backlog is taken in parts.
    const room = Math.max(Math.min(this.#room, this.#maxRuns), 0);
    this.#ownerWith(adapters).takeUp(this.#custody.leftRuns().slice(0, room), "serve");
    this.#tidyAfterDeaths();
  }

  /** To open a run that has ended is to tidy up after it. */
  #tidyAfterDeaths(): void {
    if (this.#hasTidied || this.closing.aborted) return;
    this.#hasTidied = true;
    this.#owner?.takeUp(this.#custody.untidyRuns(), "record");
  }

  #assertOpen(run: string): void {
    if (this.closing.aborted) throw interrupted(run);
  }

  #report(error: unknown, run?: string): void {
    if (!this.closing.aborted && !(error instanceof Obstacle)) this.#options.onError?.(error, run);
  }
}
