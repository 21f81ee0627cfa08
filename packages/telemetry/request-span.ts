import { propagation, ROOT_CONTEXT, trace } from "@opentelemetry/api";
import type { Event } from "../../schemas/types.ts";
import { RunSpans } from "./run-spans.ts";
import type { Span } from "./span.ts";

/** The HTTP request that started a run. */
export interface StartingRequest {
  readonly route: string;
  readonly startMs: number;
  readonly endMs: number;
  /** Only the propagator reads them, for the caller's own span. */
  readonly headers: Readonly<Record<string, string>>;
}

/** It lies under the run's span, though it began before: the trace has no id until a worker has recorded the start. */
export function requestSpan(started: Event, { route, startMs, endMs, headers }: StartingRequest): Span {
  const spans = new RunSpans(started, false);
  spans.apply(started);
  return {
    nonce: spans.nonce,
    key: "request",
    kind: "request",
    name: `POST ${route}`,
    parent: spans.root,
    startMs,
    endMs,
    attributes: {
      "gen_ai.conversation.id": started.run,
      "artel.tenant": spans.root?.attributes["artel.tenant"],
      "http.request.method": "POST",
      "http.route": route,
      "http.response.status_code": 202,
    },
    links: [],
    events: [],
    caller: trace.getSpanContext(propagation.extract(ROOT_CONTEXT, headers)),
  };
}
