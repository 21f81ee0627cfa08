import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import kafkajs from "kafkajs";
import { describe, expect, onTestFinished, test } from "vitest";
import { asAdmin } from "../../packages/log/kafka/driver/admin.fixture.ts";
import { Link, plainSend, readSettings } from "../../packages/log/kafka/driver/index.ts";
import { canRun, needs } from "../support/needs.ts";
import { byTurn, call, freePort, say, scene, scratchFolder, shellTool, until } from "../support/scene.ts";
import { lacksKafka, ownBroker } from "./broker.mjs";
import { clusterOf } from "./cluster.ts";

function newCertificate(folder: string, name: string) {
  const [key, cert, both] = ["key", "crt", "pem"].map((suffix) => join(folder, `${name}.${suffix}`)) as [
    string,
    string,
    string,
  ];
  const subject = ["-subj", `/CN=${name}`, "-addext", "subjectAltName=IP:127.0.0.1"];
  const args = [
    "req",
    "-x509",
    "-newkey",
    "rsa:2048",
    "-nodes",
    "-days",
    "1",
    "-keyout",
    key,
    "-out",
    cert,
    ...subject,
  ];
  execFileSync("openssl", args, { stdio: "ignore" });
  writeFileSync(both, Buffer.concat([readFileSync(key), readFileSync(cert)]));
  return { key, cert, both };
}

describe.runIf(!lacksKafka({ own: true }) && needs("OpenSSL", canRun("openssl", "version")))("a guarded broker", () => {
  test("a run passes over mutual TLS with SASL, and wrong settings are named", async () => {
    const folder = scratchFolder();
    const server = newCertificate(folder, "server");
    const client = newCertificate(folder, "client");
    const port = await freePort();
    const listener = {
      "ssl.keystore.type": "PEM",
      "ssl.keystore.location": server.both,
      "ssl.truststore.type": "PEM",
      "ssl.truststore.location": client.cert,
      "ssl.client.auth": "required",
      "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-512",
      "plain.sasl.jaas.config":
        'org.apache.kafka.common.security.plain.PlainLoginModule required user_ann="ann-secret";',
      "scram-sha-512.sasl.jaas.config": "org.apache.kafka.common.security.scram.ScramLoginModule required;",
    };
    const properties = Object.fromEntries(
      Object.entries(listener).map(([key, value]) => [`listener.name.secure.${key}`, value]),
    );
    const broker = await ownBroker({
      secure: { port, properties, scram: "SCRAM-SHA-512=[name=bob,password=bob-secret]" },
    });
    onTestFinished(() => broker.close());

    const ann = {
      ...{ ARTEL_KAFKA_TLS_CA: server.cert, ARTEL_KAFKA_TLS_CERT: client.cert, ARTEL_KAFKA_TLS_KEY: client.key },
      ...{ ARTEL_KAFKA_SASL: "plain", ARTEL_KAFKA_USERNAME: "ann", ARTEL_KAFKA_PASSWORD: "ann-secret" },
    };
    const bob = {
      ...ann,
      ARTEL_KAFKA_SASL: "scram-sha-512",
      ARTEL_KAFKA_USERNAME: "bob",
      ARTEL_KAFKA_PASSWORD: "bob-secret",
    };
    const world = await scene({}, { agent: say("Done.") });
    const { runs, start, reaches, flags } = await clusterOf(world, `127.0.0.1:${port}`, ann);
    world.start(["worker", ...flags], bob);
    await until(() => runs.store.isReady);
    await runs.submit(start("r1"));
    await reaches("r1", "completed");

    const refused = await world.artel(["worker", ...flags], 1, { ...ann, ARTEL_KAFKA_PASSWORD: "wrong-secret" });
    expect(refused.stderr).toMatch(/authentication failed/i);
    expect(refused.stderr).not.toContain("wrong-secret");
    const distrustful = world.start(["worker", ...flags], { ...ann, ARTEL_KAFKA_TLS_CA: client.cert });
    await until(() => /self.signed certificate/.test(distrustful.output.stderr));
  }, 300_000);

  test("a queue's worker needs only the rights that the manual lists", async () => {
    const server = newCertificate(scratchFolder(), "server");
    const port = await freePort();
    const properties = {
      "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
      "super.users": "User:ANONYMOUS",
      "listener.name.secure.ssl.keystore.type": "PEM",
      "listener.name.secure.ssl.keystore.location": server.both,
      "listener.name.secure.sasl.enabled.mechanisms": "PLAIN",
      "listener.name.secure.plain.sasl.jaas.config":
        'org.apache.kafka.common.security.plain.PlainLoginModule required user_bank="bank-secret";',
    };
    const broker = await ownBroker({ secure: { port, properties } });
    onTestFinished(() => broker.close());
    const world = await scene(
      { roles: { agent: { queue: "bank", tools: ["pay"] } }, tools: { pay: shellTool("echo Paid.") } },
      { agent: byTurn(call("pay"), say("Done.")) },
    );
    const { runs, start, reaches, worker, address } = await clusterOf(world, broker.brokers);
    const { prefix } = address;
    const { AclOperationTypes: may, AclResourceTypes: on, AclPermissionTypes, ResourcePatternTypes } = kafkajs;
    const rights = [
      ...["queue.bank", "events", "payloads", "meta", "library"].map((name) => [may.READ, on.TOPIC, name]),
      ...["answers.bank", "signals"].map((name) => [may.WRITE, on.TOPIC, name]),
      [may.READ, on.GROUP, "queue.bank"],
    ];
    const acl = rights.map(([operation, resourceType, name]) => ({
      ...{ operation, resourceType, resourceName: `${prefix}.${name}`, principal: "User:bank", host: "*" },
      ...{ resourcePatternType: ResourcePatternTypes.LITERAL, permissionType: AclPermissionTypes.ALLOW },
    }));
    await asAdmin(broker.brokers, (admin) => admin.createAcls({ acl }));
    const env = {
      ...{ ARTEL_KAFKA_TLS_CA: server.cert, ARTEL_KAFKA_SASL: "plain" },
      ...{ ARTEL_KAFKA_USERNAME: "bank", ARTEL_KAFKA_PASSWORD: "bank-secret" },
    };

    // Before the queue has topics, which it may not create.
    const bank = world.start(["worker", "--kafka", `127.0.0.1:${port}`, "--prefix", prefix, "--queue", "bank"], env);
    await until(() => bank.output.stderr);
    worker();
    await runs.submit(start("r1"));
    await Promise.race([reaches("r1", "completed"), bank.done.then(({ stderr }) => expect.fail(stderr))]);

    const link = new Link(readSettings({ brokers: `127.0.0.1:${port}`, prefix, env }));
    onTestFinished(() => link.close());
    for (const name of ["commands", "events"]) {
      const sent = plainSend(link, { retryMs: 0 })({ topic: `${prefix}.${name}`, partition: 0 }, [
        { key: "r1", value: Buffer.from("{}") },
      ]);
      await expect(sent).rejects.toThrow(/authoriz/i);
    }
  }, 300_000);
});
