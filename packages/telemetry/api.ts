import { createRequire } from "node:module";
import type * as Api from "@opentelemetry/api";

/** Where every copy of `@opentelemetry/api` 1.x keeps the providers. Its functions do not tell a real one from none. */
const REGISTRY = Symbol.for("opentelemetry.js.api.1");

const registered = (): Partial<Record<"trace" | "metrics" | "context", unknown>> =>
  (globalThis as { [REGISTRY]?: object })[REGISTRY] ?? {};

let loaded: typeof Api | undefined;

/** Loaded on need: its forty modules would delay every start, and most programs trace nothing. */
export const api = (): typeof Api => (loaded ??= createRequire(import.meta.url)("@opentelemetry/api") as typeof Api);

export const isHostListening = (): boolean => !!(registered().trace ?? registered().metrics);

/** The span in which the host program is calling, if it traces. */
export function activeSpan(): Api.SpanContext | undefined {
  const span = registered().context ? api().trace.getActiveSpan()?.spanContext() : undefined;
  return span && api().isSpanContextValid(span) ? span : undefined;
}
