import { ArtelError } from "../../schemas/errors.ts";

export interface Signals {
  readonly traces: boolean;
  readonly metrics: boolean;
}

/** What the standard variables ask to be exported. Left to itself, the SDK would export to localhost unasked. */
export function wantedSignals(env: NodeJS.ProcessEnv): Signals {
  const read = (name: string): string => env[name]?.trim().toLowerCase() ?? "";
  const wants = (signal: string): boolean => {
    const exporter = read(`OTEL_${signal}_EXPORTER`);
    if (read("OTEL_SDK_DISABLED") === "true" || exporter === "none") return false;
    return !!(exporter || read(`OTEL_EXPORTER_OTLP_${signal}_ENDPOINT`) || read("OTEL_EXPORTER_OTLP_ENDPOINT"));
  };
  return { traces: wants("TRACES"), metrics: wants("METRICS") };
}

export const unknownExporter = (env: NodeJS.ProcessEnv): ArtelError =>
  new ArtelError(
    "invalid_request",
    `No trace is sent, since OTEL_TRACES_EXPORTER is ${JSON.stringify(env.OTEL_TRACES_EXPORTER)}.`,
    "Set it to otlp, zipkin or console. Jaeger takes otlp.",
  );

export const capturesContent = (env: NodeJS.ProcessEnv): boolean =>
  /^(true|span_only|span_and_event)$/i.test(env.OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT?.trim() ?? "");
