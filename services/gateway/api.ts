import type { OpenAPIHono, RouteConfig } from "@hono/zod-openapi";
import { z } from "zod";
import { ApiError } from "../../schemas/api.ts";
import { RunId } from "../../schemas/names.ts";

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

/** To spread into the `responses` of every `/v1` route. */
export const FAILURES = { default: json(ApiError.meta({ id: "Error" }), "The cause of the failure, and its remedy.") };

export const RunParams = z.object({ id: RunId });
