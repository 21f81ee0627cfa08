import { createRoute } from "@hono/zod-openapi";
import { mayEverywhere } from "../../../schemas/rights.ts";
import { type Api, route, text } from "../api.ts";
import type { Backend } from "../backend.ts";

const open = { method: "get" as const, security: [] };

const health = createRoute({
  ...open,
  path: "/healthz",
  operationId: "checkHealth",
  summary: "Whether the process is alive.",
  responses: { 200: text("It is.", "text/plain") },
});

const readiness = route("get", "/readyz", "checkReadiness", {
  security: [],
  summary: "Whether it can take commands. It answers 503 if it cannot.",
  responses: { 200: text("It can.", "text/plain") },
});

const scrape = createRoute({
  ...open,
  path: "/metrics",
  operationId: "readMetrics",
  summary: "Metrics for Prometheus. They name teams only to a token that may read all runs.",
  responses: { 200: text("The text exposition format.", "text/plain") },
});

export function addOperationRoutes(api: Api, { metrics, ready }: Backend): void {
  api.openapi(health, (c) => c.text("ok\n"));

  api.openapi(readiness, async (c) => {
    await ready(0);
    return c.text("ok\n");
  });

  api.openapi(scrape, async (c) => {
    const scraped = await metrics.text({ namesTeams: mayEverywhere(c.get("permit").caller, "read") });
    return c.body(scraped, 200, { "Content-Type": metrics.registry.contentType });
  });

  api.openAPIRegistry.registerComponent("securitySchemes", "token", { type: "http", scheme: "bearer" });
  let document: object | undefined;
  api.get("/openapi.json", (c) => {
    document ??= api.getOpenAPI31Document({
      openapi: "3.1.0",
      info: { title: "Artel", version: "1", description: "Start, follow and steer runs of teams of AI agents." },
      security: [{ token: [] }],
    });
    return c.json(document);
  });
}
