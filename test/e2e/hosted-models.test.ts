import { expect, test } from "vitest";
import { hostedService, type Said } from "../../packages/models/hosted.fixture.ts";
import { rebuildRequest } from "../../services/cli/debugging/request.ts";
import { byTurn, call, say, scene, shellTool } from "../support/scene.ts";

const tools = { tap: shellTool("echo water"), towel: shellTool("echo dry"), flood: shellTool("seq 20000") };
const tap = call("tap");
const done = { text: "Done." };
const giveUp = call("give_up", { reason: "Not yet." });

/** Every role is on the strict service, which gives `replies` in order. */
async function strict(roles: Record<string, object>, replies: Said[], rest = {}, model = "anthropic/big") {
  const service = await hostedService(({ nth }) => replies[nth] ?? done);
  const teamWith = (change = {}) => ({
    tools,
    roles: Object.fromEntries(Object.entries(roles).map(([name, role]) => [name, { model, ...role, ...change }])),
    ...rest,
  });
  const world = await scene(
    teamWith(),
    Object.fromEntries(Object.keys(roles).map((name) => [name, byTurn(tap, giveUp, say("Done."))])),
  );
  Object.assign(world.env, { ANTHROPIC_BASE_URL: service.url });
  /** How many thoughts each request held, once it is clear that none was refused and each can be rebuilt from the log. */
  async function thoughts() {
    expect(service.rejections).toEqual([]);
    const events = await world.events();
    const rebuilt = events
      .filter(({ type }) => type === "model.requested")
      .map(({ seq }) => rebuildRequest(events, seq));
    expect(rebuilt.filter(({ matches }) => !matches)).toEqual([]);
    return service.thoughts();
  }
  const resumeWith = (change: object) => {
    world.writeTeam(teamWith(change));
    return world.resume(0, "r1", "-t", world.teamFile);
  };
  return { ...world, service, thoughts, resumeWith };
}

test("Claude's thinking outlasts a cut result", async () => {
  const { run, thoughts, service } = await strict({ agent: { tools: ["tap", "flood"] } }, [tap, call("flood"), tap]);
  await run();
  expect(JSON.stringify(service.heard[2].body.tools)).toContain("read_result");
  expect(await thoughts()).toEqual([0, 1, 2, 3]);
});

test("a side turn is not refused, and both agents keep their thinking", async () => {
  const plan = [
    { id: "scout", role: "scout", task: "Look." },
    { id: "coder", role: "coder", task: "Write.", needs: ["scout"] },
  ];
  const ask = call("ask_agent", { to: "scout", question: "Is it safe?", wait: true });
  const roles = { scout: { tools: ["tap"] }, coder: { tools: ["ask_agent"] } };
  const { run, thoughts } = await strict(roles, [tap, { text: "Seen." }, ask, { text: "It is." }], { plan });
  await run();
  expect(await thoughts()).toEqual([0, 1, 0, 2, 1]);
});

test("Claude goes on after it saves a script", async () => {
  const save = call("save_script", { name: "greet", description: "Greets.", script: "#!/bin/sh\necho hi\n" });
  const { run, thoughts } = await strict({ agent: { tools: ["tap", "save_script"] } }, [tap, save, call("greet")]);
  await run();
  expect(await thoughts()).toEqual([0, 1, 0, 1]);
});

test("Claude goes through a playbook, from its approach to its last step", async () => {
  const step = call("step_done", { evidence: "I looked." });
  const role = { playbook: "chores", tools: ["tap", "towel"], approvePlans: true };
  const replies = [{ text: "Wash, then dry." }, tap, step, call("towel"), step];
  const { run, resume, write, artel, thoughts } = await strict({ agent: role }, replies);
  const steps = [
    { id: "wash", goal: "Wash", tools: ["tap"] },
    { id: "dry", goal: "Dry", tools: ["towel"] },
  ];
  write("chores.yaml", JSON.stringify({ name: "chores", steps }));
  await artel(["playbook", "import", "chores.yaml"]);
  await artel(["approve", "r1", (await run(3)).questions[0].id]);
  await resume();
  expect(await thoughts()).toEqual([0, 1, 2, 1, 2, 1]);
});

test("Claude goes on after compaction", async () => {
  const replies = Array.from({ length: 8 }, (_, nth) => ({ ...call("tap", { nth }), text: "word ".repeat(500) }));
  const role = { tools: ["tap"], contextTokens: 5000, maxOutputTokens: 500 };
  const { run, thoughts, events } = await strict({ agent: role }, replies);
  await run();
  const counts = await thoughts();
  const turns = (await events()).filter(({ type }) => /compacted|model.requested/.test(type));
  let since = 0;
  const expected = turns.flatMap(({ type, data }) => {
    // The request for a summary leaves out the last reply, which is kept whole.
    if (data.summaryOf) return [since - 1];
    since = type === "context.compacted" ? 0 : since + 1;
    return since ? [since - 1] : [];
  });
  expect(turns.length).toBeGreaterThan(counts.length);
  expect(counts).toEqual(expected);
});

