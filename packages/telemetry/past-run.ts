import { ArtelError, messageOf } from "../../schemas/errors.ts";
import type { Event } from "../../schemas/types.ts";
import { traceIdOf } from "./ids.ts";
import { nonceOf, RunSpans } from "./run-spans.ts";
import { capturesContent, unknownExporter, wantedSignals } from "./settings.ts";
import type { Span } from "./span.ts";

export interface ExportedTrace {
  readonly traceId: string;
  readonly spans: number;
}

/** Exports a run from its log, with the ids and times that it has in a live trace. Call it once in a process. */
export async function exportPastRun(history: readonly Event[], env: NodeJS.ProcessEnv): Promise<ExportedTrace> {
  if (!wantedSignals(env).traces) {
    const remedy = "Set OTEL_EXPORTER_OTLP_ENDPOINT, such as http://127.0.0.1:4318.";
    throw new ArtelError("invalid_request", "No OTEL_ variable says where to send traces.", remedy);
  }
  const run = new RunSpans(history[0], capturesContent(env));
  const nonce = nonceOf(run, history);
  const { Sdk, SPANS_PER_EXPORT } = await import("./sdk.ts");
  const sdk = new Sdk({ service: "artel", traces: true, metrics: false, samplesAll: true });
  if (!sdk.canExport) throw unknownExporter(env);

  const waiting: Span[] = [];
  let spans = 0;
  const send = async (ended: readonly Span[], fewest: number): Promise<void> => {
    // What ended before a fork belongs to the trace of its parent.
    for (const span of ended) if (span.nonce === nonce && !span.isHidden) waiting.push(span);
    while (waiting.length >= fewest) {
      const batch = waiting.splice(0, SPANS_PER_EXPORT);
      await sdk.export(batch).catch((error) => Promise.reject(missed(error)));
      spans += batch.length;
    }
  };
  for (const event of history) await send(run.apply(event), SPANS_PER_EXPORT);
  await send(run.cutShort(), 1);
  await sdk.shutdown();
  return { traceId: traceIdOf(nonce), spans };
}

const missed = (cause: unknown): ArtelError =>
  new ArtelError(
    "unavailable",
    `The collector did not take the trace (${messageOf(cause)}).`,
    "Check OTEL_EXPORTER_OTLP_ENDPOINT and OTEL_EXPORTER_OTLP_PROTOCOL, and that it is running.",
    { cause },
  );
