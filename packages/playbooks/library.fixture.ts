import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { Playbook } from "../../schemas/playbook.ts";
import { EmbeddedLibraryLog } from "../log/embedded/library-log.ts";
import { Library } from "./library.ts";

export function scratch() {
  const folder = mkdtempSync(join(tmpdir(), "artel-library-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export function open(data = scratch(), log = new EmbeddedLibraryLog(data)) {
  const library = new Library(log, data);
  onTestFinished(() => library.close());
  const team = { name: "crew", tools: { migrate: {} }, mcp: { github: {} } };
  const call = (name: string, args: object, more = {}) =>
    library.run({
      tool: { name },
      args,
      team,
      role: "clerk",
      run: "r1",
      playbook: { name: "notes", step: "fetch" },
      ...more,
    } as never);
  const tldrs = async (query = {}) => (await library.listMemories(query)).memories.map(({ tldr }) => tldr);
  return { library, data, log, call, tldrs };
}

export const note = (tldr: string, more = {}) => ({ playbook: "notes", step: "fetch", tldr, detail: "", ...more });

export const notes = Playbook.parse({
  name: "notes",
  steps: [
    { id: "fetch", goal: "Get the documents", actions: ["List them", "Download each"], tools: ["fetch_pdf"] },
    { id: "migrate", goal: "Перенести таблицы", check: "count_rows" },
  ],
});
