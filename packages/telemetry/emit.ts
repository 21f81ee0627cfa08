import type { Context, Link, Span as LiveSpan, SpanContext, Tracer } from "@opentelemetry/api";
import { api } from "./api.ts";
import type { Span } from "./span.ts";

const KINDS: Partial<Record<Span["kind"], "CLIENT" | "SERVER">> = { model: "CLIENT", request: "SERVER" };

export const startSpan = (tracer: Tracer, { name, kind, startMs, attributes }: Span, parent: Context): LiveSpan =>
  tracer.startSpan(
    name,
    { kind: api().SpanKind[KINDS[kind] ?? "INTERNAL"], startTime: new Date(startMs), attributes },
    parent,
  );

/** `contextOf` gives nothing for a span that the tracer cannot name, and the link is then left out. */
export function endSpan(live: LiveSpan, span: Span, contextOf: (span: Span) => SpanContext | undefined): void {
  const links = span.links.flatMap(({ to, relation }): Link[] => {
    const context = contextOf(to);
    return context ? [{ context, attributes: { "artel.link": relation } }] : [];
  });
  live.addLinks(links);
  for (const { name, attributes, atMs } of span.events) live.addEvent(name, attributes, new Date(atMs));
  if (span.error) {
    live.setAttribute("error.type", span.error.type);
    live.setStatus({ code: api().SpanStatusCode.ERROR, message: span.error.message });
  }
  live.end(new Date(span.endMs ?? span.startMs));
}
