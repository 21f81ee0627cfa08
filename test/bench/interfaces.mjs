// Times commands, routes and library methods in a data folder of 10 small runs, and in one of 10,000 that also has a run of
// 50,000 events. Each is timed once, cold. It only prints its figures, the slowest first. Left out are the services on
// Kafka, which have benchmarks of their own, and signing in. No step waits for data, so `send` is timed to its refusal.
import { execFile } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { promisify } from "node:util";
import { loadTeam, openArtel } from "../../dist/packages/sdk/index.js";
import { callsReply, startChatServer, textReply } from "./support/chat-server.mjs";
import { timeMs } from "./support/figures.mjs";
import { eachOf, named } from "./support/kafka.mjs";
import { ARTEL, startServer } from "./support/server.mjs";

const EVENTS_PER_TURN = 4;
const HEADERS = {
  authorization: "Bearer bench",
  "content-type": "application/json",
  accept: "application/json, text/event-stream",
};

/** Q stands for a question, which the run is first made to ask. */
const COMMANDS = [
  ...["init", "check", "doctor", "eval cases.json", "run Small.", "playbook list", "memory list", "script list"],
  ...["show r", "log r", "replay r", "why r agent", "diagnose r", "request r 9", "trace r", "changes r", "undo r"],
  ...["fork r --at 10 --id early", "diff r early", "cancel early", "delete early", "import copy.jsonl"],
  ...["resume r", "say r Why?", "tell r More.", "rework r agent Again.", "send r go"],
  ...["answer r Q Yes.", "approve r Q", "deny r Q", "rebuild"],
  ...["runs", "runs --status failed", "runs --search small", "runs --sum-by tenant"],
  "resume --all --status failed --yes",
];
const RPC = { jsonrpc: "2.0", id: 1 };
const PROMPT = { id: "m", role: "user", parts: [{ type: "text", text: "Small." }] };
const ROUTES = [
  ...["", "/log", "/events", "/diagnosis", "/changes", "/files/"].map((rest) => [`GET /v1/runs/r${rest}`]),
  ...["", "?status=failed", "?q=small", "?asks=true", "?since=2020-01-01", "?until=2020-01-01"].map((query) => [
    `GET /v1/runs${query}`,
  ]),
  ...["/v1/teams", "/v1/me", "/sign-in.json", "/healthz", "/readyz", "/metrics", "/"].map((path) => [`GET ${path}`]),
  ...["GET /v1/chat/job/r/stream?whole=true", "GET /a2a/job/.well-known/agent-card.json"].map((route) => [route]),
  ["POST /v1/runs", { team: "job", request: "Small." }],
  ["POST /v1/chat/job", { id: "chat", messages: [PROMPT] }],
  ["POST /v1/doctor", {}],
  ["POST /mcp", { ...RPC, method: "tools/list" }],
  ["POST /a2a/job", { ...RPC, method: "ListTasks", params: {} }],
  ["POST /v1/runs/r/undo", {}],
  ["POST /v1/runs/r/resume", {}],
  ["POST /v1/runs/r/say", { text: "Why?" }],
  ["POST /v1/runs/r/tell", { text: "More." }],
  ["POST /v1/runs/r/rework", { step: "agent", feedback: "Again." }],
  ["POST /v1/runs/r/send", { name: "go" }],
  ["POST /v1/runs/r/questions/Q", { text: "Yes." }],
  ["POST /v1/runs/r/fork", { at: 10, id: "early" }],
  ["POST /v1/runs/early/cancel", {}],
  ["DELETE /v1/runs/early"],
];
const drain = async (items) => {
  for await (const _ of items);
};
const METHODS = {
  ...Object.fromEntries(
    ["show", "wait", "resume", "diagnose", "changes", "undo"].map((name) => [name, (artel) => artel[name]("r")]),
  ),
  ...Object.fromEntries(["events", "stream", "patch"].map((name) => [name, (artel) => drain(artel[name]("r"))])),
  run: (artel) => artel.run({ team: "job", request: "Small." }),
  start: (artel) => artel.start({ team: "job", request: "Small." }),
  say: (artel) => artel.say("r", "Why?"),
  tell: (artel) => artel.tell("r", "More."),
  rework: (artel) => artel.rework("r", "agent", "Again."),
  send: (artel) => artel.send("r", "go"),
  answer: (artel, question) => artel.answer("r", question, "Yes."),
  approve: (artel, question) => artel.approve("r", question),
  deny: (artel, question) => artel.deny("r", question),
  fork: (artel) => artel.fork("r", { at: 10, id: "early" }),
  cancel: (artel) => artel.cancel("early"),
  delete: (artel) => artel.delete("early"),
  list: (artel) => drain(artel.list()),
  recover: (artel) => artel.recover(),
};

