import { createHash } from "node:crypto";
import { ArtelError } from "../../schemas/errors.ts";
import { newerLog } from "../../schemas/read-event.ts";
import type { JsonObject, Memory, NewMemory, Playbook, SavedScript } from "../../schemas/types.ts";
import { type KnowledgeRecord, MAX_KNOWLEDGE_RECORD_BYTES } from "../runtime/knowledge-log.ts";

const VERSION = 1;

interface Values {
  readonly playbook: Playbook & { readonly at: string };
  readonly memory: Memory;
  readonly script: SavedScript;
}
type Kind = keyof Values;

/** A record as it is read. It has no value if it is a tombstone. */
export type Entry = { [K in Kind]: { kind: K; id: string; value: Values[K] | undefined } }[Kind];

export const digest = (...parts: string[]): string =>
  createHash("sha256").update(JSON.stringify(parts)).digest("hex").slice(0, 16);

/** SQLite text can hold neither a NUL nor half a surrogate pair. */
export const storable = (text: string): string => text.replace(/[\0\p{Surrogate}]/gu, "\ufffd");

export const scriptId = (team: string, role: string, name: string): string => `${team}/${role}/${name}`;

const lineOf = (tldr: string): string => storable(tldr).normalize("NFC").replace(/\s+/g, " ").trim();

export const memoryId = (playbook: string, step: string, tldr: string): string => digest(playbook, step, lineOf(tldr));

export function memoryOf({ playbook, step, tldr, detail, run, at }: NewMemory, now: string): Memory {
  return {
    id: memoryId(playbook, step, tldr),
    playbook,
    step,
    tldr: lineOf(tldr),
    detail: storable(detail),
    source: run ? "run" : "person",
    run: run ? storable(run) : null,
    at: at ?? now,
  };
}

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
  const [, kind, id] = /^(playbook|memory|script)\/(.+)$/.exec(key) ?? [];
  const { v, ...fields } = value ?? { v: VERSION };
  if (!kind || v !== VERSION) {
    throw newerLog(`The knowledge record "${key}" has format ${v}, and this release reads format ${VERSION}`);
  }
  return { kind, id, value: value ? fields : undefined } as Entry;
}
