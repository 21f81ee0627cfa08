import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { Hono } from "hono";
import { onTestFinished } from "vitest";
import { jsonLines } from "./scene.ts";

interface Call {
  readonly id: string;
  readonly item: string;
}

const USAGE = { input_tokens: 100, output_tokens: 10 };
const callOf = (id: string, body: object): Call => ({
  id,
  item: /<item>\\n(\w+)/.exec(JSON.stringify(body))?.[1] ?? "",
});
const lines = (values: object[]) => values.map((value) => `${JSON.stringify(value)}\n`).join("");

/** Both vendors' batches, as their SDKs' types describe them. Each call is answered with its item. Call it in a test. */
export async function startBatchService() {
  const batches: { id: string; calls: Call[]; label?: object }[] = [];
  const files = new Map<string, Call[]>();
  const service = {
    ...{ batches, deleted: [] as string[], url: "" },
    /** What a test may change. `expires` has the items whose first try does. */
    ...{ hasEnded: false, answers: true, lists: true, expires: new Set<string>() },
    items: () => batches.flatMap(({ calls }) => calls.map(({ item }) => item)).sort(),
  };
  const isExpired = (call: Call) =>
    service.expires.has(call.item) &&
    batches.flatMap(({ calls }) => calls).find(({ item }) => item === call.item) === call;
  const named = (id: string) => batches.find((batch) => batch.id === id) as (typeof batches)[number];
  const add = async (calls: Call[], label?: object) => {
    const id = `b${batches.push({ id: `b${batches.length + 1}`, calls, label })}`;
    if (!service.answers) await new Promise(() => {});
    return named(id);
  };
  const ofClaude = ({ id, calls }) => ({
    ...{ id, created_at: new Date().toISOString(), request_counts: { processing: calls.length } },
    processing_status: service.hasEnded ? "ended" : "in_progress",
  });
  const ofGpt = ({ id, label }: { id: string; label?: object }) => ({
    ...{ id, created_at: Math.round(Date.now() / 1000), metadata: label, input_file_id: `in-${id}` },
    ...(service.hasEnded ? { status: "completed", output_file_id: id } : { status: "in_progress" }),
  });
  const claudeLine = (call: Call) => {
    const message = {
      type: "message",
      content: [{ type: "text", text: call.item }],
      stop_reason: "end_turn",
      usage: USAGE,
    };
    return { custom_id: call.id, result: isExpired(call) ? { type: "expired" } : { type: "succeeded", message } };
  };
  const gptLine = (call: Call) => {
    const output = [{ type: "message", content: [{ type: "output_text", text: call.item }] }];
    const response = { status_code: 200, body: { object: "response", status: "completed", output, usage: USAGE } };
    return {
      custom_id: call.id,
      ...(isExpired(call) ? { response: null, error: { code: "batch_expired" } } : { response }),
    };
  };
  const list = (shown) => (c) => (service.lists ? c.json({ data: batches.toReversed().map(shown) }) : c.json({}, 403));
  const app = new Hono()
    .basePath("/v1")
    .post("/messages/batches", async (c) => {
      const { requests } = await c.req.json();
      if (requests.some(({ params }) => params.stream)) return c.json({}, 400);
      return c.json(ofClaude(await add(requests.map(({ custom_id, params }) => callOf(custom_id, params)))));
    })
    .get("/messages/batches", list(ofClaude))
    .get("/messages/batches/:id", (c) => c.json(ofClaude(named(c.req.param("id")))))
    .get("/messages/batches/:id/results", (c) =>
      c.text(lines(named(c.req.param("id")).calls.toReversed().map(claudeLine))),
    )
    .post("/files", async (c) => {
      const { file, purpose } = await c.req.parseBody();
      const sent = jsonLines(await (file as File).text());
      if (purpose !== "batch" || sent.some(({ url, body }) => url !== "/v1/responses" || body.stream))
        return c.json({}, 400);
      files.set(
        `f${files.size + 1}`,
        sent.map(({ custom_id, body }) => callOf(custom_id, body)),
      );
      return c.json({ id: `f${files.size}` });
    })
    .post("/batches", async (c) => {
      const { input_file_id: file, metadata } = await c.req.json();
      return c.json(ofGpt(await add(files.get(file) ?? [], metadata)));
    })
    .get("/batches", list(ofGpt))
    .get("/batches/:id", (c) => c.json(ofGpt(named(c.req.param("id")))))
    .get("/files/:id/content", (c) => c.text(lines(named(c.req.param("id")).calls.map(gptLine))))
    .delete("*", (c) => c.json({ count: service.deleted.push(c.req.path.split("/").at(-1) ?? "") }));
  const server = createServer(getRequestListener(app.fetch, { overrideGlobalObjects: false }));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  service.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
  return service;
}

export const batchTeam = (api: string, baseUrl: string) => ({
  providers: { vendor: { api, baseUrl } },
  roles: { agent: { model: "vendor/m", tier: "batch" } },
  plan: [{ id: "audit", role: "agent", each: ["a", "b", "c"] }],
});
