import { expect, test } from "vitest";
import { hostedService, type Said } from "../../packages/models/hosted.fixture.ts";
import { rebuildRequest } from "../../services/cli/debugging/request.ts";
import { byTurn, call, say, scene, shellTool } from "../support/scene.ts";

const PAGE = "https://example.com/pumps";
const tools = { tap: shellTool("echo water"), flood: shellTool("seq 20000") };

/** Runs one searching agent on a strict service, which must refuse nothing. */
async function searching(script: Said[], api = "anthropic") {
  const service = await hostedService(({ nth }) => script[nth] ?? { text: "Done." });
  const { run, events } = await scene(
    {
      tools,
      providers: { hosted: { api, baseUrl: `${service.url}/v1` } },
      prices: { "hosted/big": { input: 0, output: 0, searches: 10 } },
      roles: { agent: { model: "hosted/big", tools: ["web_search", "tap", "flood", "save_script"] } },
    },
    { agent: say("Unused.") },
  );
  await run();
  expect(service.rejections).toEqual([]);
  const log = await events();
  for (const { seq, type } of log) if (type === "model.requested") expect(rebuildRequest(log, seq).matches).toBe(true);
  const replies = log.filter(({ type }) => type === "model.replied").map(({ data }) => data);
  return { replies, service, sent: service.heard.map(({ body }) => JSON.stringify(body)) };
}

test.each([
  ["anthropic", '"encrypted_index":"i"'],
  ["openai-responses", '"type":"web_search_call"'],
])("on %s, a search is logged with its sources, paid for, and sent back", async (api, echo) => {
  const { replies, sent, service } = await searching([{ ...call("tap"), text: "Found.", finds: PAGE }], api);
  expect(service.heard[0]?.body.tools.at(-1).type).toMatch(/^web_search/);
  expect(replies[0]).toMatchObject({ sources: [{ url: PAGE, title: "A page" }], usage: { searches: 1, cost: 0.01 } });
  expect(replies[1]).not.toHaveProperty("sources");
  expect(sent[1]).toContain(echo);
  expect(service.thoughts()).toEqual([0, 1]);
});

test("what Claude found outlasts its thinking when the tools change", async () => {
  const save = call("save_script", { name: "greet", description: "Greets.", script: "#!/bin/sh\necho hi\n" });
  const { sent, service } = await searching([{ ...save, finds: PAGE }, call("tap")]);
  expect(service.thoughts()).toEqual([0, 0, 1]);
  expect(sent[2]).toContain(`sealed ${PAGE}`);
});

const pause = { finds: PAGE, leavesSearchOpen: true, finish: "pause_turn" };

test("a paused search goes on, and is one reply", async () => {
  const { replies, service } = await searching([
    { ...pause, text: "So far." },
    { ...call("tap"), text: "All." },
  ]);
  expect(replies[0]).toMatchObject({
    text: "So far.\n\nAll.",
    finish: "stop",
    sources: [{ url: PAGE }, { url: "https://example.com/late" }],
    usage: { inputTokens: 200, searches: 2 },
  });
  expect(service.thoughts()).toEqual([0, 1, 2]);
});

test("a search that keeps pausing reaches the log as cut off", async () => {
  const { replies } = await searching([pause, pause, pause, pause]);
  expect(replies.map(({ finish, usage }) => [finish, usage.searches])).toEqual([
    ["length", 7],
    ["stop", undefined],
  ]);
});

test("a search that was put off for a tool call is not sent back", async () => {
  const { sent } = await searching([{ ...call("tap"), leavesSearchOpen: true }]);
  expect(sent[1]).not.toContain("srvtoolu_");
});

test("on another API, check says to use an MCP server, and the role runs without it", async () => {
  const { artel, run, requests, teamFile } = await scene(
    { roles: { agent: { tools: ["web_search"] } } },
    { agent: say("Done.") },
  );
  expect((await artel(["check", "-t", teamFile])).stderr).toMatch(/"agent" goes without web_search.*Use an MCP server/);
  await run();
  expect(JSON.stringify(requests("agent"))).not.toContain("web_search");
});

test("a team's own web_search stays its own", async () => {
  const { artel, run, events, teamFile } = await scene(
    { tools: { web_search: shellTool("echo mine") }, roles: { agent: { tools: ["web_search"] } } },
    { agent: byTurn(call("web_search"), say("Done.")) },
  );
  expect((await artel(["check", "-t", teamFile])).stderr).not.toContain("web_search");
  await run();
  expect((await events()).find(({ type }) => type === "tool.completed")?.data.output).toContain("mine");
});
