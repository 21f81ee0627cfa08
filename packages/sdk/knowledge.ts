import { SqliteKnowledgeLog } from "../log/sqlite/knowledge-log.ts";
import { Knowledge } from "../playbooks/index.ts";
import type { KnowledgeLog } from "../runtime/knowledge-log.ts";

export type { Knowledge, KnowledgeService } from "../playbooks/index.ts";

export interface KnowledgeOptions {
  /** The data folder, where `agents.db` lies. */
  readonly data: string;
  /** By default a file in the data folder. Closing the knowledge closes it. */
  readonly log?: KnowledgeLog | undefined;
}

/** Playbooks, memories and saved scripts. No file is opened until the first use. */
export const openKnowledge = ({ data, log = new SqliteKnowledgeLog(data) }: KnowledgeOptions): Knowledge =>
  new Knowledge(log, data);
