import { join } from "node:path";
import { messageOf } from "../../schemas/errors.ts";
import type { Event } from "../../schemas/types.ts";
import { makeDataFolder } from "../log/sqlite/driver/data-folder.ts";
import type { Observer } from "../runtime/index.ts";
import { Bookmark, pruneBookmarks } from "./bookmark.ts";
import { farewell } from "./farewell.ts";
import { hex } from "./ids.ts";
import type { Telemetry, TelemetryOptions } from "./index.ts";
import { Meters } from "./meters.ts";
import { Outbox } from "./outbox.ts";
import { requestSpan, type StartingRequest } from "./request-span.ts";
import { nonceOf, RunSpans } from "./run-spans.ts";
import { Sdk } from "./sdk.ts";
import { capturesContent, type Signals, unknownExporter } from "./settings.ts";
import type { Span } from "./span.ts";

/** Far below the SDK's five seconds: a worker on another machine has no bookmark, and cannot make up for what is lost. */
const DEFAULT_DELAY_MS = 250;
const WAITING_SPANS = { plain: 16_384, withContent: 2048 };
const WARNING_PAUSE_MS = 10 * 60_000;

interface Watched {
  readonly spans: RunSpans;
  readonly isSampled: boolean;
  readonly bookmark: Bookmark | undefined;
}

/** The telemetry of a process of ours, which owns the SDK and so can choose its spans' ids. */
export class OwnTelemetry implements Telemetry {
  readonly observer: Observer = {
    opened: (history) => this.#watch(history[0], history),
    committed: (events, { id }) => this.#commit(id, events),
    closed: (run) => this.#unwatch(run),
  };
  readonly #options: TelemetryOptions;
  readonly #sdk: Sdk;
  readonly #outbox: Outbox;
  readonly #meters: Meters | undefined;
  readonly #bookmarks: string | undefined;
  readonly #watched: Map<string, Watched> = new Map();
  #warnedMs = Number.NEGATIVE_INFINITY;

  constructor(options: TelemetryOptions, signals: Signals) {
    const { env, service = "artel", data } = options;
    this.#options = options;
    this.#sdk = new Sdk({ service, ...signals });
    if (signals.traces && !this.#sdk.canExport) this.#tell(unknownExporter(env).message);
    this.#meters = signals.metrics ? new Meters() : undefined;
    this.#outbox = new Outbox(this.#sdk, {
      delayMs: Number(env.OTEL_BSP_SCHEDULE_DELAY) || DEFAULT_DELAY_MS,
      capacity: capturesContent(env) ? WAITING_SPANS.withContent : WAITING_SPANS.plain,
      onFailure: (error) => this.#warn(messageOf(error)),
    });
    if (data) makeDataFolder(data);
    this.#bookmarks = data && join(data, "traces");
    if (this.#bookmarks) pruneBookmarks(this.#bookmarks).catch(() => {});
  }

  requested(started: Event, request: StartingRequest): void {
    const span = requestSpan(started, request);
    if (this.#sdk.samples(span.nonce)) this.#outbox.add({ spans: [span], seq: 0, bookmark: undefined });
  }

  async shutdown(): Promise<void> {
    const { env } = this.#options;
    const endpoint = env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT || env.OTEL_EXPORTER_OTLP_ENDPOINT;
    let flushedMs: number | undefined;
    const exports = this.#outbox.flush().then(() => {
      flushedMs = performance.now();
      return this.#sdk.shutdown();
    });
    await farewell(exports, endpoint?.trim(), () => flushedMs ?? this.#outbox.unansweredSinceMs);
    if (flushedMs === undefined) this.#warn("it did not answer");
  }

  #watch(first: Event | undefined, history: readonly Event[]): void {
    if (!first) return;
    const spans = new RunSpans(first, capturesContent(this.#options.env));
    const nonce = nonceOf(spans, history);
    const isSampled = this.#sdk.samples(nonce);
    const path = isSampled && this.#bookmarks && join(this.#bookmarks, hex(nonce, 32));
    const watched = { spans, isSampled, bookmark: path ? new Bookmark(path, history) : undefined };
    this.#watched.set(first.run, watched);
    for (const event of history) {
      const ended = spans.apply(event);
      if (event.seq > (watched.bookmark?.owedAfter ?? history.length)) this.#post(watched, event.seq, ended);
    }
  }

  #commit(run: string, events: readonly Event[]): void {
    if (events[0]?.seq === 1) this.#watch(events[0], []);
    const watched = this.#watched.get(run);
    if (!watched) return;
    for (const event of events) {
      const ended = watched.spans.apply(event);
      for (const span of ended) this.#meters?.record(span);
      this.#post(watched, event.seq, ended);
    }
  }

  #post({ isSampled, bookmark }: Watched, seq: number, ended: readonly Span[]): void {
    const spans = ended.filter(({ isHidden }) => !isHidden);
    if (isSampled && spans.length > 0) this.#outbox.add({ spans, seq, bookmark });
  }

  /** No one would make up for the spans of a run that has been let go, so they are sent at once. */
  #unwatch(run: string): void {
    this.#watched.get(run)?.bookmark?.release();
    const wasWatched = this.#watched.delete(run);
    if (wasWatched) void this.#outbox.flush();
  }

  #warn(cause: string): void {
    if (performance.now() - this.#warnedMs < WARNING_PAUSE_MS) return;
    this.#warnedMs = performance.now();
    this.#tell(`The OpenTelemetry collector missed some spans (${cause}). \`artel trace RUN\` sends a run again.`);
  }

  #tell(warning: string): void {
    const { onWarning = (text: string) => void process.stderr.write(`warning: ${text}\n`) } = this.#options;
    onWarning(warning);
  }
}
