// Records a format version's topics, with the build of its release:
//   node test/formats/record-kafka.mjs test/fixtures/vN PATH/TO/dist
// The broker's own files are kept, since the index names offsets, and transaction markers take offsets too.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { startScriptedModel } from "../../examples/scripted/model-server.mjs";
import { Broker, freePort } from "../../infra/kafka/broker.mjs";
import { booksReply, isLastTurn, PLAYBOOK, PREFIX, TEAM } from "./kafka-team.mjs";

const target = resolve(process.argv[2], "kafka");
const dist = resolve(process.argv[3]);
const { openKafkaRuns } = await import(join(dist, "packages/sdk/kafka.js"));
const { buildTeam } = await import(join(dist, "packages/teams/index.js"));
// Fails if it exists: the fixtures of a released format are never recorded again.
mkdirSync(target);

const folder = mkdtempSync(join(tmpdir(), "artel-record-"));
const broker = new Broker({ folder, port: await freePort() });
await broker.start();
const reply = (asked) => {
  if (isLastTurn(asked) && asked.text.includes("interrupted run")) worker.kill("SIGKILL");
  return booksReply(asked);
};
const env = {
  PATH: process.env.PATH,
  ARTEL_KAFKA_PARTITIONS: "2",
  OPENAI_BASE_URL: await startScriptedModel(reply, { pauseMs: 0 }),
};
const runs = await openKafkaRuns({ brokers: broker.address, prefix: PREFIX, env, data: join(folder, "gateway") });
await runs.knowledge.putPlaybook(PLAYBOOK);
await runs.knowledge.putMemories([{ playbook: "audit", step: "confirm", tldr: "Prices are net", detail: "" }]);
const flags = ["--kafka", broker.address, "--prefix", PREFIX, "--data", join(folder, "worker")];
const worker = spawn(process.execPath, [join(dist, "services/cli/main.js"), "worker", ...flags], {
  env,
  stdio: "ignore",
});
const killed = once(worker, "exit");

const team = buildTeam(TEAM);
const start = (run) =>
  runs.submit({
    type: "start",
    id: `start ${run}`,
    run,
    request: `Audit the books of the ${run} run.`,
    constraints: [],
    team,
    workspace: "/",
  });
async function reaches(run, status) {
  while ((await runs.summary(run)).status !== status) await sleep(50);
  return runs.summary(run);
}
async function answer(run) {
  const [{ id: question }] = (await reaches(run, "waiting")).questions;
  await runs.submit({ type: "reply", id: `reply ${run}`, run, question, reply: { text: "Euros." } });
}

for (const run of ["finished", "waiting", "interrupted"]) await start(run);
await answer("finished");
await reaches("finished", "completed");
await reaches("waiting", "waiting");
await answer("interrupted");
await killed;
await start("untaken");

const summaries = {};
for (const run of ["finished", "waiting", "interrupted", "untaken"]) summaries[run] = await runs.summary(run);
writeFileSync(join(target, "summaries.json"), `${JSON.stringify(summaries, null, 2)}\n`);
await runs.close();
await broker.stop();
// The broker makes its indexes again.
const leftOut = ["*.index", "*.timeindex", ".kafka_cleanshutdown"].map((name) => `--exclude=${name}`);
execFileSync("tar", [
  "-czf",
  join(target, "broker.tar.gz"),
  "-C",
  folder,
  "--owner=0",
  "--group=0",
  ...leftOut,
  "data",
]);
rmSync(folder, { recursive: true });
