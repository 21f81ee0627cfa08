// A real broker for tests and benchmarks.
import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Broker, freePort, newCluster } from "../../infra/kafka/broker.mjs";
import { missingForKafka } from "../../infra/kafka/jars.mjs";

export { freePort };

/** For `describe.skipIf`. It says why it skips, and throws instead under ARTEL_NO_SKIP=1. */
export function lacksKafka({ own = false } = {}) {
  const missing = !own && process.env.KAFKA_BROKERS ? undefined : missingForKafka();
  if (!missing) return false;
  if (process.env.ARTEL_NO_SKIP === "1") throw new Error(`The Kafka tests need ${missing}.`);
  console.warn(`Skipping the Kafka tests: they need ${missing}.`);
  return true;
}

/** Topics of one test's own. */
export const newPrefix = () => `test-${randomBytes(6).toString("hex")}`;

/** A broker that the caller may stop and start again. `close` ends it and removes its data. `archive` has the data to start with. */
export async function ownBroker({ archive, ...options } = {}) {
  const folder = mkdtempSync(join(tmpdir(), "artel-kafka-"));
  if (archive) execFileSync("tar", ["-xzf", archive, "-C", folder]);
  const broker = new Broker({ folder, port: await freePort(), ...options });
  const close = async () => {
    await broker.stop("SIGKILL");
    rmSync(folder, { recursive: true, force: true });
  };
  await broker.start().catch((error) => close().then(() => Promise.reject(error)));
  return { brokers: broker.address, folder, start: () => broker.start(), stop: (signal) => broker.stop(signal), close };
}

/** Brokers that form one cluster. They need one another to start. */
export async function ownBrokers(size) {
  const cluster = await newCluster(size);
  return Promise.all(cluster.controllerPorts.map((_, node) => ownBroker({ cluster, node })));
}

/** The brokers in KAFKA_BROKERS, or else one of the caller's own. */
export async function anyBroker() {
  const brokers = process.env.KAFKA_BROKERS;
  return brokers ? { brokers, close: async () => {} } : ownBroker();
}
