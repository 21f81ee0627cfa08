import type { Attributes, SpanContext } from "@opentelemetry/api";

export interface SpanEvent {
  readonly name: string;
  readonly atMs: number;
  readonly attributes: Attributes;
}

/** A span as the log describes it, before any tracer has seen it. */
export interface Span {
  /** The run's, which names the trace. A fork takes the open spans into a trace of its own. */
  nonce: string;
  /** Unique in the trace, and made from the seq of the event that opened it. */
  readonly key: string;
  readonly kind: "run" | "task" | "model" | "tool" | "question" | "wait" | "request";
  readonly name: string;
  parent: Span | undefined;
  startMs: number;
  endMs: number | undefined;
  readonly attributes: Attributes;
  readonly links: { readonly to: Span; readonly relation: string }[];
  readonly events: SpanEvent[];
  /** A span of another program, to link to. */
  readonly caller?: SpanContext | undefined;
  /** `message` may quote users, models or tools, so it is set only where content is captured. */
  error?: { readonly type: string; readonly message: string | undefined };
  /** It counts in metrics, and is left out of the trace, where other spans show the same time. */
  isHidden?: boolean;
}
