import { OpenAPIHono } from "@hono/zod-openapi";
import type { MiddlewareHandler } from "hono";
import { matchedRoutes } from "hono/route";
import { ArtelError } from "../../schemas/errors.ts";
import { requireLocalCaller, requireToken } from "./access.ts";
import { admit, type Capacity } from "./admission.ts";
import type { Api } from "./api.ts";
import type { Backend } from "./backend.ts";
import { answerFailure, invalidInput } from "./failures.ts";
import { addChangeRoutes } from "./routes/changes.ts";
import { addCommandRoutes } from "./routes/commands.ts";
import { addConsoleRoutes } from "./routes/console.ts";
import { addEventRoutes } from "./routes/events.ts";
import { addFileRoutes } from "./routes/files.ts";
import { addOperationRoutes } from "./routes/operations.ts";
import { addPlaybookRoutes } from "./routes/playbooks.ts";
import { addProtocolRoutes } from "./routes/protocols.ts";
import { addRunRoutes } from "./routes/runs.ts";
import { addTeamRoutes } from "./routes/teams.ts";

export interface AppSettings {
  readonly token: string | undefined;
  readonly capacity: Capacity;
  /** The folder of the console's built files. */
  readonly console: string;
}

/** Everything that reaches teams or runs. */
const GUARDED = ["/v1/*", "/mcp", "/a2a/*"];

const SAFE_DEFAULTS = {
  "Cache-Control": "no-store",
  "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'",
  "Cross-Origin-Resource-Policy": "same-origin",
  "Referrer-Policy": "same-origin",
  "X-Content-Type-Options": "nosniff",
};

const safeHeaders: MiddlewareHandler = async (c, next) => {
  for (const [name, value] of Object.entries(SAFE_DEFAULTS)) c.header(name, value);
  await next();
};

/** Neither bodies nor headers are logged: they hold users' text and the token. */
function observe({ logger, metrics }: Backend): MiddlewareHandler {
  return async (c, next) => {
    const startedMs = performance.now();
    await next();
    const [{ method, path }, { status }, elapsedMs] = [c.req, c.res, performance.now() - startedMs];
    const route = matchedRoutes(c).findLast((route) => route.method !== "ALL")?.path ?? "unknown";
    metrics.requests.inc({ method, route, status });
    metrics.latency.observe({ method, route }, elapsedMs / 1000);
    const line = { method, path, status, durationMs: Math.round(elapsedMs) };
    if (status >= 500) logger.error({ ...line, err: c.error }, "request failed");
    else logger[method === "GET" && status < 400 ? "debug" : "info"](line, "request");
  };
}

export function createApp(backend: Backend, { token, capacity, console }: AppSettings): Api {
  const api: Api = new OpenAPIHono({
    defaultHook: (result) => {
      if (!result.success) throw invalidInput(result.error);
    },
  });
  api.onError(answerFailure);
  api.notFound((c) =>
    answerFailure(new ArtelError("not_found", "There is no such route.", "/openapi.json lists them all."), c),
  );

  api.use(observe(backend), safeHeaders);
  if (token === undefined) api.use(requireLocalCaller);
  else for (const path of GUARDED) api.use(path, requireToken(token));
  const admission = admit(capacity);
  for (const path of GUARDED) api.use(path, admission);

  addRunRoutes(api, backend);
  addCommandRoutes(api, backend);
  addEventRoutes(api, backend);
  addFileRoutes(api, backend);
  addChangeRoutes(api, backend);
  addTeamRoutes(api, backend);
  addPlaybookRoutes(api, backend);
  addProtocolRoutes(api, backend, token !== undefined);
  addOperationRoutes(api, backend);
  addConsoleRoutes(api, console);
  return api;
}
