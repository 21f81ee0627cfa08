// The input bill of the four jobs of test/support/billed-jobs.mjs on Claude: in Artel, and written by hand on the AI SDK and on
// LangGraph.js, each with Anthropic's automatic caching. All have the same instructions, replies, times and eight agents at once.
// Usage: npm install --prefix test/bench/peers && node test/bench/peers/bill.mjs
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { createAnthropic } from "@ai-sdk/anthropic";
import { ChatAnthropic } from "@langchain/anthropic";
import { tool as chainTool } from "@langchain/core/tools";
import { END, MessagesAnnotation, START, StateGraph } from "@langchain/langgraph";
import { ToolNode, toolsCondition } from "@langchain/langgraph/prebuilt";
import { generateText, stepCountIs } from "ai";
import { z } from "zod";
import * as artel from "../../../dist/packages/sdk/index.js";
import * as testing from "../../../dist/packages/sdk/testing/index.js";
import { billOf, JOBS, MODELS, prose } from "../../support/billed-jobs.mjs";
import { startBillingService } from "../../support/billing-service.mjs";

const MODEL = "claude-sonnet-5-6";
const AUTOMATIC = { type: "ephemeral" };
const MINUTE_MS = 60_000;
const user = (content) => ({ role: "user", content });

/** Each gives a function that takes an agent's conversation to its next reply in text, and returns the conversation. */
const PEERS = {
  "AI SDK": (baseURL) => async (system, tools, messages) => {
    const { responseMessages } = await generateText({
      model: createAnthropic({ baseURL, apiKey: "scripted" })(MODEL),
      providerOptions: { anthropic: { cacheControl: AUTOMATIC } },
      tools: Object.fromEntries(tools.map(({ name, schema, run }) => [name, { inputSchema: schema, execute: run }])),
      ...{ system, messages, maxOutputTokens: 4096, stopWhen: stepCountIs(50) },
    });
    return [...messages, ...responseMessages];
  },
  "LangGraph.js": (baseUrl) => async (system, given, messages) => {
    const tools = given.map(({ name, schema, run }) => chainTool(run, { name, schema }));
    const model = new ChatAnthropic({
      model: MODEL,
      apiKey: "scripted",
      anthropicApiUrl: baseUrl.replace(/\/v1$/, ""),
    });
    const ask = (sofar) =>
      model.invoke([{ role: "system", content: system }, ...sofar], { tools, cache_control: AUTOMATIC });
    const graph = new StateGraph(MessagesAnnotation)
      .addNode("model", async (state) => ({ messages: [await ask(state.messages)] }))
      .addNode("tools", new ToolNode(tools))
      .addEdge(START, "model")
      .addEdge("tools", "model")
      .addConditionalEdges("model", toolsCondition, ["tools", END]);
    return (await graph.compile().invoke({ messages }, { recursionLimit: 100 })).messages;
  },
};

async function eightAtOnce(items, work) {
  const left = items.values();
  const takeTurns = async () => {
    for (const item of left) await work(item);
  };
  await Promise.all(Array.from({ length: 8 }, takeTurns));
}

/** In the order of `JOBS`. */
const BY_HAND = [
  async ({ agent, team }) => {
    await agent("scout", [], [user("Do the job.")]);
    const shared = { type: "text", text: prose(25_000, "rule") };
    await eightAtOnce(team.plan[1].each, (text) => agent("checker", [], [user([shared, { type: "text", text }])]));
  },
  async ({ agent, look, pass }) => {
    let messages = await agent("coder", [look], [user("Do the job.")]);
    for (const count of [1, 2]) {
      await pass(10 * MINUTE_MS);
      messages = await agent("coder", [look], [...messages, user(`Try ${count} failed. ${prose(300, "trace")}`)]);
    }
  },
  async ({ agent, look, request }) => {
    const brief = { type: "text", text: request };
    async function run({ steps }) {
      await eightAtOnce(steps, ({ task }) => agent("helper", [look], [user([brief, { type: "text", text: task }])]));
      return steps.map(() => prose(200, "done")).join("\n");
    }
    await agent("lead", [{ name: "plan", schema: z.object({ steps: z.array(z.any()) }), run }], [user(request)]);
  },
  async ({ agent, look, afterwards }) => {
    let messages = await agent("clerk", [look], [user("Do the job.")]);
    await afterwards({
      async say(_, text) {
        messages = await agent("clerk", [look], [...messages, user(text)]);
      },
    });
  },
];

async function billOfPeer(peer, name, byHand) {
  let nowMs = 0;
  let looks = 0;
  const pass = (ms) => {
    nowMs += ms;
  };
  const job = JOBS[name]({ pass, defineTool: artel.defineTool });
  const service = await startBillingService(
    () => nowMs,
    (call) => sleep(50).then(() => job.script(call)),
  );
  const converse = peer(service.baseUrl);
  const agent = (role, tools, messages) => converse(job.team.roles[role].instructions, tools, messages);
  const look = { name: "look", schema: z.object({ at: z.number() }), run: async () => prose(2000, `file${looks++}`) };
  await byHand({ ...job, agent, look, pass }).finally(service.close);
  if (!service.calls.some(({ written }) => written > 0)) throw new Error("The peer's automatic cache is not on.");
  return Math.round(service.bill());
}

const table = {};
for (const [index, name] of Object.keys(JOBS).entries()) {
  const folder = mkdtempSync(join(tmpdir(), "artel-bench-"));
  const { bill, least } = await billOf({ ...artel, ...testing }, name, MODELS.Claude, folder);
  rmSync(folder, { recursive: true });
  table[name] = { Artel: Math.round(bill), least: Math.round(least) };
  for (const [title, peer] of Object.entries(PEERS)) table[name][title] = await billOfPeer(peer, name, BY_HAND[index]);
}
console.table(table);
