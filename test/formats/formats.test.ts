import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { describe, expect, onTestFinished, test } from "vitest";
import { type Asked, scene } from "../support/scene.ts";
import { exampleReply, WORKSPACES } from "./replies.mjs";

const FIXTURES = fileURLToPath(new URL("../fixtures", import.meta.url));

function scripted(asked: Asked) {
  const reply = exampleReply(asked);
  return typeof reply === "string"
    ? { text: reply }
    : { calls: reply.map(([name, args]: [string, object]) => ({ name, args })) };
}

describe.each(readdirSync(FIXTURES))("what format %s stored", (version) => {
  const pathOf = (name: string) => join(FIXTURES, version, name);
  const recorded = (name: string) => JSON.parse(readFileSync(pathOf(name), "utf8"));
  async function opened() {
    const world = await scene({}, { scripted });
    cpSync(pathOf("data"), world.data, { recursive: true });
    return world;
  }

  describe.each(["feature", "content", "notes"])("of the %s example", (example) => {
    test("replays from its exported log", async () => {
      const { stdout } = await (await opened()).artel(["replay", "--file", pathOf(`${example}.jsonl`), "--json"]);
      expect(JSON.parse(stdout)).toMatchObject(recorded(`${example}.json`));
    });

    test("opens as it was left, and resumes to the same end", async () => {
      const { show, artel, resume } = await opened();
      mkdirSync(join(WORKSPACES, example), { recursive: true });
      onTestFinished(() => rmSync(join(WORKSPACES, example), { recursive: true, force: true }));
      const left = await show(example);
      expect(left).toMatchObject(recorded(`${example}.unfinished.json`));
      expect(left.status).toMatch(/running|waiting/);
      for (const { id } of left.questions) await artel(["approve", example, id]);
      const { output, usage } = await resume(0, example);
      const finished = recorded(`${example}.json`);
      expect([output, usage.modelCalls]).toEqual([finished.output, finished.usage.modelCalls]);
    });
  });

  test("keeps the memories of people and of runs", async () => {
    const { stdout } = await (await opened()).artel(["memory", "list"]);
    expect(stdout).toContain("A missing document is usually on the mirror");
    expect(stdout).toContain("on-call.md is only on the mirror");
  });
});
