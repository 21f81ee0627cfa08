// Artel's built-in team and pi make the same small change, with the same scripted replies: read, edit, run the tests, reply.
// Artel then also runs its check and its review. Tokens are those of each request's messages and tools, as JSON, by o200k_base.
// The times are from the command to the first model call, in a repository that neither has seen, as medians of alternating rounds.
// Usage: node test/bench/peers/pi.mjs PATH_OF_PI
import { execFile, execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { getEncoding } from "js-tiktoken";
import { median } from "../support/figures.mjs";

const ROUNDS = 7;
const REQUEST = "Make sum add its arguments.";
const ARTEL = fileURLToPath(new URL("../../../dist/services/cli/main.js", import.meta.url));
const FILES = {
  "package.json": '{ "scripts": { "test": "node check.js" } }\n',
  "check.js": 'require("node:assert").equal(require("./sum.js")(1, 2), 3);\n',
  "sum.js": "module.exports = () => 3;\n",
};
const EDIT = { old: "() => 3", new: "(a, b) => a + b" };

if (!process.argv[2]) throw new Error("Give the path of pi's command.");
const SYSTEMS = {
  artel: {
    args: [ARTEL, REQUEST],
    calls: [
      ["read_file", { path: "sum.js" }],
      ["edit_file", { path: "sum.js", ...EDIT }],
      ["bash", { command: "npm test" }],
    ],
  },
  pi: {
    args: [realpathSync(process.argv[2]), "--provider", "local", "--model", "pi", "-p", REQUEST],
    calls: [
      ["read", { path: "sum.js" }],
      ["edit", { path: "sum.js", edits: [{ oldText: EDIT.old, newText: EDIT.new }] }],
      ["bash", { command: "npm test" }],
    ],
  },
};

function replyTo({ model, messages, tools }) {
  const isReviewer = tools.some((tool) => tool.function.name === "review");
  const turn = messages.filter(({ role }) => role === "assistant").length;
  const [name, args] = isReviewer
    ? ["review", { verdict: "accept", feedback: "Fine." }]
    : (SYSTEMS[model].calls[turn] ?? []);
  if (!name) return { delta: { content: "Made sum add its arguments." }, finish_reason: "stop" };
  const call = { index: 0, id: `call_${turn}`, type: "function", function: { name, arguments: JSON.stringify(args) } };
  return { delta: { tool_calls: [call] }, finish_reason: "tool_calls" };
}

const requests = [];
const server = createServer(async (request, response) => {
  const body = JSON.parse(Buffer.concat(await request.toArray()));
  requests.push({ atMs: performance.now(), body });
  response.writeHead(200, { "content-type": "text/event-stream" });
  response.end(`data: ${JSON.stringify({ choices: [replyTo(body)] })}\n\ndata: [DONE]\n\n`);
});
await once(server.listen(0, "127.0.0.1"), "listening");
const baseUrl = `http://127.0.0.1:${server.address().port}/v1`;

function write(path, text) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}

const scratch = mkdtempSync(join(tmpdir(), "artel-bench-"));
const local = { baseUrl, api: "openai-completions", apiKey: "none", models: [{ id: "pi" }] };
write(join(scratch, "home/.pi/agent/models.json"), JSON.stringify({ providers: { local } }));
const env = {
  PATH: process.env.PATH,
  HOME: join(scratch, "home"),
  PI_OFFLINE: "1",
  ARTEL_MODEL: "openai/artel",
  OPENAI_BASE_URL: baseUrl,
  OPENAI_API_KEY: "none",
};
const encoding = getEncoding("o200k_base");

async function measure({ args }) {
  const cwd = mkdtempSync(join(scratch, "repo-"));
  for (const [name, text] of Object.entries(FILES)) write(join(cwd, name), text);
  execFileSync("sh", ["-c", "git init -q && git add -A && git -c user.name=U -c user.email=u@u commit -qm Start"], {
    cwd,
  });
  requests.length = 0;
  const startMs = performance.now();
  const running = promisify(execFile)(process.execPath, args, { cwd, env });
  running.child.stdin.end();
  await running;
  execFileSync(process.execPath, ["-e", 'require("node:assert").equal(require("./sum.js")(2, 2), 4)'], { cwd });
  const tokens = requests.map(({ body }) => encoding.encode(JSON.stringify([body.messages, body.tools])).length);
  return { ms: requests[0].atMs - startMs, calls: tokens.length, tokens: tokens.reduce((sum, each) => sum + each) };
}

try {
  const rounds = [];
  for (let round = 0; round < ROUNDS; round++)
    rounds.push({ artel: await measure(SYSTEMS.artel), pi: await measure(SYSTEMS.pi) });
  const row = (key) => {
    const [artel, pi] = ["artel", "pi"].map((name) => Math.round(median(rounds.map((round) => round[name][key]))));
    return { artel, pi, ratio: Number((artel / pi).toFixed(2)) };
  };
  console.table({ "ms to the first call": row("ms"), "model calls": row("calls"), "input tokens": row("tokens") });
} finally {
  server.close();
  rmSync(scratch, { recursive: true });
}
