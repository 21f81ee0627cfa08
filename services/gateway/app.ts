import { OpenAPIHono } from "@hono/zod-openapi";
import type { MiddlewareHandler } from "hono";
import { matchedRoutes } from "hono/route";
import { ArtelError } from "../../schemas/errors.ts";
import { maySomewhere } from "../../schemas/rights.ts";
import { guard } from "./access/guard.ts";
import { type Entrances, identifier, wantsToken } from "./access/identify.ts";
import { requireLocalCaller } from "./access/local.ts";
import { allowOrigins } from "./access/origins.ts";
import { admit, type Capacity } from "./admission.ts";
import type { Api } from "./api.ts";
import type { Backend } from "./backend.ts";
import { answerFailure, invalidInput, withoutInternals } from "./failures.ts";
import { addChangeRoutes } from "./routes/changes.ts";
import { addChatRoutes } from "./routes/chat.ts";
import { addCommandRoutes } from "./routes/commands.ts";
import { addConsoleRoutes, consoleFiles } from "./routes/console.ts";
import { addDiagnosisRoute } from "./routes/diagnosis.ts";
import { addEventRoutes } from "./routes/events.ts";
import { addFileRoutes } from "./routes/files.ts";
import { addImportRoutes } from "./routes/import.ts";
import { addOperationRoutes } from "./routes/operations.ts";
import { addPeopleRoutes } from "./routes/people.ts";
import { addPlaybookRoutes } from "./routes/playbooks.ts";
import { pointToSignIn } from "./routes/protected-resource.ts";
import { addProtocolRoutes } from "./routes/protocols.ts";
import { addRunRoutes } from "./routes/runs.ts";
import { addTeamRoutes } from "./routes/teams.ts";

export interface AppSettings extends Entrances {
  readonly capacity: Capacity;
  /** The folder of the console's built files. */
  readonly console: string;
}

/** Everything that reaches teams or runs. */
const ADMITTED = ["/v1/*", "/mcp", "/a2a/*"];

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
    const { method, path } = c.req;
    const { status } = c.res;
    const elapsedMs = performance.now() - startedMs;
    const route = matchedRoutes(c).findLast((route) => route.method !== "ALL")?.path ?? "unknown";
    metrics.requests.inc({ method, route, status });
    metrics.latency.observe({ method, route }, elapsedMs / 1000);
    const line = {
      method,
      path,
      status,
      by: c.get("permit")?.caller.sub || undefined,
      durationMs: Math.round(elapsedMs),
    };
    if (status >= 500) logger.error({ ...line, err: c.error }, "request failed");
    else logger[method === "GET" && status < 400 ? "debug" : "info"](line, "request");
  };
}

export function createApp(backend: Backend, settings: AppSettings): Api {
  const { capacity, people } = settings;
  const pages = consoleFiles(settings.console);
  const api: Api = new OpenAPIHono({
    defaultHook: (result) => {
      if (!result.success) throw invalidInput(result.error);
    },
  });
  api.onError((error, c) => {
    const caller = c.get("permit")?.caller;
    return answerFailure(caller && !maySomewhere(caller, "read") ? withoutInternals(error) : error, c);
  });
  api.notFound((c) =>
    answerFailure(new ArtelError("not_found", "There is no such route.", "/openapi.json lists them all."), c),
  );

  api.use(observe(backend), safeHeaders);
  if (!wantsToken(settings)) api.use(requireLocalCaller);
  if (people?.file.origins.length) api.use(allowOrigins(people.file.origins));
  if (people) api.use("/mcp", pointToSignIn);
  api.use(guard(backend.runs, identifier(settings), new Set(pages.keys())));
  const admission = admit(capacity);
  for (const path of ADMITTED) api.use(path, admission);

  addRunRoutes(api, backend);
  addImportRoutes(api, backend);
  addDiagnosisRoute(api, backend);
  addCommandRoutes(api, backend);
  addEventRoutes(api, backend);
  addChatRoutes(api, backend);
  addFileRoutes(api, backend);
  addChangeRoutes(api, backend);
  addTeamRoutes(api, backend);
  addPlaybookRoutes(api, backend);
  addProtocolRoutes(api, backend, wantsToken(settings));
  addPeopleRoutes(api, people);
  addOperationRoutes(api, backend);
  addConsoleRoutes(api, pages, people);
  return api;
}
