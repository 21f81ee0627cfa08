import { beforeAll, expect, onTestFinished, test } from "vitest";
import { buildJaeger, spawnJaeger } from "../../infra/jaeger/jaeger.mjs";
import { expectOneTree } from "../e2e/collector.fixture.ts";
import { startGateway } from "../e2e/gateway.fixture.ts";
import { anyBroker, newPrefix } from "../kafka/broker.mjs";
import { byTurn, call, freePort, hang, inOrder, say, scene, until } from "../support/scene.ts";

interface Trace {
  spans: { traceID: string; spanID: string; operationName: string; processID: string; references: Reference[] }[];
  processes: Record<string, { serviceName: string }>;
}
type Reference = { refType: string; spanID: string };

beforeAll(buildJaeger);

test("a run that crossed a Kafka worker's death is one connected trace in Jaeger", async () => {
  const otlpPort = await freePort();
  const queryPort = await freePort();
  const jaeger = spawnJaeger({ otlpPort, queryPort });
  onTestFinished(() => void jaeger.kill("SIGKILL"));
  const broker = await anyBroker();
  onTestFinished(broker.close);
  const found = async (): Promise<Trace[] | undefined> => {
    const response = await fetch(`http://127.0.0.1:${queryPort}/api/traces?service=artel-worker`).catch(
      () => undefined,
    );
    return response?.ok ? ((await response.json()) as { data: Trace[] }).data : undefined;
  };
  const names = async () => (await found())?.flatMap(({ spans }) => spans.map((span) => span.operationName)) ?? [];
  await until(found);

  const delegate = (role: string) => call("delegate", { role, task: "Work." });
  const world = await scene(
    { roles: { lead: { delegates: ["early", "late"] }, early: { tools: ["list_files"] } } },
    {
      lead: byTurn(delegate("early"), delegate("late"), say("Done.")),
      early: byTurn(call("list_files"), say("Looked.")),
      late: inOrder(hang, say("Finished.")),
    },
  );
  const kafka = ["--kafka", broker.brokers, "--prefix", newPrefix()];
  const env = { OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${otlpPort}` };
  // As on machines of their own: the workers share no data folder.
  const startWorker = (name: string) => world.start(["worker", ...kafka, "--data", `${world.data}-${name}`], env);
  const victim = startWorker("victim");
  const gateway = await startGateway(world, { command: ["gateway", ...kafka], env });
  await gateway.start();
  await until(
    async () =>
      world.requests("late").length > 0 && (await names()).filter((name) => name === "chat lead").length === 2,
  );
  await victim.kill();
  startWorker("heir");
  await gateway.reaches("completed");
  await until(async () => (await names()).includes("invoke_workflow team"));

  const traces = (await found()) ?? [];
  const spans = traces.flatMap((trace) => trace.spans);
  expectOneTree(
    spans.map(({ operationName: name, traceID: traceId, spanID: spanId, references }) => {
      const parentSpanId = references.find(({ refType }) => refType === "CHILD_OF")?.spanID;
      return { name, traceId, spanId, parentSpanId };
    }),
  );
  const services = Object.values(traces[0]?.processes ?? {}).map(({ serviceName }) => serviceName);
  expect(services.sort()).toEqual(["artel-gateway", "artel-worker", "artel-worker"]);
  const processOf = (name: string) => spans.find((span) => span.operationName === name)?.processID;
  expect(processOf("invoke_agent early")).not.toBe(processOf("invoke_agent lead"));
  expect((await names()).filter((name) => name.startsWith("chat"))).toHaveLength(7);
});
