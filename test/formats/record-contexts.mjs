// Records what runs with contexts have saved, in a data folder and on Kafka, with the build of a release:
//   node test/formats/record-contexts.mjs test/fixtures/vN PATH/TO/dist
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { startScriptedModel } from "../../examples/scripted/model-server.mjs";
import { Broker, freePort } from "../../infra/kafka/broker.mjs";
import { ARTEL_TOKEN, clientOf, PREFIX, shopReply, TEAM } from "./contexts-team.mjs";

const target = resolve(process.argv[2], "contexts");
const artel = resolve(process.argv[3], "services/cli/main.js");
// Fails if it exists: the fixtures of a released format are never recorded again.
mkdirSync(target);

const folder = mkdtempSync(join(tmpdir(), "artel-record-"));
const teams = join(folder, "teams");
mkdirSync(teams);
writeFileSync(join(teams, "shop.json"), JSON.stringify(TEAM));
const env = {
  PATH: process.env.PATH,
  ARTEL_TOKEN,
  ARTEL_KAFKA_PARTITIONS: "2",
  OPENAI_BASE_URL: await startScriptedModel(shopReply, { pauseMs: 0 }),
};
const start = (...args) => spawn(process.execPath, [artel, ...args], { env, stdio: "ignore" });

async function record(command, flags, others = []) {
  const port = String(await freePort());
  const server = start(command, "--teams", teams, "--port", port, "--workspaces", join(folder, command), ...flags);
  const { ready, run, erase, send } = clientOf(`http://127.0.0.1:${port}`);
  await ready();
  await run("acme", "Save acme.", { tenant: "acme", order: "1" });
  await run("globex", "Save globex.", { tenant: "globex" });
  await run("plain", "Save plain.");
  for (const id of ["deleted", "reused"]) {
    await run(id, `Save ${id}.`, { tenant: "initech" });
    await erase(id);
  }
  await run("reused", "Look.", { tenant: "globex" });
  await send("POST", "/v1/memories", { playbook: "shop", step: "clerk", tldr: "Any card", detail: "digits_people" });
  writeFileSync(join(target, `${command}.json`), JSON.stringify(await send("GET", "/v1/memories"), null, 2));
  for (const child of [server, ...others]) {
    child.kill("SIGTERM");
    await once(child, "exit");
  }
}

await record("serve", ["--data", join(folder, "sqlite")]);
for (const file of ["log.db", "library.db", "agents.db"])
  cpSync(join(folder, "sqlite", file), join(target, "data", file));

const broker = new Broker({ folder, port: await freePort() });
await broker.start();
const cluster = ["--kafka", broker.address, "--prefix", PREFIX, "--data", join(folder, "kafka")];
await record("gateway", cluster, [start("worker", ...cluster)]);
await broker.stop();
// The broker makes its indexes again.
const leftOut = ["*.index", "*.timeindex", ".kafka_cleanshutdown"].map((name) => `--exclude=${name}`);
const archive = join(target, "broker.tar.gz");
execFileSync("tar", ["-czf", archive, "-C", folder, "--owner=0", "--group=0", ...leftOut, "data"]);
rmSync(folder, { recursive: true });