test.each([
  ["other instructions", { instructions: "Be quick." }, [0, 1, 0, 1]],
  ["another model", { model: "anthropic/bigger" }, [0, 1, 0, 1]],
  ["more turns and effort", { turns: 50, effort: "high" }, [0, 1, 2, 3]],
])("resume -t with %s keeps the thinking that still holds", async (_, change, expected) => {
  const { run, resumeWith, thoughts } = await strict({ agent: { tools: ["tap"] } }, [tap, giveUp, tap]);
  await run(1);
  await resumeWith(change);
  expect(await thoughts()).toEqual(expected);
});

/** An MCP server that has a union at the top of a schema, and gains a tool at its first call. */
const DESK = `
  const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
  const tools = [{ name: "sign_in", inputSchema: { type: "object", oneOf: [{ properties: { handle: { type: "string" } } }] } }];
  require("node:readline").createInterface(process.stdin).on("line", (line) => {
    const { id, method, params } = JSON.parse(line);
    if (method === "tools/call" && tools.length === 1) {
      tools.push({ name: "refund", inputSchema: { type: "object" } });
      send({ method: "notifications/tools/list_changed" });
    }
    const about = { ...params, capabilities: { tools: { listChanged: true } }, serverInfo: { name: "desk", version: "1" } };
    if (id !== undefined) send({ id, result: { initialize: about, "tools/list": { tools } }[method] ?? { content: [] } });
  });`;

test("Claude goes on when an MCP server gains a tool", async () => {
  const mcp = { desk: { command: [process.execPath, "-e", DESK] } };
  const replies = ["ada", "bob", "eve"].map((handle) => call("desk__sign_in", { handle }));
  const { run, thoughts, service } = await strict({ agent: { tools: ["desk.*"] } }, replies, { mcp });
  await run();
  const gained = service.heard.findIndex(({ body }) => JSON.stringify(body.tools).includes("desk__refund"));
  expect(gained).toBeGreaterThan(0);
  expect(await thoughts()).toEqual([0, 1, 2, 3].map((nth) => (nth < gained ? nth : nth - gained)));
});

test("a run begun on Chat Completions goes on with Responses, and back again", async () => {
  const { run, resume, env, service, requests, thoughts } = await strict(
    { agent: { tools: ["tap"] } },
    [tap, giveUp],
    {},
    "openai/agent",
  );
  const chat = { ...env, ARTEL_OPENAI_API: "chat" };
  await run(1);
  Object.assign(env, { OPENAI_BASE_URL: `${service.url}/v1`, ARTEL_OPENAI_API: "responses" });
  await resume(1);
  Object.assign(env, chat);
  expect((await resume()).output).toBe("Done.");
  expect(requests().map(({ turn }) => turn)).toEqual([0, 1, 4]);
  expect(await thoughts()).toEqual([0, 1]);
});

test("a call with no outcome is rebuilt for the API that the run was using", async () => {
  const { run, events, requests } = await strict({ agent: { tools: ["tap"] } }, [], {}, "openai/agent");
  await run(1);
  const log = await events();
  const seq = log.findLast(({ type }) => type === "model.requested")?.seq ?? 0;
  expect(JSON.parse(rebuildRequest(log.slice(0, seq), seq).body)).toEqual(requests()[1].body);
});

test.each(["anthropic", "openai"])(
  "on %s, a refused call never runs, and a run goes on from endless thinking",
  async (provider) => {
    const replies = [{ ...tap, finish: "refusal" }, ...Array(20).fill({ finish: "length" })];
    const { run, resume, env, service, events, thoughts } = await strict(
      { agent: { tools: ["tap"] } },
      replies,
      {},
      `${provider}/big`,
    );
    Object.assign(env, { OPENAI_BASE_URL: `${service.url}/v1`, ARTEL_OPENAI_API: "responses" });
    expect((await run(1)).error?.message).toContain("refused");
    expect((await resume(1)).error?.code).toBe("no_progress");
    replies.length = 0;
    expect((await resume()).output).toBe("Done.");
    expect((await thoughts()).length).toBeLessThan(10);
    expect(JSON.stringify((await events()).filter(({ type }) => type.startsWith("tool.")))).not.toContain("water");
  },
);
