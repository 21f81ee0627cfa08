import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Client, StreamableHTTPClientTransport, type Transport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { describe, expect, onTestFinished, test } from "vitest";
import { ARTEL, byTurn, call, hang, httpError, inOrder, type Scene, say, scene, until } from "../support/scene.ts";
import { startGateway, TOKEN } from "./gateway.fixture.ts";
import { labelScene } from "./returns.fixture.ts";
import { askingScene, heldScene } from "./served-teams.fixture.ts";

const REVISIONS = ["2026-07-28", "2025-11-25"];
const JOB = { request: "Do the job." };
const NAMED = { ...JOB, id: "r1" };

async function connect(transport: Transport, revision = "2026-07-28") {
  const mode = revision === "2026-07-28" ? { pin: revision } : "legacy";
  const client = new Client({ name: "test", version: "1" }, { versionNegotiation: { mode } });
  onTestFinished(() => client.close());
  await client.connect(transport);
  expect(client.getNegotiatedProtocolVersion()).toBe(revision);
  return {
    close: () => client.close(),
    names: async () => (await client.listTools()).tools.map(({ name }) => name),
    async use(name: string, input: Record<string, unknown>, options = {}) {
      const { content, isError, structuredContent } = await client.callTool({ name, arguments: input }, options);
      const run = structuredContent as { id: string; status: string; questions: { id: string }[] };
      return { ...run, isError, text: (content[0] as { text: string }).text };
    },
  };
}

const overStdio = (world: Scene, flags: string[], revision?: string) =>
  connect(
    new StdioClientTransport({
      command: process.execPath,
      args: [ARTEL, "mcp", ...flags],
      cwd: world.workspace,
      env: { ...world.env, ARTEL_TOKEN: TOKEN },
    }),
    revision,
  );

const overHttp = (url: string, revision?: string) =>
  connect(
    new StreamableHTTPClientTransport(new URL(`${url}/mcp`), {
      requestInit: { headers: { authorization: `Bearer ${TOKEN}` } },
    }),
    revision,
  );

describe.each(REVISIONS)("revision %s", (revision) => {
  test("over stdio a team works in this folder, and the same id starts no second run", async () => {
    const world = await scene(
      { roles: { agent: { tools: ["write_file"] } } },
      { agent: byTurn(call("write_file", { path: "out.txt", content: "Hello." }), say("Done.")) },
    );
    const mcp = await overStdio(world, ["--teams", world.teams], revision);
    expect(await mcp.names()).toEqual(["team", "artel_wait", "artel_cancel"]);
    for (const _ of [1, 2]) expect(await mcp.use("team", NAMED)).toMatchObject({ text: "Done.", status: "completed" });
    expect([world.read("out.txt"), world.requests().length]).toEqual(["Hello.", 2]);
    expect(await mcp.use("team", { ...NAMED, request: "Another." })).toMatchObject({ isError: true });
  });

  test("over stdio, cancelling a call cancels its run", async () => {
    const world = await scene({}, { agent: hang });
    const mcp = await overStdio(world, ["--teams", world.teams], revision);
    const stop = new AbortController();
    const calling = mcp.use("team", NAMED, { signal: stop.signal });
    await until(() => world.requests().length);
    stop.abort();
    await expect(calling).rejects.toThrow();
    expect((await mcp.use("artel_wait", { id: "r1" })).status).toBe("cancelled");
  });

  test("over HTTP a call reports progress, and then the output", async () => {
    const world = await heldScene();
    const gateway = await startGateway(world);
    const mcp = await overHttp(gateway.url, revision);
    const messages: string[] = [];
    const calling = mcp.use("team", NAMED, {
      onprogress: ({ message }: { message: string }) => messages.push(message),
    });
    await until(() => messages.some((message) => /Run r1 .*At work/.test(message)));
    world.release();
    expect((await calling).text).toBe("Done.");
    expect(await (await gateway.get("/metrics")).text()).toContain('artel_runs_started_total{team="team"} 1');
  });
});

test("a run outlasts its call, and also its client", async () => {
  const world = await scene({}, { agent: inOrder(hang, say("Done.")) });
  const first = await overStdio(world, ["--teams", world.teams, "--mcp-wait", "0"]);
  const { id, status, text } = await first.use("team", JOB);
  expect([status, text]).toEqual(["running", expect.stringContaining(`artel_wait with the id "${id}"`)]);
  await until(() => world.requests().length);
  await first.close();
  const second = await overStdio(world, ["--teams", world.teams]);
  expect((await second.use("artel_wait", { id })).text).toBe("Done.");
});

test("a client that leaves in the middle of a call cancels nothing", async () => {
  const world = await scene({}, { agent: hang });
  const mcp = await overStdio(world, ["--teams", world.teams]);
  const calling = expect(mcp.use("team", NAMED)).rejects.toThrow();
  await until(() => world.requests().length);
  await mcp.close();
  await calling;
  expect((await world.events()).map(({ type }) => type)).not.toContain("run.cancelling");
});

