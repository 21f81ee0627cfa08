import { randomUUID } from "node:crypto";
import type { Command } from "../../../schemas/commands.ts";
import { ArtelError } from "../../../schemas/errors.ts";
import type { Event } from "../../../schemas/events.ts";
import { RunId } from "../../../schemas/names.ts";
import { firstIssue } from "../../../schemas/read-event.ts";
import type { Signal } from "../../../schemas/signals.ts";
import { hasEnded, type RunEntry, type RunPage, type Summary } from "../../../schemas/summary.ts";
import { decide, forkRun, RunState, summarize } from "../../core/index.ts";
import {
  type KafkaAddress,
  KafkaLibraryLog,
  type ListPosition,
  readSettings,
  SignalReceiver,
} from "../../log/kafka/index.ts";
import {
  type ForkRequest,
  type ReadOptions,
  type RunService,
  ruleEnvOf,
  systemClock,
  unknownRun,
} from "../../runtime/index.ts";
import { type Library, openLibrary } from "../library/index.ts";
import { idTaken, isDamage, notEnded, notTakenUp } from "./refusals.ts";
import { Replica } from "./replica.ts";
import { RunViews } from "./run-views.ts";

export interface KafkaRunsOptions extends KafkaAddress {
  /** Where the projections lie. Processes may share it. */
  readonly data: string;
  /** New runs are refused as `overloaded` while the cluster has this many that are running or waiting their turn. */
  readonly maxBacklog?: number | undefined;
  /** Hears of trouble in the background, such as a broker that has gone. */
  readonly onProblem?: ((error: unknown) => void) | undefined;
}

const DEFAULT_MAX_BACKLOG = 10_000;

/** Runs on Kafka, as a gateway sees them. It does none of their work. */
export class KafkaRuns implements RunService {
  /** Playbooks, memories and scripts. It is closed with the runs. */
  readonly library: Library;
  readonly #maxBacklog: number;
  readonly #replica: Replica;
  readonly #views: RunViews;
  readonly #signals: SignalReceiver;
  #closing: Promise<void> | undefined;

