// Two workers share 48 runs, each of which calls a scripted model that takes half a second, over and over. One worker
// gets kill -9. The figure is the time until every run has made a model call that the dead worker cannot have sent.
import { setTimeout as sleep } from "node:timers/promises";
import { atMost } from "./support/figures.mjs";
import { named, readPage, until, untilBalanced, withKafka } from "./support/kafka.mjs";

const TARGET_S = 15;
/** Requests that were on their way at the kill have arrived by then. */
const SETTLE_MS = 1000;

export default ({ scratch }) =>
  withKafka(scratch, async (newCluster) => {
    const lastCallMs = new Map();
    const cluster = await newCluster(({ run }) => {
      lastCallMs.set(run, performance.now());
      return sleep(500, readPage);
    });
    const workers = [cluster.worker(), cluster.worker()];
    await untilBalanced(workers);
    const ids = named("run", 48);
    await cluster.start(ids);
    await until(() => lastCallMs.size === ids.length);
    if ((await workers[0].metrics()).artel_worker_working_runs === 0) throw new Error("The victim has no runs.");

    const killedMs = performance.now();
    await workers[0].stop("SIGKILL");
    await until(() => [...lastCallMs.values()].every((ms) => ms > killedMs + SETTLE_MS));
    const value = (performance.now() - killedMs) / 1000;
    return [atMost("Kafka: a killed worker's runs move again", value, TARGET_S, "s")];
  });
