import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { Playbook } from "../../schemas/playbook.ts";
import { SqliteKnowledgeLog } from "../log/sqlite/knowledge-log.ts";
import { Knowledge } from "./knowledge.ts";

export function scratch() {
  const folder = mkdtempSync(join(tmpdir(), "artel-knowledge-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export function open(data = scratch(), log = new SqliteKnowledgeLog(data)) {
  const knowledge = new Knowledge(log, data);
  onTestFinished(() => knowledge.close());
  const team = { name: "crew", tools: { migrate: {} }, mcp: { github: {} } };
  const call = (name: string, args: object, more = {}) =>
    knowledge.run({
      tool: { name },
      args,
      team,
      role: "clerk",
      run: "r1",
      playbook: { name: "notes", step: "fetch" },
      ...more,
    } as never);
  const tldrs = async (query = {}) => (await knowledge.listMemories(query)).memories.map(({ tldr }) => tldr);
  return { knowledge, data, log, call, tldrs };
}

export const note = (tldr: string, more = {}) => ({ playbook: "notes", step: "fetch", tldr, detail: "", ...more });

export const notes = Playbook.parse({
  name: "notes",
  steps: [
    { id: "fetch", goal: "Get the documents", actions: ["List them", "Download each"], tools: ["fetch_pdf"] },
    { id: "migrate", goal: "Перенести таблицы", check: "count_rows" },
  ],
});