  private constructor({ data, maxBacklog = DEFAULT_MAX_BACKLOG, onProblem = () => {}, ...address }: KafkaRunsOptions) {
    const settings = readSettings(address);
    this.#maxBacklog = maxBacklog;
    this.#replica = new Replica(settings, data, onProblem);
    this.#views = new RunViews(this.#replica.projection);
    this.#signals = new SignalReceiver(settings, () => this.#replica.ready());
    this.library = openLibrary({ data, log: new KafkaLibraryLog(settings, () => this.#replica.ready()) });
  }

  /** It resolves even while the brokers are away, and rejects for settings or topics that can never work. */
  static async open(options: KafkaRunsOptions): Promise<KafkaRuns> {
    const runs = new KafkaRuns(options);
    await runs.#replica.firstContact().catch((error) => runs.close().then(() => Promise.reject(error)));
    return runs;
  }

  /** Whether the brokers answer, and the projection has caught up. */
  isReady(): boolean {
    return this.#replica.isReady;
  }

  /** Rejects as `unavailable`, with the reason, unless it is ready within the limit. */
  async ready(limitMs?: number): Promise<void> {
    await this.#replica.ready(limitMs);
  }

  /** How many runs the workers have stored. */
  get count(): number {
    return this.#replica.projection.runCount;
  }

  async submit(command: Command): Promise<void> {
    const { run, type } = command;
    // A run's first start needs no look at the brokers, since its place in the topic decides.
    await (type === "start" && !this.#has(run) ? this.#replica.ready() : this.#replica.catchUp(run));
    const before = this.#views.state(run);
    if (before) decide(before, command, ruleEnvOf(systemClock));
    else if (type !== "start") throw unknownRun(run);
    else if (this.#replica.projection.backlog >= this.#maxBacklog)
      throw new ArtelError(
        "overloaded",
        "The workers have as many runs ahead of them as they may.",
        "Try again shortly.",
      );
    if (before && type === "start") return;
    await this.#replica.send(command);
    // Another gateway's command may have come first. One that took effect is known by its id, and decides nothing more.
    const state = this.#views.state(run);
    if (!state) throw unknownRun(run);
    if (decide(state, command, ruleEnvOf(systemClock)).length > 0)
      throw new ArtelError("conflict", `Run ${run} changed before the command reached it.`, "Send it again.");
  }

  async list({ limit, cursor }: { readonly limit: number; readonly cursor?: string | undefined }): Promise<RunPage> {
    const before = cursor === undefined ? undefined : readCursor(cursor);
    await this.#replica.readable();
    const positions = this.#replica.projection.list(limit + 1, before);
    const runs = positions.slice(0, limit).flatMap(({ id }) => this.#views.entry(id) ?? []);
    const last = positions.length > limit ? positions[limit - 1] : undefined;
    return last ? { runs, next: `${Date.parse(last.startedAt)}-${last.id}` } : { runs };
  }

  async summary(run: string): Promise<Summary> {
    return summarize(await this.#find(run, () => this.#views.state(run)));
  }

  async *events(run: string, { after = 0, follow = false, signal }: ReadOptions = {}): AsyncGenerator<Event> {
    await this.#entry(run);
    const { projection } = this.#replica;
    const isOver = (): boolean => signal?.aborted === true || this.#replica.isClosed;
    let [last, birth] = [after, projection.find(run)?.birth];
    while (!isOver()) {
      const stored = projection.find(run);
      if (birth !== undefined && stored?.birth !== birth) return;
      birth = stored?.birth;
      const page = this.#views.eventsAfter(run, last, stored?.entry.seq);
      for (const event of page) {
        last = event.seq;
        yield event;
        if (isOver()) return;
      }
      if (page.length > 0) continue;
      const mayGoOn = (stored && !hasEnded(stored.entry.status)) || projection.pending(run).length > 0;
      if (!follow || !mayGoOn) return;
      await this.#replica.nextChange(run, signal);
    }
  }

  onSignal(run: string, listener: (signal: Signal) => void): () => void {
    return this.#signals.listen(run, listener);
  }

  async workspace(run: string): Promise<string> {
    return (await this.#find(run, () => this.#views.state(run))).context.workspace;
  }

  async fork(request: ForkRequest): Promise<void> {
    const { error } = RunId.safeParse(request.id);
    if (error)
      throw new ArtelError(
        "invalid_request",
        `The fork's id is not valid: ${firstIssue(error)}.`,
        "Choose another id.",
      );
    await this.#replica.catchUp(request.from);
    const parent: Event[] = [];
    for await (const event of this.events(request.from)) parent.push(event);
    if (parent.length === 0) throw notTakenUp(request.from);
    const { events } = forkRun(parent, request, ruleEnvOf(systemClock));
    await this.#replica.catchUp(request.id);
    if (this.#views.entry(request.id)) throw idTaken(request.id);
    await this.#replica.send({ type: "fork", id: randomUUID(), run: request.id, events });
    if (this.#views.state(request.id)?.context.nonce !== RunState.from(events).context.nonce) throw idTaken(request.id);
  }

  async delete(run: string): Promise<void> {
    await this.#replica.catchUp(run);
    const { startedAt } = await this.#entry(run);
    try {
      if (!this.#views.state(run)?.hasEnded) throw notEnded(run);
    } catch (error) {
      if (!isDamage(error)) throw error;
    }
    await this.#replica.send({ type: "delete", id: randomUUID(), run });
    if (this.#views.entry(run)?.startedAt === startedAt) throw notEnded(run);
  }

  close(): Promise<void> {
    this.#signals.close();
    this.#closing ??= this.library.close().finally(() => this.#replica.close());
    return this.#closing;
  }

  #has(run: string): boolean {
    return this.#replica.isReady && this.#views.entry(run) !== undefined;
  }

  #entry(run: string): Promise<RunEntry> {
    return this.#find(run, () => this.#views.entry(run));
  }

  /** Another gateway may have accepted the run a moment ago. */
  async #find<Found>(run: string, look: () => Found | undefined): Promise<Found> {
    await this.#replica.readable();
    const found = look() ?? (await this.#replica.catchUp(run).then(look));
    if (!found) throw unknownRun(run);
    return found;
  }
}

function readCursor(cursor: string): ListPosition {
  const [, startedMs, id] = /^(\d{1,14})-([\w.-]+)$/.exec(cursor) ?? [];
  if (id) return { startedAt: new Date(Number(startedMs)).toISOString(), id };
  throw new ArtelError(
    "invalid_request",
    "That cursor is not one of this list.",
    "Pass the `next` of the page before.",
  );
}
