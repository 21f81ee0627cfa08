// `npm run kafka`: a broker in the foreground, on KAFKA_PORT (9092), with its data in KAFKA_DATA (.cache/kafka-PORT).
import { Broker } from "./broker.mjs";
import { missingForKafka } from "./jars.mjs";

function fail(message, code) {
  console.error(message);
  process.exit(code);
}

const port = Number(process.env.KAFKA_PORT || 9092);
if (!Number.isInteger(port) || port < 1 || port > 65_535) fail("KAFKA_PORT must be a number from 1 to 65535.", 2);
const missing = missingForKafka();
if (missing) fail(`Kafka needs ${missing}. Install it, and try again.`, 1);

const folder = process.env.KAFKA_DATA || `.cache/kafka-${port}`;
let phase = "starting";
const broker = new Broker({ folder, port, onLog: (line) => phase === "ready" && console.error(line) });
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) {
  process.on(signal, () => {
    phase = "stopping";
    void broker.stop().then(() => process.exit(0));
  });
}

await broker.start().catch((error) => phase === "stopping" || fail(error.message, 1));
if (phase === "starting") {
  phase = "ready";
  console.log(`Kafka is ready on ${broker.address}, with its data in ${folder}. Ctrl-C stops it.`);
}
await broker.ended;
if (phase === "ready") fail("Kafka has stopped.", 1);
