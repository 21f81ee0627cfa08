import { expect, test } from "vitest";
import { readSettings } from "./settings.ts";

const good = { brokers: "one:9092, two:9093", prefix: "artel", env: {} };
const sasl = { ARTEL_KAFKA_SASL: "SCRAM-SHA-512", ARTEL_KAFKA_USERNAME: "ann", ARTEL_KAFKA_PASSWORD: "secret" };

test("reads brokers, TLS and SASL, and takes an empty variable as not set", () => {
  const env = { ...sasl, ARTEL_KAFKA_TLS: "true", ARTEL_KAFKA_PARTITIONS: "" };
  expect(readSettings({ ...good, env })).toMatchObject({
    brokers: ["one:9092", "two:9093"],
    tls: {},
    sasl: { mechanism: "scram-sha-512", username: "ann", password: "secret" },
    partitions: undefined,
  });
  expect(readSettings(good)).toMatchObject({ tls: undefined, sasl: undefined });
});

test.each([
  [{ brokers: "localhost" }, /HOST:PORT/],
  [{ brokers: "kafka://localhost:9092" }, /HOST:PORT/],
  [{ brokers: "localhost:99999" }, /HOST:PORT/],
  [{ prefix: "../up" }, /cannot name Kafka topics/],
  [{ env: { ARTEL_KAFKA_PARTITIONS: "0" } }, /ARTEL_KAFKA_PARTITIONS/],
  [{ env: { ARTEL_KAFKA_TLS: "yes please" } }, /true or false/],
  [{ env: { ARTEL_KAFKA_TLS_CA: "no-such-file.pem" } }, /ARTEL_KAFKA_TLS_CA cannot be read/],
  [{ env: { ...sasl, ARTEL_KAFKA_SASL: "gssapi" } }, /scram-sha-256/],
  [{ env: { ARTEL_KAFKA_SASL: "oauthbearer" } }, /needs a token/],
  [{ env: { ...sasl, ARTEL_KAFKA_PASSWORD: "" } }, /ARTEL_KAFKA_PASSWORD/],
])("refuses %j", (wrong, message) => {
  expect(() => readSettings({ ...good, ...wrong })).toThrow(message);
});