test("the calling model cannot reply for a person, and waits until one has", async () => {
  const world = await askingScene();
  const mcp = await overStdio(world, ["--teams", world.teams]);
  const { text, questions } = await mcp.use("team", NAMED);
  expect(text).toMatch(/Which colour\?\nOnly a person/);
  const question = questions[0]?.id ?? "";
  expect(await mcp.use("artel_reply", { id: "r1", question, text: "Red." })).toMatchObject({ isError: true });
  expect((await mcp.use("artel_wait", { id: "r1", seconds: 0 })).status).toBe("waiting");
  const waiting = mcp.use("artel_wait", { id: "r1" });
  await world.artel(["answer", "r1", question, "Blue."]);
  expect([(await waiting).text, world.requests()[1]?.latest]).toEqual(["Done.", expect.stringContaining("Blue.")]);
});

test("with --allow-replies it can, here through --server", async () => {
  const world = await askingScene();
  const mcp = await overStdio(world, ["--server", (await startGateway(world)).url, "--allow-replies"]);
  expect(await mcp.names()).toContain("artel_reply");
  const { id, questions } = await mcp.use("team", JOB);
  expect((await mcp.use("artel_reply", { id, question: questions[0]?.id, text: "Red." })).text).toBe("Done.");
  expect(world.requests()[1]?.latest).toContain("Red.");
});

test("over HTTP, hanging up cancels only a run without an id, and a stopping gateway hands the id back", async () => {
  const world = await scene({}, { agent: hang });
  const gateway = await startGateway(world);
  const mcp = await overHttp(gateway.url);
  for (const [index, input] of [NAMED, JOB].entries()) {
    const stop = new AbortController();
    const calling = mcp.use("team", input, { signal: stop.signal });
    await until(() => world.requests()[index]);
    stop.abort();
    await expect(calling).rejects.toThrow();
  }
  await until(async () => (await gateway.read("/v1/runs?status=cancelled")).runs.length);
  expect((await gateway.read("/v1/runs/r1")).status).toBe("running");
  expect(await mcp.use("artel_cancel", { id: "r1" })).toMatchObject({ status: "cancelled", isError: false });
  await until(async () => /^artel_http_open_streams 0$/m.test(await (await gateway.get("/metrics")).text()));

  const calling = mcp.use("team", JOB);
  await until(() => world.requests()[2]);
  const exited = gateway.process.kill("SIGTERM");
  expect([(await calling).status, (await exited)[0]]).toEqual(["running", 0]);
});

test("mistakes are named, a team keeps its name, and /mcp wants the token", async () => {
  const world = await scene({}, { agent: httpError(400) });
  const gateway = await startGateway(world);
  expect((await gateway.post("/mcp", {}, { authorization: "" })).status).toBe(401);
  const mcp = await overHttp(gateway.url);
  expect((await mcp.use("team", { request: " " })).text).toContain("request: it cannot be empty");
  expect(await mcp.use("artel_wait", { id: "none" })).toMatchObject({ isError: true });
  await expect(mcp.use("taem", JOB)).rejects.toThrow(/no tool "taem".*team/);
  expect(await mcp.use("team", NAMED)).toMatchObject({ isError: true, status: "failed" });

  writeFileSync(join(world.teams, "other.yaml"), "name: artel_wait\nplan: [{ id: ok, ask: Go on? }]\n");
  expect(await mcp.names()).toEqual(["artel_wait", "team", "artel_wait_", "artel_cancel"]);
  expect((await mcp.use("artel_wait", JOB)).text).toContain("call artel_wait_ with");
  expect((await mcp.use("artel_wait", NAMED)).text).toContain('exists with another team, "team"');
  expect((await world.artel(["mcp"], 2)).stderr).toContain("--teams");
});

test("a call says what its run waits for and returns, and a short wait is seen through", async () => {
  const world = await labelScene({ wait: { for: "parcel" } });
  writeFileSync(join(world.teams, "nap.json"), JSON.stringify({ name: "nap", plan: [{ id: "nap", wait: "1s" }] }));
  const client = await overStdio(world, ["--teams", world.teams, "--mcp-wait", "86400"]);
  expect(await client.use("team", NAMED)).toMatchObject({
    status: "waiting",
    waits: [{ task: "last", for: "parcel" }],
    text: expect.stringMatching(/needs no reply\.\nStep last waits for parcel\.\nIt goes on by itself/),
  });
  expect((await client.use("artel_cancel", { id: "r1" })).text).toContain("Taken back: make_label of label.");
  expect((await client.use("nap", JOB)).status).toBe("completed");
});
