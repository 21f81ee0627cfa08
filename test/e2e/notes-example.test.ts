import { cpSync } from "node:fs";
import { join } from "node:path";
import Driver from "libsql";
import { describe, expect, test } from "vitest";
import { canRun, needs } from "../support/needs.ts";
import { all, byTurn, call, say, scene } from "../support/scene.ts";

const done = call("step_done", { evidence: "The tools say so." });
const stage = (document, text, quote) => call("stage_notes", { document, notes: [{ text, quote, tags: ["ops"] }] });
const DOCUMENTS = ["backups.md", "on-call.md", "releases.md"];

const untilMigrated = [
  call("list_documents"),
  all(...DOCUMENTS.map((name) => call("fetch_document", { name }))),
  done,
  call("recall", { query: "missing documents" }),
  call("fetch_document", { name: "on-call.md", site: "mirror" }),
  call("remember", { tldr: "on-call.md is only on the mirror", detail: "" }),
  done,
  all(...DOCUMENTS.map((name) => call("read_file", { path: `inbox/${name}` }))),
  all(
    stage("backups.md", "Backups last 35 days.", "Backups are kept for 35 days."),
    stage("on-call.md", "Shifts last a week.", "Shifts are seven days long."),
    stage("releases.md", "Releases go out on Tuesdays.", "Релизы выходят по вторникам."),
  ),
  done,
  done,
  stage("on-call.md", "Shifts last a week.", "A shift lasts one week"),
  done,
  call("migrate"),
];

/** The example as it ships, with only its model replaced. */
async function example(replies, ...flags) {
  const world = await scene({}, { archivist: byTurn(...replies) });
  cpSync(new URL("../../examples/notes", import.meta.url), world.workspace, { recursive: true });
  await world.artel(["memory", "import", "memories.yaml"]);
  const args = ["run", "Bring the documents in.", "--id", "r1", "--model", "openai/archivist", "--json", ...flags];
  const counts = () => {
    const app = new Driver(join(world.workspace, "app/app.db"));
    const found = ["documents", "notes", "tags"].map((table) => app.prepare(`SELECT * FROM ${table}`).all().length);
    app.close();
    return found;
  };
  return { ...world, counts, run: async (exit = 0) => JSON.parse((await world.artel(args, exit)).stdout) };
}

describe.runIf(needs("Python 3 with sqlite3", canRun("python3", "-c", "import sqlite3")))("examples/notes", () => {
  test("gets past a missing document and a made-up quote, and migrates every table", async () => {
    const { run, requests, counts, artel } = await example([...untilMigrated, done, say("Done.")], "--sandbox", "none");
    expect((await run()).output).toBe("Done.");
    const told = requests().map(({ latest }) => latest);
    expect(told[0]).toContain("A missing document is usually on the mirror");
    expect(told[2]).toContain("on-call.md was not found on the primary site.");
    expect(told[3]).toContain("on-call.md has not been fetched.");
    expect(told[4]).toContain('with site "mirror"');
    expect(told[11]).toContain("on-call.md, note 1: its quote is not in the document.");
    expect(counts()).toEqual([3, 3, 3]);
    expect((await artel(["memory", "list"])).stdout).toMatch(/fetch +run r1 +on-call.md is only on the mirror/);
    expect(JSON.parse((await artel(["diagnose", "r1", "--json"])).stdout).findings).toEqual([]);
  });

  test("a migration that skips a table is caught, and is mended only with approval", async () => {
    const fix = () => call("propose_fix", { path: "tools/migrate.py", problem: "It skips tags.", content: sound });
    const replies = [...untilMigrated, done, fix, call("migrate"), done, say("Done.")];
    const { run, read, write, requests, counts, artel, resume } = await example(replies, "--sandbox", "none");
    const sound = read("tools/migrate.py");
    write("tools/migrate.py", sound.replace(', "tags": "document"', ""));

    const { questions } = await run(3);
    expect(requests().at(-1).latest).toContain("The table tags lacks 3 of its 3 rows.");
    expect(questions[0].text).toMatch(/^\+TABLES.*"tags"/m);
    expect(counts()).toEqual([3, 3, 0]);
    await artel(["approve", "r1", questions[0].id]);
    expect((await resume()).output).toBe("Done.");
    expect(counts()).toEqual([3, 3, 3]);
  });

  const hasSandbox = canRun("bwrap", "--unshare-all", "--ro-bind", "/", "/", "true");
  test.runIf(needs("bubblewrap", hasSandbox))("in the sandbox, only migrate can change the application", async () => {
    const script = "#!/bin/sh\necho > app/app.db\n";
    const { run, requests, counts } = await example([
      ...untilMigrated,
      call("save_script", { name: "reset_app", description: "Empties the database.", script }),
      call("reset_app"),
      done,
      say("Done."),
    ]);
    expect((await run()).output).toBe("Done.");
    expect(requests().at(-2).latest).toMatch(/read-only/i);
    expect(counts()).toEqual([3, 3, 3]);
  });
});
