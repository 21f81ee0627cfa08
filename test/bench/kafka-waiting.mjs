// Many runs wait on one worker of 50 slots. A gateway is up once the restarts, which are the worker's, have been timed.
// The method is in support/waiting.mjs.
import { join } from "node:path";
import { startWorker } from "../../dist/packages/sdk/kafka.js";
import { loadTeam } from "../../dist/packages/teams/index.js";
import { say, until, withKafka } from "./support/kafka.mjs";
import { startServer } from "./support/server.mjs";
import { allReach, measureWaiting, writeTeams } from "./support/waiting.mjs";

export default ({ scratch }) =>
  withKafka(scratch, async (newCluster) => {
    const { folder, teams } = await writeTeams(scratch, loadTeam);
    const cluster = await newCluster(() => say("Done."));
    const { runs, brokers, prefix } = cluster;
    const data = join(scratch, "data");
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
      async seed(team, ids, clock) {
        await log.down();
        const seeder = await startWorker({ brokers, prefix, data, clock, env: process.env });
        await log.start(team, ids);
        await allReach(log, ids, "waiting");
        await seeder.close();
        log.up();
      },
      start: (team, ids) => cluster.start(ids, teams[team]),
      send: (run) => runs.submit({ type: "send", id: `send-${run}`, run, name: "parcel", data: true }),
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
