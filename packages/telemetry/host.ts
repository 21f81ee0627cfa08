import type { Context, Span as LiveSpan, SpanContext } from "@opentelemetry/api";
import type { Event } from "../../schemas/types.ts";
import type { Observer } from "../runtime/index.ts";
import { api, isHostListening } from "./api.ts";
import { endSpan, startSpan } from "./emit.ts";
import { asTraceparent, callerOf, spanKeyOf } from "./ids.ts";
import type { Telemetry } from "./index.ts";
import { Meters } from "./meters.ts";
import { nonceOf, RunSpans } from "./run-spans.ts";
import type { Span } from "./span.ts";

const REMEMBERED_RUNS = 1000;

/**
 * One stay of a run in this process, in the host's tracer. That tracer makes up its own ids, so no other process could
 * end these spans: what is open when the run leaves is ended here, and begun again when it returns.
 */
class Stay {
  readonly spans: RunSpans;
  readonly #live: WeakMap<Span, LiveSpan> = new WeakMap();
  readonly #tracer = api().trace.getTracer("artel");
  readonly #meters = new Meters();
  readonly #outer: Context;
  readonly #past: WeakSet<Span> = new WeakSet();
  #sinceMs: number | undefined;
  /** The first of its spans that has no parent among them. */
  top: SpanContext | undefined;

  constructor(spans: RunSpans, history: readonly Event[], outer: Context) {
    this.spans = spans;
    this.#outer = outer;
    for (const event of history) for (const span of spans.apply(event)) this.#past.add(span);
  }

  commit(events: readonly Event[]): void {
    for (const event of events) {
      this.#sinceMs ??= Date.parse(event.at);
      for (const span of this.spans.apply(event)) {
        this.#meters.record(span);
        this.#end(span);
      }
    }
  }

  startCall(key: string): LiveSpan | undefined {
    const span = this.spans.openSpan(key);
    return span && this.#start(span);
  }

  leave(): void {
    if (this.#sinceMs !== undefined) for (const span of this.spans.cutShort()) this.#end(span);
  }

  #end(span: Span): void {
    if (span.isHidden) return;
    const live = this.#start(span)?.setAttributes(span.attributes);
    if (live) endSpan(live, span, (linked) => this.#start(linked)?.spanContext());
  }

  /** Spans are started as late as can be, with the times that the log gives them. */
  #start(span: Span): LiveSpan | undefined {
    if (this.#past.has(span) || span.nonce !== this.spans.nonce) return undefined;
    const known = this.#live.get(span);
    if (known) return known;
    const parent = span.parent && this.#start(span.parent);
    const startMs = span.kind === "wait" ? span.startMs : Math.max(span.startMs, this.#sinceMs ?? 0);
    const live = startSpan(
      this.#tracer,
      { ...span, startMs },
      parent ? api().trace.setSpan(this.#outer, parent) : this.#outer,
    );
    this.#live.set(span, live);
    if (!parent) this.top ??= live.spanContext();
    return live;
  }
}

/** Sends spans and metrics to the providers that the host program has registered. */
export function hostTelemetry(capturesContent: boolean): Telemetry {
  const stays = new Map<string, Stay>();
  /** So that a run which has waited for a person goes on in the trace that it began in. */
  const firstSpans = new Map<string, SpanContext>();

  const arrive = (first: Event | undefined, history: readonly Event[]): void => {
    if (!first || !isHostListening()) return;
    const { context, trace } = api();
    const spans = new RunSpans(first, capturesContent);
    const nonce = nonceOf(spans, history);
    const earlier = firstSpans.get(nonce) ?? callerOf(nonce);
    const outer = earlier ? trace.setSpanContext(context.active(), earlier) : context.active();
    stays.set(first.run, new Stay(spans, history, outer));
  };

  const observer: Observer = {
    isTracing: isHostListening,
    opened: (history) => arrive(history[0], history),
    committed(events, { id }) {
      if (events[0]?.seq === 1) arrive(events[0], []);
      stays.get(id)?.commit(events);
    },
    closed(run) {
      const stay = stays.get(run);
      stays.delete(run);
      stay?.leave();
      if (stay?.top && !firstSpans.has(stay.spans.nonce)) firstSpans.set(stay.spans.nonce, stay.top);
      const [oldest] = firstSpans.keys();
      if (oldest !== undefined && firstSpans.size > REMEMBERED_RUNS) firstSpans.delete(oldest);
    },
  };
  return {
    observer,
    within({ run, call }, work) {
      const live = stays.get(run)?.startCall(spanKeyOf(call));
      if (!live || !api().isSpanContextValid(live.spanContext())) return undefined;
      const { context, trace } = api();
      return context.with(trace.setSpan(context.active(), live), () => work(asTraceparent(live.spanContext())));
    },
    shutdown: async () => {},
  };
}
