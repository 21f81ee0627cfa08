import { EventEmitter, once } from "node:events";
import { AgentCard, Task, TaskArtifactUpdateEvent, TaskStatusUpdateEvent } from "@a2a-js/sdk";
import {
  DefaultRequestHandler,
  InMemoryTaskStore,
  JsonRpcTransportHandler,
  ServerCallContext,
} from "@a2a-js/sdk/server";
import { serve } from "@hono/node-server";
import { expect, onTestFinished, test } from "vitest";
import { call, freePort, inOrder, say, scene, until } from "../support/scene.ts";
import { startGateway, TOKEN } from "./gateway.fixture.ts";

type Answer = { state: string; text: string };

/** The SDK's own server. `meddle` may answer a request in its place, or hold the answer back. */
async function lawyer(
  answer: (text: string) => Answer | Promise<Answer>,
  { meddle = async (_) => undefined, team = {}, models = {}, role = {} } = {},
) {
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const heard = [] as { text: string; contextId: string }[];
  const cancelled = [] as string[];
  const supportedInterfaces = [{ url, protocolBinding: "JSONRPC", protocolVersion: "1.0" }];
  const card = { name: "legal", supportedInterfaces, capabilities: { streaming: true } };
  const status = (bus, ids, state: string, text = "") => {
    const message = { messageId: crypto.randomUUID(), role: "ROLE_AGENT", parts: [{ text }] };
    bus.publish({
      kind: "statusUpdate",
      data: TaskStatusUpdateEvent.fromJSON({ ...ids, status: { state: `TASK_STATE_${state}`, message } }),
    });
  };
  const handler = new DefaultRequestHandler(AgentCard.fromJSON(card), new InMemoryTaskStore(), {
    async execute({ taskId, contextId, userMessage, task }, bus) {
      const text = String(userMessage.parts[0].content.value);
      heard.push({ text, contextId });
      const fresh = {
        ...Task.fromJSON({ id: taskId, contextId, status: { state: "TASK_STATE_WORKING" } }),
        history: [userMessage],
      };
      bus.publish({ kind: "task", data: task ? { ...task, status: fresh.status } : fresh });
      const given = await answer(text);
      const artifact = { artifactId: "a", parts: [{ text: given.text }] };
      if (given.state === "COMPLETED")
        bus.publish({
          kind: "artifactUpdate",
          data: TaskArtifactUpdateEvent.fromJSON({ taskId, contextId, artifact }),
        });
      status(bus, { taskId, contextId }, given.state, given.text);
      bus.finished();
    },
    async cancelTask(taskId, bus) {
      cancelled.push(taskId);
      status(bus, { taskId, contextId: heard[0].contextId }, "CANCELED");
    },
  });
  const fetch = async (request: Request) => {
    if (request.headers.get("authorization") !== "Bearer legal-token") return new Response(null, { status: 401 });
    if (request.method === "GET") return Response.json(card);
    const body = await request.json();
    const answered = await new JsonRpcTransportHandler(handler).handle(
      body,
      new ServerCallContext({ requestedVersion: "1.0" }),
    );
    if (!(Symbol.asyncIterator in answered)) return (await meddle(body)) ?? Response.json(answered);
    const lines = new TransformStream();
    const writer = lines.writable.getWriter();
    void (async () => {
      for await (const each of answered) writer.write(Buffer.from(`data: ${JSON.stringify(each)}\n\n`)).catch(() => {});
    })()
      .catch(() => {})
      .finally(() => writer.close().catch(() => {}));
    return (await meddle(body)) ?? new Response(lines.readable, { headers: { "content-type": "text/event-stream" } });
  };
  const server = serve({ fetch, port, hostname: "127.0.0.1" });
  await once(server, "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const roles = { legal: { model: undefined, agent: { a2a: url, tokenEnv: "LEGAL_TOKEN" }, ...role } };
  const world = await scene({ plan: [{ id: "ask", role: "legal" }], ...team, roles }, { ...models, legal: say("") });
  Object.assign(world.env, { LEGAL_TOKEN: "legal-token" });
  return { ...world, heard, cancelled };
}

const done = (text: string) => ({ state: "COMPLETED", text });

test("its artifact is the result, and rework goes to the same context", async () => {
  const plan = [
    { id: "ask", role: "legal" },
    { id: "check", role: "critic", reviews: ["ask"] },
  ];
  const critic = inOrder(...["rework", "accept"].map((verdict) => call("review", { verdict, feedback: "Cite it." })));
  const world = await lawyer((text) => done(text.includes("Cite it.") ? "Cited." : "Fine."), {
    team: { plan, result: "ask" },
    models: { critic },
  });
  expect((await world.run()).output).toBe("Cited.");
  expect(world.heard).toMatchObject([
    { text: expect.stringContaining("Do the job.") },
    { contextId: world.heard[0].contextId },
  ]);
});

test("input-required is a question for a person, and the answer goes to the same task", async () => {
  const world = await lawyer((text) =>
    text === "France." ? done("Fine there.") : { state: "INPUT_REQUIRED", text: "Where?" },
  );
  const { questions } = await world.run(3);
  expect(questions[0].text).toBe("Where?");
  await world.artel(["answer", "r1", questions[0].id, "France."]);
  expect((await world.resume()).output).toBe("Fine there.");
});

test.each(["after", "before"])(
  "killed %s it has heard of the remote task, it follows that and sends nothing again",
  async (when) => {
    const verdicts = new EventEmitter();
    const meddle = ({ method }) =>
      when === "before" && method === "SendStreamingMessage" ? new Promise(() => {}) : undefined;
    const world = await lawyer(() => once(verdicts, "given").then(() => done("Fine.")), { meddle });
    const running = world.start(world.runArgs());
    await until(
      async () =>
        world.heard.length && (when === "before" || JSON.stringify(await world.events()).includes("agent.accepted")),
    );
    await running.kill();
    const resumed = world.resume();
    await until(async () => /run.recovered.*(model.requested)/.test(JSON.stringify(await world.events())));
    verdicts.emit("given");
    expect([(await resumed).output, world.heard.length]).toEqual(["Fine.", 1]);
  },
);

test("if the service cannot say whether it got the message, a person decides", async () => {
  const refusal = (id) => Response.json({ jsonrpc: "2.0", id, error: { code: -32_004, message: "No lists." } });
  const meddle = ({ method, id }) => (method === "ListTasks" ? refusal(id) : new Response(null, { status: 504 }));
  const world = await lawyer(() => done("Fine."), { meddle });
  expect((await world.run(1)).error?.message).toContain("cannot say");
  expect(world.heard).toHaveLength(1);
});

test("cancelling the run cancels the remote task", async () => {
  const world = await lawyer(() => new Promise(() => {}));
  const running = world.start(world.runArgs());
  await until(async () => world.heard.length && JSON.stringify(await world.events()).includes("agent.accepted"));
  await world.artel(["cancel", "r1"]);
  await running.done;
  expect(world.cancelled).toHaveLength(1);
});

test("a refusal and a wrong token fail with the cause", async () => {
  const world = await lawyer(() => ({ state: "REJECTED", text: "Not our field." }));
  expect((await world.run(1)).error?.message).toMatch(/rejected.*Not our field/);
  expect((await world.artel(world.runArgs("r2"), 1, { LEGAL_TOKEN: "wrong" })).stdout).toContain("It answered 401");
});

test("a served team is a role: its approval goes to a person here, and its rework has the brief", async () => {
  const ask = [
    { id: "draft", role: "writer" },
    { id: "ok", ask: "Ship it?", reviews: ["draft"] },
  ];
  const there = await scene({ plan: ask, result: "draft" }, { writer: say("Drafted.") });
  const { url } = await startGateway(there, { command: ["serve", "--allow-replies"] });
  const plan = [
    { id: "ask", role: "far" },
    { id: "check", role: "critic", reviews: ["ask"] },
  ];
  const roles = { far: { model: undefined, agent: { a2a: `${url}/a2a/team`, tokenEnv: "FAR" } } };
  const critic = inOrder(...["rework", "accept"].map((verdict) => call("review", { verdict, feedback: "Shorter." })));
  const here = await scene({ plan, roles, result: "ask" }, { far: say(""), critic });
  Object.assign(here.env, { FAR: TOKEN });
  await here.artel(["approve", "r1", (await here.run(3)).questions[0].id]);
  await here.artel(["approve", "r1", (await here.resume(3)).questions[0].id]);
  expect((await here.resume()).output).toBe("Drafted.");
  expect(there.requests().map(({ text }) => /Do the job.*Drafted.*Shorter/s.test(text))).toEqual([false, true]);
});

test("after a stall, resume follows the same remote task", async () => {
  const verdicts = new EventEmitter();
  const world = await lawyer(() => once(verdicts, "given").then(() => done("Fine.")), { role: { stall: "3s" } });
  expect((await world.run(1)).error?.message).toContain("silent");
  verdicts.emit("given");
  expect([(await world.resume()).output, world.heard.length]).toEqual(["Fine.", 1]);
});