const callThatAsks = (action) =>
  /^(answer|POST .*Q$)/.test(action)
    ? ["ask_user", { question: "Sure?" }]
    : /^(approve|deny)/.test(action) && ["pay", {}];

async function timesIn(folder, runs, events) {
  let turnsLeft = events / EVENTS_PER_TURN;
  const nextCalls = [];
  const service = await startChatServer(({ messages }) => {
    if (/summary/i.test(JSON.stringify(messages.at(-1)))) return textReply("Done.");
    if (nextCalls.length > 0) return callsReply(nextCalls.splice(0));
    return turnsLeft-- > 0 ? callsReply([["read_file", { path: `f${turnsLeft}` }]]) : textReply("Done.");
  });
  const [data, workspace, teams] = ["data", "workspace", "teams"].map((name) => join(folder, name));
  for (const each of [workspace, teams]) mkdirSync(each, { recursive: true });
  const agent = { tools: ["read_file", "ask_user", "pay"], turns: 20_000, contextTokens: 16_000 };
  const tools = { pay: { command: ["true"], effect: "idempotent", approval: true } };
  const file = join(teams, "job.json");
  writeFileSync(file, JSON.stringify({ name: "job", ...service.team, lead: "agent", roles: { agent }, tools }));
  const open = async () => openArtel({ data, teams: [await loadTeam(file)] });
  const seeder = await open();
  const long = await seeder.run({ team: "job", id: "r", request: "Read.", workspace });
  if (long.status !== "completed") throw new Error(long.error?.message);
  await eachOf(named("s", runs), (id) =>
    seeder.run({ team: "job", id, request: "A small job.", workspace, context: { tenant: id.at(-1) } }),
  );
  let copy = "";
  for await (const event of seeder.events("r")) copy += `${JSON.stringify({ ...event, run: "copy" })}\n`;
  writeFileSync(join(folder, "copy.jsonl"), copy);
  writeFileSync(join(folder, "cases.json"), JSON.stringify({ cases: [{ name: "small", request: "Small." }] }));
  await seeder.close();

  /** Brings the long run to rest, with the question open that the action needs. */
  async function prepare(action) {
    const artel = await open();
    let summary = await artel.resume("r");
    if (callThatAsks(action)) {
      nextCalls.push(callThatAsks(action));
      await artel.tell("r", "Once more.");
      summary = await artel.resume("r");
    }
    await artel.close();
    return summary.questions[0]?.id;
  }

  const times = {};
  const warn = (action, problem) => console.error(`${action}: ${String(problem).trim().slice(0, 200)}`);
  for (const [name, method] of Object.entries(METHODS)) {
    const question = await prepare(name);
    const artel = await open();
    times[`artel.${name}()`] = await timeMs(() => method(artel, question).catch((error) => warn(name, error)));
    await artel.close();
  }
  const server = await startServer(["serve", "--teams", teams, "--data", data], folder);
  for (const [route, body] of ROUTES) {
    const question = callThatAsks(route) && (await prepare(route));
    const [method, path] = route.replace(/Q$/, question).split(" ");
    times[route] = await timeMs(async () => {
      const response = await fetch(server.url + path, { method, headers: HEADERS, body: JSON.stringify(body) });
      const text = await response.text();
      if (!response.ok) warn(route, text);
    });
    if (method === "POST")
      await (
        await fetch(`${server.url}/v1/runs/r/events`, { headers: { ...HEADERS, "last-event-id": "49000" } })
      ).text();
  }
  await server.stop("SIGTERM");
  const collector = createServer((request, response) => request.resume().on("end", () => response.end()));
  await once(collector.listen(0, "127.0.0.1"), "listening");
  const traced = { ...process.env, OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${collector.address().port}` };
  for (const command of COMMANDS) {
    const question = command.includes(" r") && (await prepare(command));
    const team = /^(check|doctor|eval|run) ?(?!s)/.test(command) ? ["--team", file] : [];
    const args = [ARTEL, "--data", data, ...command.replace("Q", question).split(" "), ...team];
    const env = command.startsWith("trace") ? traced : process.env;
    const run = () => promisify(execFile)(process.execPath, args, { cwd: folder, env, maxBuffer: 2 ** 30 });
    times[`artel ${command}`] = await timeMs(() => run().catch((error) => warn(command, error.stderr || error.stdout)));
  }
  collector.close();
  service.close();
  return times;
}

export default async ({ scratch }) => {
  const small = await timesIn(join(scratch, "small"), 10, 20);
  const large = await timesIn(join(scratch, "large"), 10_000, 50_000);
  return Object.entries(large)
    .sort(([, one], [, other]) => other - one)
    .map(([measure, ms]) => ({ measure, value: `${Math.round(small[measure])} ms small, ${Math.round(ms)} ms large` }));
};
