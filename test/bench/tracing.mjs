// What tracing adds to a turn. The built command runs 50 steps of 20 turns, one after another, each turn a model call
// over HTTP and a `list_files`. The scripted model answers at once, so a turn is nothing but Artel's own work: the worst
// case. The time runs from the first model request to the last, which leaves start-up out. Traced runs send spans and
// metrics as OTLP protobuf to a collector in this process. Rounds alternate, and the figure is the median of their ratios.
import { execFile } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

const ARTEL = fileURLToPath(new URL("../../dist/services/cli/main.js", import.meta.url));
const STEPS = 50;
const TURNS = 20;
const ROUNDS = 7;
const MOST_PERCENT = 15;

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
const occurrences = (bytes, text) => bytes.toString("latin1").split(text).length - 1;

function reply(isLast) {
  const calls = [{ index: 0, id: "call", function: { name: "list_files", arguments: "{}" } }];
  const choice = { delta: isLast ? { content: "Done." } : { tool_calls: calls }, finish_reason: "stop" };
  const chunk = { choices: [choice], usage: { prompt_tokens: 100, completion_tokens: 10 } };
  return `data: ${JSON.stringify(chunk)}\n\ndata: [DONE]\n\n`;
}

export default async function ({ scratch }) {
  let askedAtMs = [];
  let traces = [];
  const server = createServer(async (request, response) => {
    const body = Buffer.concat(await request.toArray());
    if (request.url === "/v1/traces") traces.push(body);
    if (request.url !== "/chat/completions") return response.end();
    askedAtMs.push(performance.now());
    response.writeHead(200, { "content-type": "text/event-stream" }).end(reply(askedAtMs.length % TURNS === 0));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${server.address().port}`;

  const teamFile = join(scratch, "team.json");
  const cwd = join(scratch, "workspace");
  const step = (_, n) => ({ id: `s${n}`, role: "agent", task: "Look.", needs: n > 0 ? [`s${n - 1}`] : [] });
  const plan = Array.from({ length: STEPS }, step);
  const roles = { agent: { tools: ["list_files"] } };
  writeFileSync(teamFile, JSON.stringify({ name: "bench", model: "openai/scripted", plan, roles }));
  mkdirSync(cwd);

  async function turnMs(id, isTraced) {
    askedAtMs = [];
    traces = [];
    const env = { PATH: process.env.PATH, OPENAI_BASE_URL: url, OPENAI_API_KEY: "scripted" };
    if (isTraced) env.OTEL_EXPORTER_OTLP_ENDPOINT = url;
    const args = [ARTEL, "run", "Look around.", "-t", teamFile, "--data", join(scratch, id)];
    await promisify(execFile)(process.execPath, args, { cwd, env });
    const chats = occurrences(Buffer.concat(traces), "chat scripted");
    if (askedAtMs.length !== STEPS * TURNS || chats !== (isTraced ? askedAtMs.length : 0))
      throw new Error(`${id} made ${askedAtMs.length} model calls, and exported ${chats} of them.`);
    return (askedAtMs.at(-1) - askedAtMs[0]) / (askedAtMs.length - 1);
  }

  const rounds = [];
  for (let round = 0; round < ROUNDS; round++) {
    const times = {};
    for (const kind of round % 2 ? ["plain", "traced"] : ["traced", "plain"])
      times[kind] = await turnMs(`${kind}-${round}`, kind === "traced");
    rounds.push(times);
  }
  server.close();
  const added = 100 * (median(rounds.map(({ plain, traced }) => traced / plain)) - 1);
  return [
    { measure: "A turn without tracing", value: median(rounds.map(({ plain }) => plain)), unit: "ms" },
    {
      measure: "What tracing adds to a turn",
      value: added,
      unit: "%",
      target: `at most ${MOST_PERCENT}`,
      met: added <= MOST_PERCENT,
    },
  ];
}
