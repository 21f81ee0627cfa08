import { randomUUID } from "node:crypto";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, onTestFinished } from "vitest";
import { Link, readSettings } from "../../packages/log/kafka/driver/index.ts";
import { recordsOf } from "../../packages/log/kafka/kafka.fixture.ts";
import { openLayout } from "../../packages/log/kafka/layout.ts";
import { type KafkaRuns, type KafkaRunsOptions, openKafkaRuns } from "../../packages/sdk/kafka.ts";
import { loadTeam } from "../../packages/teams/index.ts";
import type { Event } from "../../schemas/events.ts";
import { jsonLines, type Scene, until } from "../support/scene.ts";
import { anyBroker, newPrefix } from "./broker.mjs";

/** Call it inside `describe`. Its `brokers` are set once the tests run. */
export function sharedBroker() {
  const broker = { brokers: "", close: async () => {} };
  beforeAll(async () => void Object.assign(broker, await anyBroker()));
  afterAll(() => broker.close());
  return broker;
}

export async function eventsOf(runs: KafkaRuns, run: string, options = {}) {
  const events: Event[] = [];
  for await (const event of runs.events(run, options)) events.push(event);
  return events;
}

/** The scene's team on topics of its own. Workers are processes; gateways are the run service, in this process. */
export async function clusterOf(
  world: Scene,
  brokers: string,
  settings: Record<string, string> = {},
  prefix = newPrefix(),
) {
  const env = { ARTEL_KAFKA_PARTITIONS: "2", ...settings };
  const address = { brokers, prefix, env };
  const flags = ["--kafka", brokers, "--prefix", address.prefix];
  const team = await loadTeam(world.teamFile);
  const gateway = async (options: Partial<KafkaRunsOptions> = {}) => {
    const runs = await openKafkaRuns({ ...address, data: world.data, ...options });
    onTestFinished(() => runs.close());
    return runs;
  };
  const runs = await gateway();
  const start = (run: string, request = `Request ${run}.`) => {
    const workspace = join(world.root, "workspaces", run);
    mkdirSync(workspace, { recursive: true });
    return { type: "start" as const, id: randomUUID(), run, request, constraints: [], team, workspace };
  };
  const worker = (...more: string[]) => {
    const started = world.start(["worker", ...flags, ...more], env);
    const logged = (message: string) =>
      jsonLines(started.output.stderr.replace(/^[^{].*$|[^\n]*$(?!\n)/gm, "")).filter(({ msg }) => msg === message);
    return { ...started, logged };
  };
  /** Straight from a topic, past any projection. */
  const records = async (name: "events" | "dead-letters") => {
    const link = new Link(readSettings(address));
    try {
      const layout = await openLayout(link);
      const partitions = name === "events" ? layout.partitions : [0];
      const all = await Promise.all(partitions.map((partition) => recordsOf(link, layout.place(name, partition))));
      return all.flat().map(({ value }) => JSON.parse(String(value)));
    } finally {
      link.close();
    }
  };
  return {
    ...{ address, flags, env, runs, gateway, start, worker, records },
    /** Each run's events, as the topic has them. */
    async logs() {
      const logs = new Map<string, Event[]>();
      for (const event of await records("events")) logs.set(event.run, [...(logs.get(event.run) ?? []), event]);
      return logs;
    },
    events: (run: string, options = {}) => eventsOf(runs, run, options),
    types: async (run: string) => (await eventsOf(runs, run)).map(({ type }) => type),
    reaches: (run: string, status: string) =>
      until(() => runs.summary(run).then((summary) => summary.status === status && summary)),
  };
}
