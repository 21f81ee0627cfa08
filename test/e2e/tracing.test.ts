import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { byTurn, call, freePort, hang, httpError, inOrder, say, scene, shellTool, until } from "../support/scene.ts";
import { type Exported, expectOneTree, startCollector } from "./collector.fixture.ts";
import { startGateway } from "./gateway.fixture.ts";
import { labelScene, returnScene } from "./returns.fixture.ts";

const TWO_STEPS = [
  { id: "first", role: "first", task: "Begin." },
  { id: "second", role: "second", task: "End.", needs: ["first"] },
];
const byId = (spans: Exported[]) => spans.toSorted((a, b) => a.spanId.localeCompare(b.spanId));

/** Every text that a user, a model or a tool writes in it holds the word PRIVATE, but for the model service's error. */
const reviewed = () =>
  scene(
    {
      plan: [
        { id: "write", role: "writer", task: "PRIVATE task" },
        { id: "review", role: "reviewer", task: "Review.", reviews: ["write"] },
      ],
      roles: { writer: { tools: ["check"], instructions: "PRIVATE instructions" }, reviewer: { tools: ["ask_agent"] } },
      tools: { check: shellTool("echo PRIVATE failure >&2; exit 1") },
    },
    {
      writer: inOrder(httpError(503), call("check"), call("PRIVATE name?"), say("PRIVATE draft")),
      reviewer: inOrder(
        call("ask_agent", { to: "write", question: "PRIVATE question", wait: true }),
        call("review", { verdict: "rework", feedback: "PRIVATE feedback" }),
        call("review", { verdict: "accept", feedback: "Good." }),
      ),
    },
  );

test("a run is one tree with links and metrics, without anyone's text; `trace` sends the same from the log", async () => {
  const [world, live, later] = await Promise.all([reviewed(), startCollector(), startCollector()]);
  await world.artel(world.runArgs("r1", "PRIVATE request"), 0, live.env);
  expectOneTree(live.spans);
  expect(live.bodies.join()).not.toMatch(/PRIVATE|Scripted 503/);

  const outcomes = (name: string) =>
    live.named(name).map(({ attributes }) => attributes["error.type"] ?? attributes["artel.outcome"]);
  expect(outcomes("chat writer")).toEqual(["503", ...Array(5).fill("replied")]);
  expect(outcomes("execute_tool check")).toEqual(["failed"]);
  expect(live.named("chat reviewer")[0]?.attributes).toMatchObject({
    "gen_ai.provider.name": "openai",
    "gen_ai.conversation.id": "r1",
    "gen_ai.usage.input_tokens": 100,
  });
  const links = live.spans.flatMap(({ name, links }) =>
    links.map(({ spanId, attributes }) => `${name}: ${attributes["artel.link"]}: ${live.nameOf(spanId)}`),
  );
  expect(links).toEqual(
    expect.arrayContaining([
      "ask writer: answer: invoke_agent writer",
      "invoke_agent writer: question: ask writer",
      "invoke_agent writer: rework: invoke_agent reviewer",
      "invoke_agent reviewer: invalidation: invoke_agent writer",
    ]),
  );
  const { usage } = await world.show();
  for (const [type, tokens] of Object.entries({ input: usage.inputTokens, output: usage.outputTokens })) {
    const counts = live.metrics.get(`gen_ai.client.inference.usage.${type}_tokens`).sum.dataPoints as {
      asDouble: number;
    }[];
    const calls = live.metrics.get(`gen_ai.client.inference.operation.${type}_tokens`).histogram.dataPoints as {
      sum: number;
    }[];
    expect(counts.reduce((total, { asDouble }) => total + asDouble, 0)).toBe(tokens);
    expect(calls.reduce((total, { sum }) => total + sum, 0)).toBe(tokens);
  }
  expect(live.metrics.get("artel.model.retries").sum.dataPoints).toMatchObject([{ asDouble: 1 }]);
  expect([...live.metrics.keys()]).toEqual(
    expect.arrayContaining([
      "gen_ai.client.inference.duration",
      "gen_ai.invoke_agent.duration",
      "gen_ai.execute_tool.duration",
      "artel.wait.duration",
    ]),
  );

  const { stdout } = await world.artel(["trace", "r1", "--json"], 0, later.env);
  expect(JSON.parse(stdout)).toEqual({ traceId: live.spans[0]?.traceId, spans: live.spans.length });
  expect(byId(later.spans)).toEqual(byId(live.spans));
  await world.artel(["trace", "r1"], 0, { ...later.env, OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT: "true" });
  for (const text of ["request", "instructions", "task", "draft", "failure", "question", "feedback"])
    expect(later.bodies.join()).toContain(`PRIVATE ${text}`);
});

