import { SqliteKnowledgeLog } from "../log/sqlite/knowledge-log.ts";
import { Knowledge } from "../playbooks/index.ts";
import type { KnowledgeLog } from "../runtime/knowledge-log.ts";

export type { Knowledge, KnowledgeService } from "../playbooks/index.ts";

/** Playbooks, memories and scripts. It closes its log, by default a file in `data`, and opens none until first use. */
export const openKnowledge = ({ data, log }: { readonly data: string; readonly log?: KnowledgeLog }): Knowledge =>
  new Knowledge(log ?? new SqliteKnowledgeLog(data), data);
