import { createRoute, type OpenAPIHono, type RouteConfig } from "@hono/zod-openapi";
import { z } from "zod";
import { ApiError } from "../../schemas/api.ts";
import { AnyRunId } from "../../schemas/names.ts";

/** The app that each file in `routes/` adds to. Its handlers throw `ArtelError`, and never build an error answer. */
export type Api = OpenAPIHono;

type JsonContent<Schema> = { "application/json": { schema: Schema } };

export const json = <Schema extends z.ZodType>(
  schema: Schema,
  description: string,
): { description: string; content: JsonContent<Schema> } => ({
  description,
  content: { "application/json": { schema } },
});

export const body = <Schema extends z.ZodType>(schema: Schema): { required: true; content: JsonContent<Schema> } => ({
  required: true,
  content: { "application/json": { schema } },
});

/** An answer that is not JSON. */
export const text = (description: string, ...mediaTypes: string[]): RouteConfig["responses"][string] => ({
  description,
  content: Object.fromEntries(mediaTypes.map((type) => [type, { schema: { type: "string" } }])),
});

const FAILURES = { default: json(ApiError.meta({ id: "Error" }), "The cause of the failure, and its remedy.") };

type Described = Pick<RouteConfig, "summary" | "request" | "responses" | "security">;

/** Describes a route that can fail, as all under `/v1` can. */
export const route = <Path extends string, Config extends Described>(
  method: RouteConfig["method"],
  path: Path,
  operationId: string,
  config: Config,
): Config & { method: RouteConfig["method"]; path: Path } =>
  createRoute({ method, path, operationId, ...config, responses: { ...config.responses, ...FAILURES } });

export const RunParams = z.object({ id: AnyRunId });
