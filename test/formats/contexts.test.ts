import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { describe, expect, onTestFinished, test } from "vitest";
import { lacksKafka, ownBroker } from "../kafka/broker.mjs";
import { freePort, scene } from "../support/scene.ts";
import { ARTEL_TOKEN, clientOf, PREFIX, shopReply, TEAM } from "./contexts-team.mjs";
import { asScript } from "./replies.mjs";

const FIXTURE = fileURLToPath(new URL("../fixtures/v3/contexts", import.meta.url));
const ACME = { tenant: "acme", order: "1" };

async function served(command: "serve" | "gateway", team = {}) {
  const world = await scene({}, { scripted: asScript(shopReply) });
  writeFileSync(world.teamFile, JSON.stringify({ ...TEAM, ...team }));
  const flags = [];
  if (command === "serve") cpSync(join(FIXTURE, "data"), world.data, { recursive: true });
  else {
    const broker = await ownBroker({ archive: join(FIXTURE, "broker.tar.gz") });
    onTestFinished(broker.close);
    flags.push("--kafka", broker.brokers, "--prefix", PREFIX);
    world.start(["worker", ...flags, "--data", join(world.root, "worker")]);
  }
  const port = String(await freePort());
  world.start([command, "--teams", world.teams, "--port", port, "--workspaces", join(world.root, "runs"), ...flags], {
    ARTEL_TOKEN,
  });
  const client = clientOf(`http://127.0.0.1:${port}`);
  await client.ready();
  /** The memories and scripts that reach the model of a run with this context. */
  const seenBy = async (context) => {
    await client.run(`look-${world.requests().length}`, "Look.", context);
    const { text, tools } = world.requests().at(-1);
    return [...new Set(`${text} ${tools}`.match(/(digits|pay)_\w+/g))].sort();
  };
  return { ...world, ...client, seenBy };
}

describe("what runs with contexts saved before scopes were kept", () => {
  async function takesItsRunsContext(command: "serve" | "gateway") {
    const { send, erase, run, seenBy } = await served(command);
    // Before anything has asked for a memory.
    await erase("acme");
    const { memories } = await send("GET", "/v1/memories");
    expect(memories).toMatchObject(JSON.parse(readFileSync(join(FIXTURE, `${command}.json`), "utf8")).memories);
    const contexts = (saved) => Object.fromEntries(saved.map(({ run, scope }) => [run, scope?.context ?? null]));
    const ofRuns = { acme: ACME, globex: { tenant: "globex" }, plain: {}, deleted: null, reused: null };
    expect(contexts(memories)).toEqual({ ...ofRuns, null: null });
    expect(contexts((await send("GET", "/v1/scripts")).scripts)).toEqual(ofRuns);

    expect(await seenBy(ACME)).toEqual(["digits_acme", "digits_people", "pay_acme"]);
    expect(await seenBy({ tenant: "globex" })).toEqual(["digits_globex", "digits_people", "pay_globex"]);
    expect(await seenBy(undefined)).toEqual(["digits_people", "digits_plain", "pay_plain"]);
    expect(await seenBy({ tenant: "initech" })).toEqual(["digits_people"]);

    await run("again", "Save acme.", ACME);
    await run("other", "Save globex.", ACME);
    for (const [kind, people] of [
      ["memories", [null]],
      ["scripts", []],
    ]) {
      const runs = (await send("GET", `/v1/${kind}`))[kind].map(({ run }) => run);
      expect(runs.sort()).toEqual(["again", "deleted", "globex", "other", "plain", "reused", ...people].sort());
    }
  }

  test("takes the context of its run, in a data folder", () => takesItsRunsContext("serve"));

  test.skipIf(lacksKafka({ own: true }))("takes the context of its run, on Kafka", { timeout: 300_000 }, () =>
    takesItsRunsContext("gateway"),
  );

  test("is shared by the keys that its team names now, unless its run is gone", async () => {
    const { seenBy } = await served("serve", { memory: { by: [] } });
    const seen = await seenBy({ tenant: "initech" });
    expect(seen.filter((name) => name.startsWith("pay_"))).toEqual(["pay_acme", "pay_globex", "pay_plain"]);
    expect(seen).toEqual(expect.arrayContaining(["digits_acme", "digits_globex", "digits_plain"]));
    expect(seen.join()).not.toMatch(/deleted|reused/);
  });

  test("is the same memory as in an export of that time, and keeps its scope through a new one", async () => {
    const { artel, write, data, root } = await scene({}, {});
    cpSync(join(FIXTURE, "data"), data, { recursive: true });
    const json = async (...args) => JSON.parse((await artel([...args, "--json"])).stdout);
    const { memories } = JSON.parse(readFileSync(join(FIXTURE, "serve.json"), "utf8"));
    write("old.json", JSON.stringify(memories.map(({ id, source, ...memory }) => memory)));
    expect(await json("memory", "import", "old.json")).toMatchObject({ unchanged: 6 });

    write("new.yaml", (await artel(["memory", "export"])).stdout);
    const elsewhere = ["--data", join(root, "elsewhere")];
    expect(await json("memory", "import", "new.yaml", ...elsewhere)).toMatchObject({ added: 6 });
    expect(await json("memory", "export", ...elsewhere)).toEqual(await json("memory", "export"));
    const { stdout } = await artel(["memory", "list", ...elsewhere]);
    expect(stdout).toMatch(/card of acme +team shop, tenant=acme, order=1\n/);
    expect(stdout).toMatch(/card of deleted +no run \(its context is not known\)\n/);
    expect(stdout).toMatch(/Any card +every run\n/);
  });
});
