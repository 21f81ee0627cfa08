import { readFileSync } from "node:fs";
import type { ConnectionOptions } from "node:tls";
import type { SASLOptions } from "kafkajs";
import { ArtelError, messageOf } from "../../../../schemas/errors.ts";
import { bearerSasl } from "./bearer.ts";

type Env = Readonly<Record<string, string | undefined>>;

export interface KafkaAddress {
  /** `HOST:PORT`, or several with commas between them. */
  readonly brokers: string;
  /** Names the topics, the consumer group and the transactional ids. */
  readonly prefix: string;
  /** Holds the `ARTEL_KAFKA_*` settings. */
  readonly env: Env;
}

export interface Settings {
  readonly brokers: readonly string[];
  readonly prefix: string;
  readonly tls: ConnectionOptions | undefined;
  readonly sasl: SASLOptions | undefined;
  readonly partitions: number | undefined;
  readonly replicas: number | undefined;
}

const MAX_PARTITIONS = 1024;
const MAX_REPLICAS = 9;
const MECHANISMS = ["plain", "scram-sha-256", "scram-sha-512", "oauthbearer"] as const;

const wrong = (problem: string, remedy: string): ArtelError => new ArtelError("invalid_request", problem, remedy);

export function readSettings({ brokers, prefix, env }: KafkaAddress): Settings {
  if (!/^[A-Za-z0-9][\w.-]{0,199}$/.test(prefix))
    throw wrong(
      `${JSON.stringify(prefix)} cannot name Kafka topics.`,
      "Use up to 200 letters, digits, '_', '.' or '-'.",
    );
  return {
    brokers: brokers.split(",").map((broker) => checkBroker(broker.trim())),
    prefix,
    tls: readTls(env),
    sasl: readSasl(env),
    partitions: readCount(env, "ARTEL_KAFKA_PARTITIONS", MAX_PARTITIONS),
    replicas: readCount(env, "ARTEL_KAFKA_REPLICAS", MAX_REPLICAS),
  };
}

function checkBroker(broker: string): string {
  const port = Number(/^[\w.-]+:(\d+)$/.exec(broker)?.[1]);
  if (port >= 1 && port <= 65_535) return broker;
  throw wrong(
    `${JSON.stringify(broker)} is not the address of a broker.`,
    "Write HOST:PORT, with commas between several.",
  );
}

function readCount(env: Env, name: string, most: number): number | undefined {
  if (!env[name]) return undefined;
  const count = Number(env[name]);
  if (Number.isInteger(count) && count >= 1 && count <= most) return count;
  throw wrong(`${name} is ${JSON.stringify(env[name])}.`, `Give a whole number from 1 to ${most}.`);
}

function readFile(env: Env, name: string, kind = "a PEM file"): Buffer | undefined {
  const path = env[name];
  try {
    return path ? readFileSync(path) : undefined;
  } catch (error) {
    throw wrong(`The file in ${name} cannot be read: ${messageOf(error)}.`, `Give the path of ${kind}.`);
  }
}

function readTls(env: Env): ConnectionOptions | undefined {
  const flag = env.ARTEL_KAFKA_TLS || undefined;
  if (flag && !["true", "1", "false", "0"].includes(flag))
    throw wrong(`ARTEL_KAFKA_TLS is ${JSON.stringify(flag)}.`, "Set it to true or false.");
  if (flag === "false" || flag === "0") return undefined;
  const [ca, cert, key] = ["CA", "CERT", "KEY"].map((part) => readFile(env, `ARTEL_KAFKA_TLS_${part}`));
  if (!cert !== !key) throw wrong("Only one of ARTEL_KAFKA_TLS_CERT and ARTEL_KAFKA_TLS_KEY is set.", "Set both.");
  return flag || ca || cert ? { ca, cert, key } : undefined;
}

/** The file is read at each sign-in, since tokens expire. */
function readBearer(env: Env): SASLOptions {
  const readToken = (): string => {
    const token = readFile(env, "ARTEL_KAFKA_TOKEN_FILE", "a file that holds the token")?.toString().trim() ?? "";
    if (/^[!-~]+$/.test(token)) return token;
    throw wrong("OAUTHBEARER needs a token.", "Set ARTEL_KAFKA_TOKEN_FILE to a file that holds only the token.");
  };
  readToken();
  const listed = env.ARTEL_KAFKA_SASL_EXTENSIONS;
  const extensions = listed ? listed.split(",").map((each) => each.trim()) : [];
  if (!extensions.every((each) => /^[A-Za-z]+=[ -~]+$/.test(each)))
    throw wrong(
      `ARTEL_KAFKA_SASL_EXTENSIONS is ${JSON.stringify(listed)}.`,
      "Write NAME=VALUE, with commas between several.",
    );
  return bearerSasl(readToken, extensions);
}

function readSasl(env: Env): SASLOptions | undefined {
  const { ARTEL_KAFKA_SASL: name, ARTEL_KAFKA_USERNAME: username, ARTEL_KAFKA_PASSWORD: password } = env;
  if (!name && !username && !password && !env.ARTEL_KAFKA_TOKEN_FILE) return undefined;
  const mechanism = MECHANISMS.find((each) => each === name?.toLowerCase());
  if (!mechanism)
    throw wrong(`ARTEL_KAFKA_SASL is ${name ? JSON.stringify(name) : "not set"}.`, `Choose ${MECHANISMS.join(", ")}.`);
  if (mechanism === "oauthbearer") return readBearer(env);
  if (!username || !password)
    throw wrong("SASL needs a user and a password.", "Set ARTEL_KAFKA_USERNAME and ARTEL_KAFKA_PASSWORD.");
  return { mechanism, username, password };
}
