import { execFileSync } from "node:child_process";
import { generateKeyPairSync, sign } from "node:crypto";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { kafkaClassPath } from "../../infra/kafka/jars.mjs";
import { describeTopic, isPassing, Link, readSettings } from "../../packages/log/kafka/driver/index.ts";
import { checkQueue, openLayout, openQueue } from "../../packages/log/kafka/layout.ts";
import { canRun, needs } from "../support/needs.ts";
import { freePort, say, scene, until } from "../support/scene.ts";
import { lacksKafka, ownBroker } from "./broker.mjs";
import { clusterOf } from "./cluster.ts";

const newKeys = () => generateKeyPairSync("rsa", { modulusLength: 2048 });

describe.runIf(!lacksKafka({ own: true }) && needs("javac", canRun("javac", "-version")))("a hosted broker", () => {
  const keys = newKeys();
  let folder: string;
  let guarded: string;
  let broker: Awaited<ReturnType<typeof ownBroker>>;

  beforeAll(async () => {
    folder = mkdtempSync(join(tmpdir(), "artel-hosted-"));
    const source = fileURLToPath(new URL("HostedPolicy.java", import.meta.url));
    execFileSync("javac", ["-proc:none", "-cp", await kafkaClassPath(), "-d", folder, source]);
    const jwks = pathToFileURL(join(folder, "jwks.json"));
    const key = { ...keys.publicKey.export({ format: "jwk" }), kid: "one", alg: "RS256" };
    writeFileSync(jwks, JSON.stringify({ keys: [key] }));
    const oauth = "org.apache.kafka.common.security.oauthbearer";
    const properties = {
      "create.topic.policy.class.name": "HostedPolicy",
      "listener.security.protocol.map": "PLAIN:PLAINTEXT,CONTROLLER:PLAINTEXT,SECURE:SASL_PLAINTEXT",
      "listener.name.secure.sasl.enabled.mechanisms": "OAUTHBEARER",
      "listener.name.secure.oauthbearer.sasl.jaas.config": `${oauth}.OAuthBearerLoginModule required unsecuredLoginStringClaim_sub="broker";`,
      "listener.name.secure.oauthbearer.sasl.server.callback.handler.class": `${oauth}.OAuthBearerValidatorCallbackHandler`,
      "sasl.oauthbearer.jwks.endpoint.url": jwks.href,
      "sasl.oauthbearer.expected.audience": "kafka",
      "sasl.oauthbearer.expected.issuer": "issuer",
    };
    const port = await freePort();
    guarded = `127.0.0.1:${port}`;
    const javaOptions = [`-Dorg.apache.kafka.sasl.oauthbearer.allowed.urls=${jwks.href}`];
    broker = await ownBroker({ secure: { port, properties, javaOptions, classes: folder } });
  });
  afterAll(async () => {
    await broker?.close();
    rmSync(folder, { recursive: true, force: true });
  });

  function linkTo(brokers: string, prefix: string, env = {}) {
    const link = new Link(readSettings({ brokers, prefix, env: { ARTEL_KAFKA_PARTITIONS: "1", ...env } }));
    onTestFinished(() => link.close());
    return link;
  }

  function signIn(privateKey = keys.privateKey) {
    const now = Math.floor(Date.now() / 1000);
    const claims = { sub: "artel", iss: "issuer", aud: "kafka", iat: now, exp: now + 3600 };
    const parts = [{ alg: "RS256", kid: "one" }, claims].map((part) => Buffer.from(JSON.stringify(part)));
    const body = parts.map((part) => part.toString("base64url")).join(".");
    const file = join(folder, "token");
    writeFileSync(file, `${body}.${sign("sha256", Buffer.from(body), privateKey).toString("base64url")}\n`);
    return {
      ARTEL_KAFKA_SASL: "oauthbearer",
      ARTEL_KAFKA_TOKEN_FILE: file,
      ARTEL_KAFKA_SASL_EXTENSIONS: "logicalCluster=lkc-1, identityPoolId=pool-1",
    };
  }

  test.each([
    ["confluent", { "segment.ms": "86400000", "compression.type": "producer" }],
    ["msk", { "segment.ms": "604800000", "compression.type": "uncompressed" }],
  ])("topics are created within the limits of %s, with all that those allow", async (prefix, allowed) => {
    const link = linkTo(broker.brokers, prefix);
    const layout = await openLayout(link);
    await openQueue(link, layout, "bank");
    await checkQueue(link, layout, "bank");
    const { config } = await describeTopic(link, `${prefix}.commands`);
    expect(config).toMatchObject({ ...allowed, "retention.ms": "-1", "message.timestamp.type": "LogAppendTime" });
  });

  test("a limit that the log cannot live with is told in the broker's words", async () => {
    const opened = openLayout(linkTo(broker.brokers, "brief"));
    await expect(opened).rejects.toThrow(/brief\.commands: This plan does not allow retention\.ms=-1/);
  });

  test("a bad token is refused for good, and the file is read again at the next sign-in", async () => {
    const link = linkTo(guarded, "token", signIn(newKeys().privateKey));
    const refusal = await openLayout(link).catch((error) => error);
    expect(refusal.message).toMatch(/authentication failed.*invalid_token/);
    expect(isPassing(refusal)).toBe(false);
    signIn();
    expect((await openLayout(link)).partitions).toEqual([0]);
  });

  test("a run passes with OAUTHBEARER, under a policy", async () => {
    const env = signIn();
    const world = await scene({}, { agent: say("Done.") });
    const { runs, start, reaches, flags } = await clusterOf(world, guarded, env, "msk-run");
    world.start(["worker", ...flags], env);
    await until(() => runs.store.isReady);
    await runs.submit(start("r1"));
    await reaches("r1", "completed");
  });
});
