import { context, trace } from "@opentelemetry/api";
import { NodeSDK, tracing } from "@opentelemetry/sdk-node";
import { expect, onTestFinished, test } from "vitest";
import { scratchFolder } from "../../test/support/scratch.ts";
import { defineTeam, openArtel } from "../sdk/index.ts";
import { scriptedModel } from "../sdk/testing/index.ts";

test("the library puts a run under its host's active span, and carries on there after a wait for a person", async () => {
  const model = scriptedModel([{ tool: "ask_user", args: { question: "PRIVATE" } }, "Done."]);
  const team = defineTeam({ name: "team", model, lead: "clerk", roles: { clerk: { tools: ["ask_user"] } } });
  const artel = await openArtel({ data: scratchFolder(), teams: [team] });
  onTestFinished(() => artel.close());
  const run = (id: string) => artel.run({ team: "team", request: "PRIVATE", id, workspace: scratchFolder() });
  await run("untraced");

  const exporter = new tracing.InMemorySpanExporter();
  const processor = new tracing.SimpleSpanProcessor(exporter);
  const sdk = new NodeSDK({
    spanProcessors: [processor],
    metricReaders: [],
    logRecordProcessors: [],
    autoDetectResources: false,
  });
  sdk.start();
  onTestFinished(() => sdk.shutdown());
  const outer = trace.getTracer("host").startSpan("checkout");
  const { questions } = await context.with(trace.setSpan(context.active(), outer), () => run("r1"));
  outer.end();
  await artel.answer("r1", questions[0]?.id ?? "", "PRIVATE");
  expect((await artel.resume("r1")).output).toBe("Done.");
  await processor.forceFlush();

  const spans = exporter.getFinishedSpans();
  const parentOf = ({ parentSpanContext }: (typeof spans)[number]) =>
    spans.find((span) => span.spanContext().spanId === parentSpanContext?.spanId)?.name;
  expect(new Set(spans.map((span) => span.spanContext().traceId))).toEqual(new Set([outer.spanContext().traceId]));
  expect(spans.filter((span) => !parentOf(span)).map(({ name }) => name)).toEqual(["checkout"]);
  expect(spans.filter(({ name }) => name.startsWith("chat")).map(parentOf)).toEqual(
    Array(2).fill("invoke_agent clerk"),
  );
  expect(JSON.stringify(spans.map(({ attributes }) => attributes))).not.toContain("PRIVATE");
});
