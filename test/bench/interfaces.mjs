// Times commands, routes and library methods that work on a run, or on all runs: in a data folder of 10 small runs, and in
// one of 10,000 that also has a run of 50,000 events. Each is timed once, cold. It only prints its figures, the slowest first.
import { execFile } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { loadTeam, openArtel } from "../../dist/packages/sdk/index.js";
import { callsReply, startChatServer, textReply } from "./support/chat-server.mjs";
import { timeMs } from "./support/figures.mjs";
import { eachOf, named } from "./support/kafka.mjs";
import { ARTEL, startServer } from "./support/server.mjs";

const EVENTS_PER_TURN = 4;
const HEADERS = { authorization: "Bearer bench", "content-type": "application/json" };

const COMMANDS = [
  ...["show r", "log r", "replay r", "why r agent", "diagnose r", "changes r", "resume r"],
  ...[
    "request r 7",
    "fork r --at 10 --id early",
    "diff r early",
    "say r Why?",
    "tell r More.",
    "cancel early",
    "delete early",
  ],
  ...[
    "runs",
    "runs --status failed",
    "runs --search small",
    "runs --sum-by tenant",
    "resume --all --status failed --yes",
  ],
];
const ROUTES = [
  ...["", "/log", "/events", "/diagnosis", "/changes", "/files/"].map((rest) => `GET /v1/runs/r${rest}`),
  ...["GET /v1/chat/job/r/stream?whole=true", "POST /v1/runs/r/resume", "GET /v1/teams", "GET /metrics"],
  ...["", "?status=failed", "?q=small", "?asks=true", "?since=2020-01-01", "?until=2020-01-01"].map(
    (query) => `GET /v1/runs${query}`,
  ),
];
const drain = async (items) => {
  for await (const _ of items);
};
const METHODS = {
  show: (artel) => artel.show("r"),
  wait: (artel) => artel.wait("r"),
  events: (artel) => drain(artel.events("r")),
  stream: (artel) => drain(artel.stream("r")),
  diagnose: (artel) => artel.diagnose("r"),
  changes: (artel) => artel.changes("r"),
  fork: (artel) => artel.fork("r", { at: 10 }),
  list: (artel) => drain(artel.list()),
  recover: (artel) => artel.recover(),
};

async function timesIn(folder, runs, events) {
  let turnsLeft = events / EVENTS_PER_TURN;
  const service = await startChatServer(({ messages }) => {
    const isSummary = /summary/i.test(JSON.stringify(messages.at(-1)));
    return !isSummary && turnsLeft-- > 0 ? callsReply([["read_file", { path: `f${turnsLeft}` }]]) : textReply("Done.");
  });
  const [data, workspace, teams] = ["data", "workspace", "teams"].map((name) => join(folder, name));
  for (const each of [workspace, teams]) mkdirSync(each, { recursive: true });
  const agent = { tools: ["read_file"], turns: 20_000, contextTokens: 16_000 };
  const file = join(teams, "job.json");
  writeFileSync(file, JSON.stringify({ name: "job", ...service.team, lead: "agent", roles: { agent } }));
  const seeder = await openArtel({ data, teams: [await loadTeam(file)] });
  const long = await seeder.run({ team: "job", id: "r", request: "Read.", workspace });
  if (long.status !== "completed") throw new Error(long.error?.message);
  await eachOf(named("s", runs), (id) =>
    seeder.run({ team: "job", id, request: "A small job.", workspace, context: { tenant: id.at(-1) } }),
  );
  await seeder.close();

  const times = {};
  for (const [name, method] of Object.entries(METHODS)) {
    const artel = await openArtel({ data });
    times[`artel.${name}()`] = await timeMs(() => method(artel));
    await artel.close();
  }
  const server = await startServer(["serve", "--teams", teams, "--data", data], folder);
  for (const route of ROUTES) {
    const [method, path] = route.split(" ");
    times[route] = await timeMs(async () =>
      (await fetch(server.url + path, { method, headers: HEADERS })).arrayBuffer(),
    );
  }
  await server.stop("SIGTERM");
  for (const command of COMMANDS) {
    const args = [ARTEL, "--data", data, ...command.split(" ")];
    times[`artel ${command}`] = await timeMs(() =>
      promisify(execFile)(process.execPath, args, { maxBuffer: 2 ** 30 }).catch((error) => console.error(error.stderr)),
    );
  }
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
