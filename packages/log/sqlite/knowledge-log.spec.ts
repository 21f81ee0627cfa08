import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { knowledgeLogContract } from "../../playbooks/knowledge-log.fixture.ts";
import { SqliteKnowledgeLog } from "./knowledge-log.ts";

knowledgeLogContract(async () => {
  const data = mkdtempSync(join(tmpdir(), "artel-knowledge-"));
  onTestFinished(() => rmSync(data, { recursive: true, force: true }));
  return () => new SqliteKnowledgeLog(data);
});
