import { randomUUID } from "node:crypto";
import { ArtelError, hasCode } from "../../schemas/errors.ts";
import type { RunEntry } from "../../schemas/summary.ts";
import { hasEnded, type RunPage, type Summary } from "../../schemas/summary.ts";
import type { Command, Event, Signal } from "../../schemas/types.ts";
import { entryOf, type ForkRequest, forkRun, RunState, summarize } from "../core/index.ts";
import { holderOf, seenFrom, stepOfChildRun } from "../core/projections/child-runs.ts";
import type { ReplySoFar } from "../core/projections/reply.ts";
import { shareOfStart } from "../core/state/tenant.ts";
import { type Clock, ruleEnvOf, systemClock, unknownRun } from "../runtime/index.ts";
import type { Replies } from "../runtime/ports.ts";
import { alreadyThere, asCopy, readImport } from "./importing.ts";
import { Intake, type OwnTeams } from "./intake.ts";
import { Listeners } from "./listeners.ts";
import type { LocalHost } from "./local-host.ts";
import { readLog } from "./read-log.ts";
import {
  assertForkId,
  assertValid,
  idTaken,
  isDamage,
  keptForChild,
  notEnded,
  outsideChildRun,
  refuseChildRun,
  wouldChange,
} from "./refusals.ts";
import { followReply, type ReplyOptions } from "./reply.ts";
import { RunList } from "./run-list.ts";
import type { ListOptions, ReadOptions, RunService, ScopedFilter } from "./run-service.ts";
import { RunViews } from "./run-views.ts";
import type { Store, StoreCommand } from "./store.ts";

const listed = ({ workspace, childTeams, share, outlay, ...entry }: RunEntry): RunEntry => entry;

interface RunsOptions {
  readonly host?: LocalHost | undefined;
  readonly clock?: Clock | undefined;
  /** A host has its own of these two. */
  readonly teams?: OwnTeams | undefined;
  readonly replies?: Replies | undefined;
}

/** The runs of any store. With a host this process owns the runs that it commands; without one, workers do. */
export class Runs implements RunService {
  readonly intake: Intake;
  readonly #store: Store;
  readonly #host: LocalHost | undefined;
  readonly #clock: Clock;
  readonly #views: RunViews;
  readonly #list: RunList;
  readonly #followers: Listeners = new Listeners();
  #isClosed = false;
  #closing: Promise<void> | undefined;

  constructor(store: Store, { host, clock = systemClock, teams, replies }: RunsOptions = {}) {
    this.intake = host?.intake ?? new Intake(store, clock, teams, async () => replies);
    this.#store = store;
    this.#host = host;
    this.#clock = clock;
    this.#views = host?.views ?? new RunViews(store);
    this.#list = new RunList(store, this.#views);
  }

