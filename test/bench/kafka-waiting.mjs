// Many runs wait on one worker of 50 slots. A gateway is up once the restarts, which are the worker's, have been timed.
// The method is in support/waiting.mjs.
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { startWorker } from "../../dist/packages/sdk/kafka.js";
import { loadTeam } from "../../dist/packages/teams/index.js";
import { eachOf, say, until, withKafka } from "./support/kafka.mjs";
import { startServer } from "./support/server.mjs";
import { allReach, measureWaiting, writeTeams } from "./support/waiting.mjs";

const WAVE = 2000;

export default ({ scratch }) =>
  withKafka(scratch, async (newCluster) => {
    const { folder, teams } = await writeTeams(scratch, loadTeam);
    const cluster = await newCluster(() => say("Done."));
    const { runs, brokers, prefix } = cluster;
    const data = join(scratch, "data");
    const brief = { request: "Wait.", constraints: [], workspace: folder };
    // On a busy machine this process may fall behind the topics for longer than a request waits.
    const post = (command) =>
      runs.store
        .post(command)
        .catch((error) =>
          error.code === "unavailable" ? sleep(1000).then(() => post(command)) : Promise.reject(error),
        );
    let worker;
    let gateway;
    const log = {
      pids: () => ({ "the worker": worker.pid, "the gateway": gateway.pid }),
      up() {
        worker ??= cluster.worker("--max-runs", "50");
      },
      async down() {
        await worker?.stop("SIGTERM");
        worker = undefined;
      },
      // By a worker with room for each wave, since one that is full reads each run a second time.
      async seed(team, ids, clock) {
        await log.down();
        const seeder = clock && (await startWorker({ brokers, prefix, data, clock, maxRuns: WAVE, env: process.env }));
        if (!seeder) worker = cluster.worker("--max-runs", String(WAVE));
        for (let at = 0; at < ids.length; at += WAVE) {
          const wave = ids.slice(at, at + WAVE);
          await log.start(team, wave);
          await allReach(log, wave, "waiting");
        }
        await (seeder ? seeder.close() : log.down());
        log.up();
      },
      start: (team, ids) => eachOf(ids, (run) => post({ type: "start", id: run, run, team: teams[team], ...brief })),
      send: (run) => post({ type: "send", id: `send-${run}`, run, name: "parcel", data: true }),
      statusOf: (id) => runs.store.find(id)?.entry.status,
      events: (id) => [...runs.store.read(id)],
      async afterRestarts() {
        const flags = ["--kafka", brokers, "--prefix", prefix, "--teams", folder, "--data", data];
        gateway = await startServer(["gateway", ...flags], scratch);
        await until(async () => (await fetch(`${gateway.url}/readyz`)).ok, 200);
      },
    };
    try {
      return await measureWaiting("Kafka", log);
    } finally {
      await gateway?.stop("SIGKILL");
    }
  });
