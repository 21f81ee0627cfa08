import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { describe, expect, onTestFinished, test } from "vitest";
import { lacksKafka, ownBroker } from "../kafka/broker.mjs";
import { clusterOf } from "../kafka/cluster.ts";
import { scene } from "../support/scene.ts";
import { booksReply, LARGE_CHARS, PLAYBOOK, PREFIX } from "./kafka-team.mjs";
import { asScript } from "./replies.mjs";

const FIXTURES = fileURLToPath(new URL("../fixtures", import.meta.url));

describe.skipIf(lacksKafka({ own: true }))("on a real broker", () => {
  test.each(readdirSync(FIXTURES))("new services take over the topics of format %s", async (version) => {
    const folder = join(FIXTURES, version, "kafka");
    const recorded = JSON.parse(readFileSync(join(folder, "summaries.json"), "utf8"));
    const broker = await ownBroker({ archive: join(folder, "broker.tar.gz") });
    onTestFinished(broker.close);
    const world = await scene({}, { scripted: asScript(booksReply) });
    const { runs, worker, reaches, events, types } = await clusterOf(world, broker.brokers, {}, PREFIX);

    for (const run of Object.keys(recorded)) expect(await runs.summary(run)).toMatchObject(recorded[run]);
    expect((await runs.list({ limit: 10 })).runs.map(({ id }) => id).sort()).toEqual(Object.keys(recorded).sort());
    const ledger = (await events("finished")).find((event) => event.type === "tool.completed");
    expect(ledger?.data.output).toHaveLength(LARGE_CHARS);
    expect(await runs.knowledge.playbook("audit")).toEqual(PLAYBOOK);
    const { memories } = await runs.knowledge.listMemories({});
    expect(memories.map(({ tldr }) => tldr).sort()).toEqual(["Prices are net", "The ledger is long"]);
    expect(memories.find(({ run }) => run)?.scope).toEqual({ team: "books", context: {} });

    worker();
    for (const run of ["waiting", "untaken"]) {
      const [{ id: question }] = (await reaches(run, "waiting")).questions;
      await runs.submit({ type: "reply", id: `late reply ${run}`, run, question, reply: { text: "Euros." } });
    }
    for (const run of Object.keys(recorded)) {
      const { output, usage } = await reaches(run, "completed");
      expect([output, usage.modelCalls]).toEqual([recorded.finished.output, recorded.finished.usage.modelCalls]);
    }
    expect(await types("interrupted")).toContain("run.recovered");
  });
});
