import { ROOT_CONTEXT, type SpanContext, TraceFlags, type Tracer, trace } from "@opentelemetry/api";
import { core, NodeSDK, resources, tracing } from "@opentelemetry/sdk-node";
import { endSpan, startSpan } from "./emit.ts";
import { callerOf, hex, spanIdOf, traceIdOf } from "./ids.ts";
import type { Signals } from "./settings.ts";
import type { Span } from "./span.ts";

export const SPANS_PER_EXPORT = 500;

/** The SDK sends a full batch by itself, without telling how that went, and drops what its buffer cannot hold. */
function spansPerFlush(): number {
  const sizes = ["OTEL_BSP_MAX_EXPORT_BATCH_SIZE", "OTEL_BSP_MAX_QUEUE_SIZE"].map(core.getNumberFromEnv);
  return Math.max(1, Math.min(SPANS_PER_EXPORT, ...sizes.map((size) => (size ?? Number.POSITIVE_INFINITY) - 1)));
}

const contextOf = ({ nonce, key }: Span): SpanContext => ({
  traceId: traceIdOf(nonce),
  spanId: spanIdOf(nonce, key),
  traceFlags: TraceFlags.SAMPLED,
});

export interface SdkOptions extends Signals {
  readonly service: string;
  /** Overrides `OTEL_TRACES_SAMPLER`. */
  readonly samplesAll?: boolean;
}

/** The OpenTelemetry SDK, set up by its standard variables, and made to give spans the ids that follow from the log. */
export class Sdk {
  readonly #sdk: NodeSDK;
  readonly #tracer: Tracer;
  readonly #provider: { forceFlush?(): Promise<void> };
  readonly #spansPerFlush: number = spansPerFlush();
  #next: Pick<SpanContext, "traceId" | "spanId"> = { traceId: "", spanId: "" };

  constructor({ service, traces, metrics, samplesAll }: SdkOptions) {
    const own = resources.resourceFromAttributes({ "service.name": service, "process.pid": process.pid });
    this.#sdk = new NodeSDK({
      resource: resources.defaultResource().merge(own),
      // The default process detector would export the command line, and with it the user's request.
      resourceDetectors: [resources.hostDetector, resources.serviceInstanceIdDetector, resources.envDetector],
      idGenerator: { generateTraceId: () => this.#next.traceId, generateSpanId: () => this.#next.spanId },
      // Parents are always given, and the default manager would put a hook on every promise of the process.
      contextManager: null as never,
      logRecordProcessors: [],
      ...(!traces && { spanProcessors: [] }),
      ...(!metrics && { metricReaders: [] }),
      ...(samplesAll && { sampler: new tracing.AlwaysOnSampler() }),
    });
    this.#sdk.start();
    this.#tracer = trace.getTracer("artel");
    this.#provider = (trace.getTracerProvider() as { getDelegate?(): object }).getDelegate?.() ?? {};
  }

  /** The SDK registers no tracer if it knows none of the exporters that were named. */
  get canExport(): boolean {
    return this.#provider.forceFlush !== undefined;
  }

  /** Asks the sampler with a span that is never ended. By trace id, it answers every process alike. */
  samples(nonce: string): boolean {
    this.#next = { traceId: traceIdOf(nonce), spanId: hex(nonce, 16) };
    const caller = callerOf(nonce);
    const parent = caller ? trace.setSpanContext(ROOT_CONTEXT, { ...caller, isRemote: true }) : ROOT_CONTEXT;
    return this.#tracer.startSpan("invoke_workflow", {}, parent).isRecording();
  }

  /** Resolves once the collector has them, and rejects once the exporter has given up. */
  async export(spans: readonly Span[]): Promise<void> {
    for (let sent = 0; sent < spans.length; sent += this.#spansPerFlush)
      await this.#flush(spans.slice(sent, sent + this.#spansPerFlush));
  }

  async #flush(spans: readonly Span[]): Promise<void> {
    for (const span of spans) {
      this.#next = contextOf(span);
      const above = span.parent ? contextOf(span.parent) : callerOf(span.nonce);
      const parent = above
        ? trace.setSpanContext(ROOT_CONTEXT, { ...above, traceFlags: TraceFlags.SAMPLED })
        : ROOT_CONTEXT;
      const live = startSpan(this.#tracer, span, parent);
      if (span.caller) live.addLink({ context: span.caller, attributes: { "artel.link": "caller" } });
      endSpan(live, span, contextOf);
    }
    // It rejects with a list, one error for each exporter.
    await this.#provider.forceFlush?.().catch((errors) => Promise.reject([errors].flat()[0]));
  }

  /** Sends the last metrics. */
  shutdown(): Promise<void> {
    return this.#sdk.shutdown().catch(() => {});
  }
}