test.each([
  ["before", "600000"],
  ["after", "1"],
])("kill -9 %s the first step's spans have gone out loses none and doubles none", async (when, delayMs) => {
  const world = await scene({ plan: TWO_STEPS }, { first: say("One."), second: inOrder(hang, say("Two.")) });
  const collector = await startCollector();
  const env = { ...collector.env, OTEL_BSP_SCHEDULE_DELAY: delayMs };
  const victim = world.start(world.runArgs(), env);
  await until(() => world.requests("second").length > 0);
  const bookmarks = join(world.data, "traces");
  const ended = (await world.events()).find(({ type }) => type === "task.completed");
  if (when === "after")
    await until(() =>
      readFileSync(join(bookmarks, ...readdirSync(bookmarks)), "utf8").includes(`"exported":${ended?.seq}`),
    );
  await victim.kill();
  expect(collector.spans).toHaveLength(when === "after" ? 2 : 0);

  await world.artel(["resume", "r1"], 0, env);
  expectOneTree(collector.spans);
  expect(collector.named("chat first")).toHaveLength(1);
  expect(collector.named("chat second").map(({ attributes }) => attributes["artel.outcome"])).toEqual([
    "interrupted",
    "replied",
  ]);
  expect(readdirSync(bookmarks)).toEqual([]);
});

test("a wait for a person, a spent budget and a rework stay in the trace; a fork gets one of its own", async () => {
  const parts = { roles: { agent: { tools: ["ask_user"] } } };
  const world = await scene(
    { ...parts, limits: { tokens: 50 } },
    { agent: byTurn(call("ask_user", { question: "Which?" }), say("Done.")) },
  );
  const [collector, ofFork] = await Promise.all([startCollector(), startCollector()]);
  const [question] = JSON.parse((await world.artel(world.runArgs(), 3, collector.env)).stdout).questions;
  await world.artel(["answer", "r1", question.id, "This."]);
  await world.artel(["resume", "r1"], 1, collector.env);
  world.writeTeam(parts);
  await world.artel(["resume", "r1", "-t", world.teamFile], 0, collector.env);
  await world.artel(["rework", "r1", "agent", "Again."]);
  await world.artel(["resume", "r1"], 0, collector.env);
  expectOneTree(collector.spans);
  const counts = ["invoke_workflow team", "wait person", "chat agent"].map((name) => collector.named(name).length);
  expect(counts).toEqual([3, 1, 3]);

  const replied = (await world.events()).find(({ type }) => type === "person.replied");
  await world.artel(["fork", "r1", "--at", String(replied?.seq), "--id", "r2", "-t", world.teamFile]);
  await world.artel(["resume", "r2"], 0, ofFork.env);
  expectOneTree(ofFork.spans);
  expect(ofFork.named("chat agent")).toHaveLength(1);
  expect(ofFork.spans[0]?.traceId).not.toBe(collector.spans[0]?.traceId);
  expect(ofFork.named("invoke_workflow team")[0]?.links).toMatchObject([{ traceId: collector.spans[0]?.traceId }]);
});

test("a fork at the end of a failed run links to its parent's trace", async () => {
  const world = await scene({}, { agent: inOrder(httpError(400), say("Done.")) });
  const [ofParent, ofFork] = await Promise.all([startCollector(), startCollector()]);
  await world.artel(world.runArgs(), 1, ofParent.env);
  await world.artel(["fork", "r1", "--at", String((await world.events()).length), "--id", "r2"]);
  await world.artel(["resume", "r2"], 0, ofFork.env);
  expectOneTree(ofFork.spans);
  expect(ofFork.named("invoke_workflow team")[0]?.links).toMatchObject([
    { spanId: ofParent.named("invoke_workflow team")[0]?.spanId, attributes: { "artel.link": "forked_from" } },
  ]);
});

test("small batches and a short queue lose no span", async () => {
  const [world, live, later] = await Promise.all([reviewed(), startCollector(), startCollector()]);
  const small = {
    OTEL_BSP_MAX_EXPORT_BATCH_SIZE: "3",
    OTEL_BSP_MAX_QUEUE_SIZE: "4",
    OTEL_BSP_SCHEDULE_DELAY: "600000",
  };
  await world.artel(world.runArgs(), 0, { ...live.env, ...small });
  const { stdout } = await world.artel(["trace", "r1", "--json"], 0, { ...later.env, ...small });
  expect(later.spans).toHaveLength(JSON.parse(stdout).spans);
  expect(byId(live.spans)).toEqual(byId(later.spans));
});

test("an exporter that the SDK does not know is named, and fails only `trace`", async () => {
  const world = await scene({}, { agent: say("Done.") });
  const env = { OTEL_TRACES_EXPORTER: "jaeger" };
  const told = 'OTEL_TRACES_EXPORTER is "jaeger"';
  expect((await world.artel(world.runArgs(), 0, env)).stderr).toContain(told);
  expect((await world.artel(["trace", "r1"], 2, env)).stderr).toContain(told);
});

