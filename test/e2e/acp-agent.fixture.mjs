// A scripted agent. Its argument is JSON: `prompts` has a list of moves for each prompt, and the last list repeats.
import { execFileSync } from "node:child_process";
import { appendFileSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Readable, Writable } from "node:stream";
import { agent, methods, ndJsonStream, RequestError } from "@agentclientprotocol/sdk/unstable";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const {
  prompts,
  canLoad = true,
  wantsLogin,
  key,
  sessionId,
  usage = { inputTokens: 70, outputTokens: 7, totalTokens: 77 },
  record = join(process.env.HOME, "record"),
} = JSON.parse(process.argv[2]);
const note = (entry) => appendFileSync(record, `${JSON.stringify({ ...entry, pid: process.pid })}\n`);
let place;
let isSignedIn = !wantsLogin;
const authMethods = [
  { id: "browser", name: "Browser" },
  { id: "api-key", name: "API Key" },
];

async function prompt({ params: { sessionId, prompt: blocks }, client }) {
  const nth = existsSync(record) ? readFileSync(record, "utf8").split('"prompt":').length - 1 : 0;
  note({ prompt: blocks.map(({ text }) => text).join("\n"), sessionId });
  const update = (update) => client.notify(methods.client.session.update, { sessionId, update });
  const say = (text) => update({ sessionUpdate: "agent_message_chunk", content: { type: "text", text } });
  let stopReason = "end_turn";
  const moves = {
    say,
    sayApart: (text) =>
      update({ sessionUpdate: "agent_message_chunk", messageId: crypto.randomUUID(), content: { type: "text", text } }),
    stop(reason) {
      stopReason = reason;
    },
    sayLate: (text) => void setTimeout(() => say(text), 100),
    async write(path) {
      const toolCall = { toolCallId: `${process.pid}-${nth}`, title: `Write ${path}`, rawInput: { path } };
      await update({ sessionUpdate: "tool_call", ...toolCall });
      const options = ["allow_once", "reject_once"].map((kind) => ({ kind, optionId: kind, name: kind }));
      const { outcome } = await client.request(methods.client.session.requestPermission, {
        sessionId,
        toolCall,
        options,
      });
      const isAllowed = outcome.optionId === "allow_once";
      if (isAllowed) writeFileSync(join(place.cwd, path), `Prompt ${nth}\n`);
      await update({
        sessionUpdate: "tool_call_update",
        toolCallId: toolCall.toolCallId,
        status: isAllowed ? "completed" : "failed",
      });
    },
    async mcp([name, args]) {
      const mcp = new Client({ name: "scripted", version: "1" });
      await mcp.connect(new StdioClientTransport({ ...place.mcpServers[0], env: {} }));
      await say((await mcp.callTool({ name, arguments: args })).content[0].text);
      await mcp.close();
    },
    shell: (script) => say(execFileSync("sh", ["-c", script], { encoding: "utf8" })),
    cost: (amount) => update({ sessionUpdate: "usage_update", used: 1, size: 9, cost: { amount, currency: "USD" } }),
    junk: (text) => console.log(text),
    complain: (text) => console.error(text),
    exit: (code) => process.exit(code),
    hang: () => new Promise(() => setInterval(() => {}, 1000)),
  };
  for (const move of prompts[nth] ?? prompts.at(-1))
    for (const [name, given] of Object.entries(move)) await moves[name](given);
  return { stopReason, usage };
}

agent({ name: "scripted" })
  .onRequest(methods.agent.initialize, () => ({
    protocolVersion: 1,
    agentCapabilities: { loadSession: canLoad },
    authMethods,
  }))
  .onRequest(methods.agent.authenticate, ({ params }) => {
    if (params.methodId !== "api-key") process.exit(9);
    if (!process.env[key]) throw RequestError.internalError();
    isSignedIn = true;
    return {};
  })
  .onRequest(methods.agent.session.new, ({ params }) => {
    if (!isSignedIn) throw RequestError.authRequired();
    place = params;
    return { sessionId: sessionId ?? crypto.randomUUID() };
  })
  .onRequest(methods.agent.session.load, ({ params }) => {
    if (!isSignedIn) throw RequestError.authRequired();
    place = params;
    return {};
  })
  .onRequest(methods.agent.session.prompt, prompt)
  .connect(ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin)));
