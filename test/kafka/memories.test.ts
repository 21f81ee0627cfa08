import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { tryLock } from "../../packages/log/sqlite/driver/index.ts";
import { all, byTurn, call, freePort, say, scene, until } from "../support/scene.ts";
import { anyBroker, lacksKafka, newPrefix } from "./broker.mjs";

const script = byTurn(
  call("recall", { query: "зеркало" }),
  all(
    call("remember", { tldr: "The mirror has it", detail: "Документ лежит на зеркале." }),
    call("save_script", { name: "from_mirror", description: "Fetches.", script: "#!/bin/sh\necho fetched\n" }),
  ),
  call("step_done", { evidence: "It is here." }),
  say("Done."),
);

describe.skipIf(lacksKafka())("knowledge on Kafka", () => {
  test("what one worker's run learns reaches a run on another", { timeout: 300_000 }, async () => {
    const { brokers, close } = await anyBroker();
    onTestFinished(close);
    const agent = { playbook: "notes", tools: ["recall", "remember", "save_script"] };
    const { start, artel, write, requests, root, teams, data } = await scene({ roles: { agent } }, { agent: script });
    const cluster = ["--kafka", brokers, "--prefix", newPrefix()];
    const token = { ARTEL_TOKEN: "a-test-token" };
    const headers = { authorization: `Bearer ${token.ARTEL_TOKEN}`, "content-type": "application/json" };
    const service = (...args) => start([...args, ...cluster], { ARTEL_KAFKA_PARTITIONS: "1", ...token });
    const port = await freePort();
    const url = `http://127.0.0.1:${port}`;
    const get = (path) => fetch(url + path, { headers }).catch(() => undefined);
    const remote = async (...args) => JSON.parse((await artel([...args, "--server", url, "--json"], 0, token)).stdout);
    const run = async (id) => {
      const body = JSON.stringify({ team: "team", request: "Fetch it.", id });
      expect((await fetch(`${url}/v1/runs`, { method: "POST", headers, body })).status).toBe(202);
      await until(async () => (await (await get(`/v1/runs/${id}`)).json()).status === "completed", 120_000);
    };

    service("gateway", "--teams", teams, "--port", String(port), "--workspaces", join(root, "runs"));
    await until(async () => (await get("/readyz"))?.ok);
    write("notes.yaml", "name: notes\nsteps: [{ id: fetch, goal: Fetch the document }]");
    await remote("playbook", "import", "notes.yaml");
    const first = service("worker");
    await run("r1");
    expect(requests()[0].text).not.toContain("The mirror has it");

    // The first worker freezes, as if while it was writing the agents.db that it shares with the gateway.
    first.child.kill("SIGSTOP");
    const lock = await until(() => tryLock(join(data, "agents.db.lock")));
    onTestFinished(() => lock.release());
    await remote("memory", "add", "--playbook", "notes", "--step", "fetch", "--tldr", "Mind the size");
    const elsewhere = join(root, "elsewhere");
    service("worker", "--data", elsewhere);
    await run("r2");

    const [opening, recalled] = requests().slice(4);
    expect(opening.text).toMatch(/Mind the size\n- The mirror has it/);
    expect(opening.tools).toContain("from_mirror");
    expect(recalled.latest).toMatch(/from run r1.*Документ лежит на зеркале/s);
    expect(await remote("memory", "list")).toMatchObject([{ run: "r2" }, { source: "person" }]);
    expect(["agents.db", "library.db"].map((name) => existsSync(join(elsewhere, name)))).toEqual([true, false]);
  });
});
