import { ArtelError } from "../../../schemas/errors.ts";
import {
  edgeOf,
  isPassing,
  type Layout,
  Link,
  type LogCommand,
  Projection,
  type ProjectionFile,
  Projector,
  plainSend,
  type Settings,
  sendCommand,
  takeProjectionFile,
  unreachable,
} from "../../log/kafka/index.ts";

/** How long a request waits for the brokers, and then for the projection. */
const PATIENCE_MS = 10_000;
const EVERY_RUN = "";

/** A gateway's end of the log: it writes commands, and has a projection that it can wait for. */
export class Replica {
  readonly projection: Projection;
  readonly #link: Link;
  readonly #file: ProjectionFile;
  readonly #projector: Projector;
  readonly #waiting: Map<string, Set<() => void>> = new Map();
  #isClosed = false;

  constructor(settings: Settings, data: string, onProblem: (error: unknown) => void) {
    this.#link = new Link(settings);
    this.#file = takeProjectionFile(data, settings.prefix);
    this.projection = new Projection(this.#file.database);
    this.#projector = new Projector(this.#link, this.projection, {
      onProblem,
      onChange: (runs) => this.#wake([EVERY_RUN, ...runs]),
    });
  }

  get isReady(): boolean {
    return this.#projector.isCaughtUp && !this.#isClosed;
  }

  get isClosed(): boolean {
    return this.#isClosed;
  }

  /** Waits for the first try to connect, and throws if no further try can do better, as with a wrong password. */
  async firstContact(): Promise<void> {
    const projector = this.#projector;
    await this.#until(() => projector.layout !== undefined || projector.problem !== undefined, PATIENCE_MS);
    if (projector.problem && !isPassing(projector.problem)) throw projector.problem;
  }

  /** Resolves once the projection is up to date. It rejects at once while the brokers are known to be away. */
  async ready(limitMs = PATIENCE_MS): Promise<Layout> {
    await this.#until(() => this.isReady || this.#projector.problem !== undefined, limitMs);
    if (this.isReady) return this.#projector.layout as Layout;
    throw this.#unready();
  }

  /** Reading goes on while the brokers are away, from what was read before. */
  async readable(): Promise<void> {
    if (!this.#projector.isUsable || this.#isClosed) await this.ready();
  }

  /** Resolves once the projection has all that any gateway could have shown of the run before this call. */
  async catchUp(run: string): Promise<void> {
    const layout = await this.ready();
    const partition = layout.partitionOf(run);
    for (const source of ["commands", "events"] as const)
      await this.#reach(
        source,
        partition,
        await edgeOf(this.#link, layout.place(source, partition), "stable", PATIENCE_MS),
      );
  }

  /** Resolves once the command is durable, and in the projection. */
  async send(command: LogCommand): Promise<void> {
    const layout = await this.ready();
    const offset = await sendCommand(plainSend(this.#link, { limitMs: PATIENCE_MS }), layout, command);
    await this.#reach("commands", layout.partitionOf(command.run), offset + 1);
  }

  /** Resolves at the run's next change, on an abort, or when this is closed. */
  nextChange(run: string, signal?: AbortSignal): Promise<void> {
    return new Promise((resolve) => {
      const waiting = this.#waiting.get(run) ?? new Set();
      const wake = (): void => {
        signal?.removeEventListener("abort", wake);
        if (waiting.delete(wake) && waiting.size === 0) this.#waiting.delete(run);
        resolve();
      };
      this.#waiting.set(run, waiting.add(wake));
      signal?.addEventListener("abort", wake);
    });
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    this.#wake([...this.#waiting.keys()]);
    const stopped = this.#projector.close();
    this.#link.close();
    await stopped;
    this.#file.close();
  }

  async #reach(source: "commands" | "events", partition: number, offset: number): Promise<void> {
    const isThere = (): boolean => this.projection.position(source, partition) >= offset;
    if (!(await this.#until(isThere, PATIENCE_MS))) throw this.#unready();
  }

  async #until(condition: () => boolean, limitMs: number): Promise<boolean> {
    const late = new AbortController();
    const timer = Number.isFinite(limitMs) ? setTimeout(() => late.abort(), limitMs) : undefined;
    try {
      while (!this.#isClosed) {
        if (condition()) return true;
        if (late.signal.aborted) break;
        await this.nextChange(EVERY_RUN, late.signal);
      }
      return false;
    } finally {
      clearTimeout(timer);
    }
  }

  #wake(runs: readonly string[]): void {
    for (const run of runs) for (const wake of [...(this.#waiting.get(run) ?? [])]) wake();
  }

  /** Always `unavailable`, whatever the cause: nothing is wrong with the caller's request. */
  #unready(): ArtelError {
    const { problem } = this.#projector;
    if (problem instanceof ArtelError) return new ArtelError("unavailable", problem.problem, problem.remedy);
    if (problem) return unreachable(this.#link.settings.brokers, String(problem));
    const state = this.#isClosed ? "is stopping" : "has not caught up with Kafka";
    return new ArtelError("unavailable", `This gateway ${state}.`, "Try again shortly.");
  }
}
