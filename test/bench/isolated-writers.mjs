// Eight steps with no needs each write one file, in a git repository of 200 files. A scripted model on loopback thinks
// for 2 s before each write. The same plan runs once with `exclusive` roles and once with `isolated` ones, each in a new
// repository and data folder, and is timed from the call of `run` to its summary: worktrees, merges and snapshots count.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { defineTeam, openArtel } from "../../dist/packages/sdk/index.js";

const WRITERS = Array.from({ length: 8 }, (_, n) => `w${n}`);
const THINKING_MS = 2000;
const REPOSITORY_FILES = 200;

async function reply(request, response) {
  const { model, messages } = await json(request);
  const hasWritten = messages.some(({ role }) => role === "tool");
  if (!hasWritten) await sleep(THINKING_MS);
  const write = { name: "write_file", arguments: JSON.stringify({ path: `${model}.txt`, content: model }) };
  const choice = hasWritten
    ? { delta: { content: "Written." }, finish_reason: "stop" }
    : { delta: { tool_calls: [{ index: 0, id: "call", function: write }] }, finish_reason: "tool_calls" };
  response.writeHead(200, { "content-type": "text/event-stream" });
  response.end(`data: ${JSON.stringify({ choices: [{ index: 0, ...choice }] })}\n\ndata: [DONE]\n\n`);
}

function makeRepository(folder) {
  mkdirSync(folder, { recursive: true });
  for (let n = 0; n < REPOSITORY_FILES; n++)
    writeFileSync(join(folder, `file-${n}.txt`), `Line of ${n}.\n`.repeat(200));
  const identity = ["-c", "user.name=Bench", "-c", "user.email=bench@example.com"];
  for (const command of ["init -q", "add -A", "commit -qm Start"])
    execFileSync("git", [...identity, ...command.split(" ")], { cwd: folder });
}

async function secondsWith(mode, scratch, baseUrl) {
  const workspace = join(scratch, mode, "workspace");
  makeRepository(workspace);
  const role = (id) => ({ model: `scripted/${id}`, instructions: "Write.", tools: ["write_file"], workspace: mode });
  const team = defineTeam({
    name: "writers",
    providers: { scripted: { api: "openai-chat", baseUrl } },
    plan: WRITERS.map((id) => ({ id, role: id, task: "Write your file." })),
    roles: Object.fromEntries(WRITERS.map((id) => [id, role(id)])),
  });
  const artel = await openArtel({ data: join(scratch, mode, "data"), teams: [team] });
  const startMs = performance.now();
  const { status, error } = await artel.run({ team: "writers", request: "Write the files.", workspace });
  const seconds = (performance.now() - startMs) / 1000;
  await artel.close();
  if (status !== "completed" || WRITERS.some((id) => readFileSync(join(workspace, `${id}.txt`), "utf8") !== id))
    throw new Error(`The ${mode} run did not write every file: ${error?.message ?? status}`);
  return seconds;
}

export default async function ({ scratch }) {
  const server = createServer(reply).listen(0, "127.0.0.1");
  await once(server, "listening");
  const baseUrl = `http://127.0.0.1:${server.address().port}/v1`;
  const inTurn = await secondsWith("exclusive", scratch, baseUrl);
  const isolated = await secondsWith("isolated", scratch, baseUrl);
  server.close();
  const value = isolated / inTurn;
  return [
    { measure: "Eight writers of 2 s, in turn", value: inTurn, unit: "s" },
    { measure: "Eight writers of 2 s, isolated", value: isolated, unit: "s" },
    { measure: "Isolated against in turn", value, unit: "×", target: "under 1/3", met: value < 1 / 3 },
  ];
}
