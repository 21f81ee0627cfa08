import { createHash } from "node:crypto";
import { ArtelError } from "../../schemas/errors.ts";
import { newerLog } from "../../schemas/read-event.ts";
import type { JsonObject, Memory, Playbook, SavedScript } from "../../schemas/types.ts";
import { type KnowledgeRecord, MAX_KNOWLEDGE_RECORD_BYTES } from "../runtime/knowledge-log.ts";
import type { PaidReply } from "../runtime/ports.ts";

/** Format 1 has no `scope`. */
const VERSION = 2;

interface Values {
  readonly playbook: Playbook & { readonly at: string };
  readonly memory: Memory;
  readonly script: SavedScript;
  readonly reply: PaidReply & { readonly nonce: string };
}
type Kind = keyof Values;

/** A record as it is read. It has no value if it is a tombstone. */
export type Entry = { [K in Kind]: { kind: K; id: string; value: Values[K] | undefined; isOld: boolean } }[Kind];

export const digest = (...parts: string[]): string =>
  createHash("sha256").update(JSON.stringify(parts)).digest("hex").slice(0, 16);

/** SQLite text can hold neither a NUL nor half a surrogate pair. */
export const storable = (text: string): string => text.replace(/[\0\p{Surrogate}]/gu, "\ufffd");

export const lineOf = (tldr: string): string => storable(tldr).normalize("NFC").replace(/\s+/g, " ").trim();

export function record<K extends Kind>(kind: K, id: string, fields: Values[K]): KnowledgeRecord {
  const value = { v: VERSION, ...fields } as JsonObject;
  if (Buffer.byteLength(JSON.stringify(value)) > MAX_KNOWLEDGE_RECORD_BYTES) {
    const problem = `The ${kind} "${id}" is larger than ${MAX_KNOWLEDGE_RECORD_BYTES} bytes.`;
    throw new ArtelError("invalid_request", problem, "Shorten it, or split it in two.");
  }
  return { key: `${kind}/${id}`, value };
}

export const tombstone = (kind: Kind, id: string): KnowledgeRecord => ({ key: `${kind}/${id}`, value: null });

export function readRecord({ key, value }: KnowledgeRecord): Entry {
  const [, kind, id] = /^(playbook|memory|script|reply)\/(.+)$/.exec(key) ?? [];
  const { v, ...fields }: JsonObject = value ?? { v: VERSION };
  if (!kind || (v !== VERSION && v !== 1)) {
    throw newerLog(`The knowledge record "${key}" has format ${v}, and this release reads up to ${VERSION}`);
  }
  const whole = kind === "playbook" || kind === "reply" ? fields : { ...fields, scope: fields.scope ?? null };
  return { kind, id, value: value ? whole : undefined, isOld: v === 1 } as Entry;
}
