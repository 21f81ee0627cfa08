import { z } from "zod";
import type { RunService } from "../../../packages/hosting/run-service.ts";
import { LogQuery, SeqText, StreamQuery } from "../../../schemas/api.ts";
import { hasCode } from "../../../schemas/errors.ts";
import { hasEnded } from "../../../schemas/summary.ts";
import type { Permit } from "../access/permit.ts";
import { type Api, RunParams, route, text } from "../api.ts";
import type { Backend } from "../backend.ts";
import { describeFailure } from "../failures.ts";
import type { Outlet } from "../streams.ts";

const stream = route("get", "/v1/runs/{id}/events", "followRun", {
  summary: "Follow a run's events until it has ended.",
  description:
    "An event has no name, and its `id` is its `seq`. A signal is named by its `type`, and a message named `failure` " +
    "holds the error that ends the stream. `Last-Event-ID` wins over `after`. A comment every 15 seconds keeps " +
    "proxies from closing the stream.",
  request: { params: RunParams, query: StreamQuery, headers: z.object({ "last-event-id": SeqText.optional() }) },
  responses: {
    200: text("Server-sent events whose `id` is `seq`; signals are named, and have no `id`.", "text/event-stream"),
    204: { description: "The run has ended, and no event is left." },
  },
});

const log = route("get", "/v1/runs/{id}/log", "readLog", {
  summary: "Read a run's events so far.",
  request: { params: RunParams, query: LogQuery },
  responses: { 200: text("One event a line.", "application/x-ndjson") },
});

/** JSON holds no raw line break, so a value can never end its own frame. */
const frame = (field: string, value: unknown): string => `${field}\ndata: ${JSON.stringify(value)}\n\n`;

async function hasEventsAfter(runs: RunService, id: string, after: number): Promise<boolean> {
  for await (const _ of runs.events(id, { after })) return true;
  return false;
}

async function* follow(
  { runs, metrics, logger }: Backend,
  permit: Permit,
  { id, after, signals }: { id: string; after: number; signals: z.infer<typeof StreamQuery>["signals"] },
  { signal, offer, keepAlive }: Outlet,
): AsyncGenerator<string, void> {
  keepAlive();
  const stopListening = runs.onSignal(id, (news) => {
    if (signals !== "all" && signals !== news.type) return;
    if (!offer(frame(`event: ${news.type}`, news))) metrics.droppedSignals.inc();
  });
  try {
    // Some proxies and clients hold the headers back until a byte follows.
    yield ":\n\n";
    for await (const event of permit.events(id, { after, follow: true, signal })) {
      yield frame(`id: ${event.seq}`, event);
      if (signal.aborted) return;
    }
  } catch (error) {
    if (signal.aborted) return;
    if (!hasCode(error, "not_found")) logger.error({ err: error, run: id }, "an event stream failed");
    yield frame("event: failure", describeFailure(error).body);
  } finally {
    stopListening();
  }
}

export function addEventRoutes(api: Api, backend: Backend): void {
  const { runs, streams } = backend;

  api.openapi(stream, async (c) => {
    const { id } = c.req.valid("param");
    const { signals, ...query } = c.req.valid("query");
    const after = Number(c.req.valid("header")["last-event-id"] ?? query.after ?? 0);
    // 204 is what tells an EventSource to stop reconnecting.
    const isOver = hasEnded((await runs.summary(id)).status) && !(await hasEventsAfter(runs, id, after));
    if (isOver) return c.body(null, 204);
    const headers = { "Content-Type": "text/event-stream", "X-Accel-Buffering": "no" };
    return streams.answer(c, headers, (outlet) => follow(backend, c.get("permit"), { id, after, signals }, outlet));
  });

  api.openapi(log, async (c) => {
    const { id } = c.req.valid("param");
    const after = Number(c.req.valid("query").after ?? 0);
    // An unknown run must fail while there is still a status to say so with.
    await hasEventsAfter(runs, id, after);
    return streams.answer(c, { "Content-Type": "application/x-ndjson" }, async function* () {
      for await (const event of c.get("permit").events(id, { after })) yield `${JSON.stringify(event)}\n`;
    });
  });
}
