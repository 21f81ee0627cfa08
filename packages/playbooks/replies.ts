import type { Database } from "../log/sqlite/driver/index.ts";
import { type KnowledgeRecord, MAX_KNOWLEDGE_RECORD_BYTES } from "../runtime/knowledge-log.ts";
import type { PaidReply } from "../runtime/ports.ts";
import { record, tombstone } from "./records.ts";

// The replies that roles with `reuse` have paid for. Only this log is read by every worker.

/** For what a record has beside its reply. */
const SPARE_BYTES = 1000;

export function newestReply(database: Database, key: string): PaidReply | undefined {
  const found = database.get<{ paid: string }>(
    "SELECT paid FROM replies WHERE key = ? ORDER BY at DESC, rowid DESC LIMIT 1",
    key,
  );
  return found && JSON.parse(found.paid);
}

export const replyRecords = (nonce: string, replies: readonly PaidReply[]): KnowledgeRecord[] =>
  replies
    .filter((paid) => Buffer.byteLength(JSON.stringify(paid)) + SPARE_BYTES < MAX_KNOWLEDGE_RECORD_BYTES)
    .map((paid) => record("reply", `${nonce}.${paid.key}`, JSON.parse(JSON.stringify({ ...paid, nonce }))));

const removals = (rows: readonly { id: string }[]): KnowledgeRecord[] => rows.map(({ id }) => tombstone("reply", id));

export const expiredReplies = (database: Database, now: string): KnowledgeRecord[] =>
  removals(database.all("SELECT id FROM replies WHERE until < ?", now));

export const repliesOfRun = (database: Database, nonce: string): KnowledgeRecord[] =>
  removals(database.all("SELECT id FROM replies WHERE nonce = ?", nonce));
