// Two sets of topics hold 48 runs that are in a model call. In one, 20,000 runs then start and finish, so they lie
// between the live runs and the end of the log. A takeover is timed from a new worker's "started" line until all 48 have
// called the model again: the group is empty, so neither the session timeout nor Node's start-up dilutes the ratio.
// The two take turns; the figures are medians of seven. A new run must wait for the whole index, and is timed too.
import { atMost, median } from "./support/figures.mjs";
import { named, reach, say, until, withKafka } from "./support/kafka.mjs";

const FINISHED = 20_000;
const LIVE = named("live", 48);
const TAKEOVERS = 7;
const TARGET = 1.5;

async function prepare(newCluster, finished) {
  const calledMs = new Map();
  const cluster = await newCluster(({ run }) => {
    calledMs.set(run, Date.now());
    return run.startsWith("live") ? undefined : say("Done.");
  });
  const first = cluster.worker();
  const done = named("done", finished);
  await cluster.start(LIVE);
  await until(() => calledMs.size === LIVE.length);
  await cluster.start(done);
  await until(() => calledMs.size === LIVE.length + finished, 200);
  await until(async () => (await first.metrics()).artel_worker_working_runs === LIVE.length, 200);
  await first.stop("SIGTERM");

  return async (round) => {
    calledMs.clear();
    const worker = cluster.worker();
    await until(() => calledMs.size === LIVE.length);
    const startedMs = Date.parse(worker.logged("started")[0].time);
    const liveMs = Math.max(...calledMs.values()) - startedMs;
    await cluster.start([`new-${round}`]);
    await until(() => calledMs.has(`new-${round}`));
    await reach(cluster.runs, [`new-${round}`], "completed");
    await worker.stop("SIGTERM");
    return { liveMs, newMs: calledMs.get(`new-${round}`) - startedMs };
  };
}

export default ({ scratch }) =>
  withKafka(scratch, async (newCluster) => {
    const takeOvers = [await prepare(newCluster, 0), await prepare(newCluster, FINISHED)];
    const young = [];
    const old = [];
    for (let round = 0; round < TAKEOVERS; round++) {
      young.push(await takeOvers[0](round));
      old.push(await takeOvers[1](round));
    }
    const of = (results, key) => median(results.map((result) => result[key]));
    const value = of(old, "liveMs") / of(young, "liveMs");
    return [
      { measure: "Kafka: takeover after no finished runs", value: of(young, "liveMs"), unit: "ms" },
      atMost("Kafka: takeover after 20,000, against none", value, TARGET),
      {
        measure: "Kafka: first new run after that takeover, against none",
        value: of(old, "newMs") / of(young, "newMs"),
        unit: "times",
      },
    ];
  });
