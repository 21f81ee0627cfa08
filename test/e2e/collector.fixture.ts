import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, onTestFinished } from "vitest";

type Pairs = { key: string; value: Record<string, unknown> }[];
const flat = (pairs: Pairs = []) => Object.fromEntries(pairs.map(({ key, value }) => [key, Object.values(value)[0]]));

export interface Exported {
  name: string;
  traceId: string;
  spanId: string;
  parentSpanId?: string;
  startTimeUnixNano: string;
  endTimeUnixNano: string;
  attributes: Record<string, unknown>;
  links: { traceId: string; spanId: string; attributes: Record<string, unknown> }[];
  service: unknown;
}

/** Takes OTLP as JSON, on loopback. With `hangs`, it never answers. */
export async function startCollector({ hangs = false } = {}) {
  const spans: Exported[] = [];
  // biome-ignore lint/suspicious/noExplicitAny: tests look into the wire format freely.
  const metrics = new Map<string, any>();
  const bodies: string[] = [];
  const server = createServer(async (request, response) => {
    if (hangs) return;
    bodies.push(Buffer.concat(await request.toArray()).toString());
    const { resourceSpans = [], resourceMetrics = [] } = JSON.parse(bodies.at(-1) as string);
    for (const { resource, scopeSpans } of resourceSpans) {
      for (const span of scopeSpans[0].spans) {
        const links = span.links.map((link: { attributes: Pairs }) => ({ ...link, attributes: flat(link.attributes) }));
        spans.push({
          ...span,
          links,
          attributes: flat(span.attributes),
          service: flat(resource.attributes)["service.name"],
        });
      }
    }
    for (const { scopeMetrics } of resourceMetrics)
      for (const metric of scopeMetrics[0].metrics) metrics.set(metric.name, metric);
    response.end("{}");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const endpoint = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    ...{ spans, metrics, bodies },
    env: { OTEL_EXPORTER_OTLP_ENDPOINT: endpoint, OTEL_EXPORTER_OTLP_PROTOCOL: "http/json" },
    named: (name: string) => spans.filter((span) => span.name === name),
    nameOf: (id: string | undefined) => spans.find(({ spanId }) => spanId === id)?.name,
  };
}

/** One trace, one root, no span twice, and no span without its parent. */
export function expectOneTree(spans: readonly Pick<Exported, "name" | "traceId" | "spanId" | "parentSpanId">[]) {
  const ids = new Set(spans.map(({ spanId }) => spanId));
  expect(new Set(spans.map(({ traceId }) => traceId)).size).toBe(1);
  expect(ids.size).toBe(spans.length);
  const tops = spans.filter(({ parentSpanId }) => !ids.has(parentSpanId ?? ""));
  expect(tops.map(({ name, parentSpanId }) => [name, parentSpanId])).toEqual([["invoke_workflow team", undefined]]);
}
