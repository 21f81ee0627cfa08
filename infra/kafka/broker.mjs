// One Apache Kafka node (KRaft, broker and controller in one process) on loopback, for development and tests.
import { execFile, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { delimiter, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";
import { kafkaClassPath } from "./jars.mjs";

const HOST = "127.0.0.1";
const START_LIMIT_MS = 180_000;
const KEPT_LOG_LINES = 40;
const STARTED = "Kafka Server started";
const JAVA_OPTIONS = [
  "-Xms128m",
  "-Xmx512m",
  "-XX:+UseSerialGC",
  "-XX:TieredStopAtLevel=1",
  "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
  "-Dorg.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer=info",
];

export async function freePort() {
  const server = createServer().listen(0, HOST);
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

export async function newCluster(size) {
  const controllerPorts = await Promise.all(Array.from({ length: size }, freePort));
  return { id: randomBytes(16).toString("base64url"), controllerPorts };
}

const propertiesOf = ({ folder, port, node, controllerPorts, secure, properties }) => {
  const replicas = controllerPorts.length;
  const inSync = Math.ceil(controllerPorts.length / 2);
  const listeners = [`PLAIN://${HOST}:${port}`, ...(secure ? [`SECURE://${HOST}:${secure.port}`] : [])];
  return {
    "process.roles": "broker,controller",
    "node.id": node + 1,
    "controller.quorum.voters": controllerPorts.map((each, index) => `${index + 1}@${HOST}:${each}`).join(","),
    "controller.listener.names": "CONTROLLER",
    listeners: [...listeners, `CONTROLLER://${HOST}:${controllerPorts[node]}`].join(","),
    "advertised.listeners": listeners.join(","),
    "inter.broker.listener.name": "PLAIN",
    "listener.security.protocol.map": "PLAIN:PLAINTEXT,CONTROLLER:PLAINTEXT,SECURE:SASL_SSL",
    "log.dirs": join(folder, "data").replaceAll("\\", "/"),
    "auto.create.topics.enable": false,
    "offsets.topic.replication.factor": replicas,
    "offsets.topic.num.partitions": 1,
    "transaction.state.log.replication.factor": replicas,
    "transaction.state.log.min.isr": inSync,
    "transaction.state.log.num.partitions": 1,
    "group.initial.rebalance.delay.ms": 0,
    // A node that was killed may register again only once its old session has run out.
    "broker.session.timeout.ms": 4000,
    "broker.heartbeat.interval.ms": 500,
    "log.cleaner.dedupe.buffer.size": 16 * 1024 * 1024,
    "log.cleaner.backoff.ms": 2000,
    "num.network.threads": 2,
    "num.io.threads": 4,
    ...secure?.properties,
    ...properties,
  };
};

export class Broker {
  #options;
  #child;

  /**
   * `folder` keeps its data between starts. `onLog` gets each line that Kafka prints, and `properties` replace its own.
   * `secure` is `{ port, properties, scram }` of a second listener, with SASL over TLS.
   * It may add `javaOptions`, and a folder of `classes` that its properties name.
   * One of several has the `cluster`'s `{ id, controllerPorts }`, and its own index there as `node`.
   */
  constructor({ folder, port, secure, onLog, cluster, node = 0, properties }) {
    this.#options = { folder: resolve(folder), port, secure, onLog, cluster, node, properties };
    this.address = `${HOST}:${port}`;
  }

  get process() {
    return this.#child;
  }

  /** Resolves once it takes requests. It may be started again after `stop`. */
  async start() {
    const { folder, secure, cluster = await newCluster(1) } = this.#options;
    const classPath = [await kafkaClassPath(), secure?.classes ?? []].flat().join(delimiter);
    const java = [...JAVA_OPTIONS, ...(secure?.javaOptions ?? []), "-cp", classPath];
    const file = join(folder, "server.properties");
    const properties = propertiesOf({ ...this.#options, ...cluster });
    const lines = Object.entries(properties).map(([key, value]) => `${key}=${value}\n`);
    mkdirSync(folder, { recursive: true });
    writeFileSync(file, lines.join(""));
    if (!existsSync(join(folder, "data", "meta.properties"))) {
      const format = ["format", `--cluster-id=${cluster.id}`, `--config=${file}`];
      if (secure?.scram) format.push(`--add-scram=${secure.scram}`);
      await promisify(execFile)("java", [...java, "kafka.tools.StorageTool", ...format]);
    }
    const child = spawn("java", [...java, "kafka.Kafka", file], { stdio: ["ignore", "ignore", "pipe"] });
    const kill = () => child.kill("SIGKILL");
    process.once("exit", kill);
    this.#child = child;
    /** Resolves when the process has ended. */
    this.ended = once(child, "close").then(() => void process.off("exit", kill));
    await this.#untilStarted(child);
  }

  async stop(signal = "SIGTERM") {
    this.#child?.kill(signal);
    await this.ended;
  }

  #untilStarted(child) {
    const lastLines = [];
    const timer = setTimeout(() => child.kill("SIGKILL"), START_LIMIT_MS);
    return new Promise((resolve, reject) => {
      createInterface(child.stderr).on("line", (line) => {
        this.#options.onLog?.(line);
        if (!line.startsWith("\tat ") && lastLines.push(line) > KEPT_LOG_LINES) lastLines.shift();
        if (line.includes(STARTED)) resolve();
      });
      this.ended.then(
        () => reject(new Error(`Kafka did not start on ${this.address}.\n${lastLines.join("\n")}`)),
        reject,
      );
    }).finally(() => clearTimeout(timer));
  }
}