  async submit(given: Command): Promise<void> {
    if (holderOf(given.run) !== undefined) await this.catchUp(given.run);
    const addressed = this.forHolder(given);
    assertValid(addressed);
    const { run } = addressed;
    await this.#host?.arrival(run);
    const command = await this.intake.redacted(addressed, () => this.#find(run, () => this.#anyState(run)));
    const isNew = await this.#admit(command);
    if (!isNew) return;
    await this.#send(command);
    if (!this.#host) this.#confirm(command);
  }

  async list({ limit, cursor, withChildRuns, ...filter }: ListOptions & ScopedFilter): Promise<RunPage> {
    await this.#store.catchUp?.();
    const { entries, next } = this.#list[withChildRuns ? "page" : "plainPage"](limit, cursor, filter);
    const runs = await Promise.all(
      entries.map(async (entry) => ({ ...listed(entry), live: await this.#isLive(entry) })),
    );
    return { runs, ...(next !== undefined && { next }) };
  }

  /** Unlike the summary, it needs no replay. A child run has its holder's. */
  entry(run: string): Promise<RunEntry> {
    return this.#find(run, () => this.#views.entry(this.#views.holderOf(run)));
  }

  /** Whether there is a run of its own under this id. */
  async has(run: string): Promise<boolean> {
    const look = (): boolean => this.#views.entry(run) !== undefined;
    await this.#store.catchUp?.();
    return look() || this.catchUp(run).then(look);
  }

  /** Resolves once reads show all that was known of the run before this call. */
  async catchUp(run: string): Promise<void> {
    const holder = holderOf(run);
    await this.#store.catchUp?.(run);
    if (holder !== undefined) await this.#store.catchUp?.(holder);
  }

  /** With the commands that still wait for a worker. It must not be changed. A child run has its holder's. */
  state(run: string): Promise<RunState> {
    return this.#find(run, () => this.#views.state(this.#views.holderOf(run)));
  }

  async summary(run: string): Promise<Summary> {
    const state = await this.state(run);
    const summary = summarize(state, stepOfChildRun(state, run));
    return { ...summary, live: summary.status === "running" && (await this.#isLive(entryOf(state))) };
  }

  /** A child run's are among its holder's, which are given whole. */
  async *events(id: string, { after = 0, follow = false, signal }: ReadOptions = {}): AsyncGenerator<Event> {
    await this.#host?.arrival(id);
    const { id: run } = await this.entry(id);
    const isOver = (): boolean => signal?.aborted === true || this.#isClosed;
    for (let last = after, birth: string | undefined; !isOver(); ) {
      const stored = this.#store.find(run);
      const from = last;
      if (birth !== undefined && stored?.birth !== birth) return;
      birth = stored?.birth;
      const isQuiet = follow && stored && stored.entry.seq <= last;
      const unread = stored ? this.#store.read(run, last) : this.#views.unstoredEvents(run).slice(last);
      for (const event of isQuiet ? [] : unread) {
        last = event.seq;
        yield event;
        if (isOver()) return;
      }
      if (!follow) return;
      if (last > from) continue;
      if ((!stored || hasEnded(stored.entry.status)) && this.#views.pending(run).length === 0) return;
      const stopWatching = this.#store.watch(run, () => this.#followers.tell(run));
      await this.#followers.next(run, signal).finally(stopWatching);
    }
  }

  onSignal(run: string, listener: (signal: Signal) => void): () => void {
    return this.#store.signals.add(this.#views.holderOf(run), listener);
  }

  /** What the run's agent says to a message, as it grows. */
  async *reply(run: string, options: ReplyOptions = {}): AsyncGenerator<ReplySoFar, void> {
    await this.#host?.arrival(run);
    await this.#find(run, () => this.#store.find(run) ?? this.#views.pending(run)[0] ?? this.#views.childRun(run));
    if (!this.#store.find(run)) this.#refuseChildRun(run);
    yield* followReply(
      { store: this.#store, views: this.#views, followers: this.#followers, isClosed: () => this.#isClosed },
      run,
      options,
    );
  }

  async workspace(run: string): Promise<string> {
    return (await this.state(run)).context.workspace;
  }

  /** Whether any run works in the folder. */
  async isInUse(folder: string): Promise<boolean> {
    await this.#store.catchUp?.();
    return this.#views.isInUse(folder);
  }

  async fork(request: ForkRequest): Promise<void> {
    const { from, id } = request;
    assertForkId(id);
    await this.catchUp(from);
    this.#refuseChildRun(from);
    const { events } = forkRun(await readLog(this, from), request, ruleEnvOf(this.#clock));
    await this.#add(events, RunState.from(events), idTaken);
  }

  async import(given: readonly Event[]): Promise<void> {
    const { events, state } = readImport(given);
    const copy = asCopy(events, state);
    await this.#add(copy, copy === events ? state : RunState.from(copy), alreadyThere);
  }

  async delete(run: string): Promise<void> {
    await this.catchUp(run);
    this.#refuseChildRun(run);
    const { startedAt, status } = await this.#find(run, () => this.#views.entry(run));
    if (hasEnded(status)) await this.#host?.whenReleased(run);
    this.#refuseUnlessEnded(run);
    await this.#send({ type: "delete", id: randomUUID(), run });
    if (this.#views.entry(run)?.startedAt === startedAt) throw notEnded(run);
  }

  /** What is asked of a child run, its holder does, unless that would reach further than was meant. */
  forHolder<Given extends Command>(given: Given): Given {
    const command: Command = given;
    const { type, run } = command;
    if (type === "start") this.refuseChildId(run);
    const child = this.#views.childRun(run);
    if (!child) return given;
    const isForAll = type === "reply" || type === "send" || (type === "resume" && !command.team);
    if (!isForAll) refuseChildRun(child.state, run);
    const asked = type === "reply" ? child.state.questions.get(command.question) : undefined;
    if (asked && !seenFrom(child.step, asked.task)) throw outsideChildRun(run, asked.id);
    return { ...given, run: child.state.id };
  }

  /** A new run under a child's id would hide that child. One that had the id first keeps it. */
  refuseChildId(id: string): void {
    const holder = holderOf(id);
    if (holder !== undefined && !this.#views.entry(id) && this.#views.entry(holder)?.childTeams)
      throw keptForChild(id, holder);
  }

  /** Leaves every run resumable. */
  close(): Promise<void> {
    this.#closing ??= this.#shutDown();
    return this.#closing;
  }

  async #shutDown(): Promise<void> {
    await this.#host?.close();
    this.#isClosed = true;
    for (const run of this.#followers.byRun.keys()) this.#followers.tell(run);
    await this.#store.close();
  }

  async #add(events: readonly Event[], state: RunState, taken: (run: string) => ArtelError): Promise<void> {
    const { id } = state;
    await this.catchUp(id);
    if (this.#views.entry(id)) throw taken(id);
    this.refuseChildId(id);
    await this.#send({ type: "fork", id: randomUUID(), run: id, events }).catch((error) => {
      throw hasCode(error, "conflict") ? taken(id) : error;
    });
    // A worker's refusal does not come back, and another gateway's command may have come first.
    if (!this.#host && this.#views.state(id)?.context.nonce !== state.context.nonce) throw taken(id);
  }

  #refuseChildRun(id: string): void {
    refuseChildRun(this.#views.childRun(id)?.state, id);
  }

  #send(command: StoreCommand): Promise<void> {
    return this.#host ? this.#host.send(command) : this.#store.post(command);
  }

  /** A run that cannot be read can be erased too. But a worker could not tell whether one of a newer format has ended. */
  #refuseUnlessEnded(run: string): void {
    let state: RunState | undefined;
    try {
      state = this.#views.state(run);
    } catch (error) {
      if (!this.#host && !isDamage(error)) throw error;
    }
    if (state && !state.hasEnded) throw notEnded(run);
  }

  /** Where the commands that wait make no difference, it saves a replay. */
  #anyState(run: string): RunState | undefined {
    return this.#host?.stateOf(run) ?? this.#views.stored(run) ?? this.#views.state(run);
  }

  /** Refuses what the run would refuse, and what there is no room or budget for. Returns false for a repeat. */
  async #admit(command: Command): Promise<boolean> {
    const { run, type } = command;
    // Its owner judges all else. But a run takes whatever data has been admitted, and knows no tenant's budget.
    if (type !== "send" && this.#host?.owns(run) && !this.#store.find(run)?.entry.share) return true;
    const share = type === "start" ? shareOfStart(command) : undefined;
    const isFull = type === "start" && (this.#host?.isFullFor(share) || (await this.#store.isFullFor?.(share)));
    // A run's first start needs no look at the log, since its place among the commands decides.
    if (type !== "start" || this.#views.entry(run)) await this.#store.catchUp?.(run);
    const state = this.#host?.stateOf(run) ?? this.#views.state(run);
    if (state) wouldChange(state, command);
    else if (type !== "start") throw unknownRun(run);
    else if (isFull) throw new ArtelError("overloaded", "As many runs are under way as may be.", "Try again shortly.");
    const isNew = !state || (type !== "start" && !state.commands.has(command.id));
    await this.intake.admit(command, state);
    return isNew;
  }

  /** Another gateway's command may have come first. One that took effect is known by its id, and decides nothing more. */
  #confirm(command: Command): void {
    const { run } = command;
    const ahead = this.#views.ahead(command);
    if (ahead?.state) wouldChange(ahead.state, command, this.#clock.now());
    else if (!ahead && wouldChange(this.#views.known(run), command))
      throw new ArtelError("conflict", `Run ${run} changed before the command reached it.`, "Send it again.");
  }

  async #isLive({ id, parent, status, live = status === "running" }: RunEntry): Promise<boolean> {
    const holder = parent === undefined ? undefined : this.#views.entry(holderOf(id) ?? id);
    return live && (holder ? this.#isLive(holder) : this.#store.isAttended(id));
  }

  /** Another gateway may have accepted the run a moment ago. */
  async #find<Found>(run: string, look: () => Found | undefined): Promise<Found> {
    await this.#store.catchUp?.();
    const found = look() ?? (await this.catchUp(run).then(look));
    if (!found) throw unknownRun(run);
    return found;
  }
}
