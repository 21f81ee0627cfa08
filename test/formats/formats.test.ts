import { cpSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { crc32, gunzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { Database } from "../../packages/log/sqlite/driver/index.ts";
import { MIGRATIONS } from "../../packages/log/sqlite/tables.ts";
import { replay } from "../../packages/sdk/index.ts";
import { scene } from "../support/scene.ts";
import { asScript, exampleReply } from "./replies.mjs";

const FIXTURES = fileURLToPath(new URL("../fixtures", import.meta.url));

/** A run records its workspace's path, so in the test's copy of the log each is moved to a folder of the test's own. */
function moveWorkspaces(data: string, root: string) {
  const db = new Database(join(data, "log.db"), { migrations: MIGRATIONS });
  db.write(() => {
    for (const { run, body } of db.all<{ run: string; body: string }>("SELECT run, body FROM events WHERE seq = 1")) {
      const started = JSON.parse(body);
      started.data.workspace = join(root, run);
      mkdirSync(started.data.workspace);
      const moved = JSON.stringify(started);
      db.run("UPDATE events SET body = ?, crc = ? WHERE run = ? AND seq = 1", moved, crc32(moved), run);
    }
  });
  db.close();
}

describe.each(readdirSync(FIXTURES))("what format %s stored", (version) => {
  const pathOf = (name: string) => join(FIXTURES, version, name);
  const recorded = (name: string) => JSON.parse(readFileSync(pathOf(name), "utf8"));
  async function opened() {
    const world = await scene({}, { scripted: asScript(exampleReply) });
    cpSync(pathOf("data"), world.data, { recursive: true });
    return world;
  }

  describe.each(["feature", "content", "notes"])("of the %s example", (example) => {
    test("replays from its exported log", async () => {
      const { stdout } = await (await opened()).artel(["replay", "--file", pathOf(`${example}.jsonl`), "--json"]);
      expect(JSON.parse(stdout)).toMatchObject(recorded(`${example}.json`));
    });

    test("opens as it was left, and resumes to the same end", async () => {
      const { show, artel, resume, data, root } = await opened();
      const left = await show(example);
      expect(left).toMatchObject(recorded(`${example}.unfinished.json`));
      expect(left.status).toMatch(/running|waiting/);
      moveWorkspaces(data, root);
      for (const { id } of left.questions) await artel(["approve", example, id]);
      const { output, usage } = await resume(0, example);
      const finished = recorded(`${example}.json`);
      expect([output, usage.modelCalls]).toEqual([finished.output, finished.usage.modelCalls]);
    });
  });

  if (version !== "v1")
    test("replays simulated runs that have every type of event", () => {
      const runs = JSON.parse(gunzipSync(readFileSync(pathOf("simulated.json.gz"))).toString());
      expect(runs.length).toBeGreaterThan(0);
      for (const { events, summary } of runs) expect(replay(events)).toMatchObject(summary);
    });

  test("keeps the memories of people and of runs", async () => {
    const { stdout } = await (await opened()).artel(["memory", "list"]);
    expect(stdout).toContain("A missing document is usually on the mirror");
    expect(stdout).toMatch(/on-call.md is only on the mirror +team notes\n/);
  });
});