test("the request that starts a run is in its trace, which is its caller's", async () => {
  const [world, collector] = await Promise.all([scene({}, { agent: say("Done.") }), startCollector()]);
  const gateway = await startGateway(world, { env: { ...collector.env, OTEL_SERVICE_NAME: "mine" } });
  const traceId = "ab".repeat(16);
  const spanId = "cd".repeat(8);
  await gateway.start("r1", {}, { traceparent: `00-${traceId}-${spanId}-01` });
  await gateway.reaches("completed");
  await gateway.process.kill("SIGTERM");
  expect(collector.named("invoke_workflow team")).toMatchObject([{ traceId, parentSpanId: spanId }]);
  expect(collector.named("POST /v1/runs")).toMatchObject([{ service: "mine", traceId, links: [{ traceId, spanId }] }]);
});

test("a collector that is dead or hangs fails no run, and holds up no exit", async () => {
  const world = await scene({}, { agent: say("Done.") });
  const { env } = await startCollector({ hangs: true });
  const dead = { OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${await freePort()}` };
  // Longer than the test may take, so a process that waited for the exporter would fail it.
  const patient = { OTEL_EXPORTER_OTLP_TIMEOUT: "600000", OTEL_BSP_EXPORT_TIMEOUT: "600000" };
  for (const [id, otel] of Object.entries({ hanging: env, dead })) {
    const { stdout, stderr } = await world.artel(world.runArgs(id), 0, { ...otel, ...patient });
    expect([JSON.parse(stdout).output, stderr]).toEqual(["Done.", expect.stringContaining("artel trace")]);
  }
  const failed = await world.artel(["trace", "dead"], 1, { ...dead, OTEL_EXPORTER_OTLP_TIMEOUT: "200" });
  expect(failed.stderr).toContain("did not take the trace");
  expect((await world.artel(["trace", "dead"], 2)).stderr).toContain("OTEL_EXPORTER_OTLP_ENDPOINT");
});

test("nothing is loaded unless a variable asks, and nothing is sent of a trace that is not sampled", async () => {
  const [world, collector] = await Promise.all([scene({}, { agent: say("Done.") }), startCollector()]);
  const spy = join(world.root, "spy.cjs");
  writeFileSync(
    spy,
    'process.on("exit", () => console.error(Object.keys(require.cache).some((path) => /@opentelemetry/.test(path)) ? "LOADED" : ""));',
  );
  const loads = async (id: string, env: object) =>
    (
      await world.artel(world.runArgs(id), 0, { ...env, NODE_OPTIONS: `--import ${pathToFileURL(spy)}` })
    ).stderr.includes("LOADED");
  expect(await loads("unasked", {})).toBe(false);
  expect(await loads("disabled", { ...collector.env, OTEL_SDK_DISABLED: "true" })).toBe(false);
  expect(await loads("unsampled", { ...collector.env, OTEL_TRACES_SAMPLER: "parentbased_always_off" })).toBe(true);
  expect([collector.spans, collector.metrics.has("gen_ai.client.inference.usage.input_tokens")]).toEqual([[], true]);
});

test("a child team and its wait have spans in the parent's trace, across processes and from the log", async () => {
  const [world, live, later] = await Promise.all([returnScene(), startCollector(), startCollector()]);
  await world.artel(world.runArgs(), 3, live.env);
  await world.artel(["send", "r1", "parcel", '"PRIVATE"'], 0, live.env);
  await world.artel(["resume", "r1"], 0, live.env);
  expectOneTree(live.spans);
  expect(live.bodies.join()).not.toContain("PRIVATE");
  const [child] = live.named("invoke_workflow fraud");
  const [wait] = live.named("wait data");
  const [mark] = live.named("execute_tool mark");
  expect(child?.attributes["artel.child_run"]).toBe("r1.child-1");
  expect(live.named("invoke_agent sleuth")[0]?.parentSpanId).toBe(child?.spanId);
  expect(live.nameOf(wait?.parentSpanId)).toBe("step parcel");
  expect(wait?.attributes).toMatchObject({ "artel.wait.name": "parcel", "artel.wait.until": expect.any(String) });
  expect(JSON.stringify(await world.events())).toContain(`"00-${child?.traceId}-${mark?.spanId}-01"`);
  await world.artel(["trace", "r1"], 0, later.env);
  expect(byId(later.spans)).toEqual(byId(live.spans));
});

test("a compensation has a span around its call, which links to the step that it takes back", async () => {
  const [world, live] = await Promise.all([labelScene({ tool: "fail" }), startCollector()]);
  await world.artel(world.runArgs(), 1, live.env);
  expectOneTree(live.spans);
  const [span] = live.named("compensate label");
  expect(span?.attributes["artel.outcome"]).toBe("completed");
  expect(span?.links.map(({ spanId }) => live.nameOf(spanId))).toEqual(["step label"]);
  expect(live.named("execute_tool cancel_label")[0]?.parentSpanId).toBe(span?.spanId);
});
