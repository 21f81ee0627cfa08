import { randomUUID } from "node:crypto";
import { z } from "zod";
import { FilesChanged, IncludedFile, SeenFiles, SmallDiff } from "../../../../schemas/events.ts";
import { Json, parseStored } from "../../../../schemas/json.ts";
import { Media } from "../../../../schemas/media.ts";
import { FinishReason, ModelErrorKind, Opaque, ToolCall, Usage } from "../../../../schemas/model.ts";
import { Playbook } from "../../../../schemas/playbook.ts";
import { Tool } from "../../../../schemas/tool.ts";
import type { Event } from "../../../../schemas/types.ts";
import { ReplyTerms } from "../../../../schemas/upkeep.ts";
import { type NewRecord, type StoredRecord, toJson } from "../driver/index.ts";
import { RECORD_VERSION } from "../format.ts";
import { CHUNK_BYTES } from "../payloads.ts";
import { fewSpans, type Span } from "../spans.ts";

const v = z.literal(RECORD_VERSION);
const text = z.string();
const MAX_SPANS = 8;

/** Says only that a run has a call for the queue, and where its events lie. The call itself follows from those. */
export const Request = z.object({
  v,
  run: text,
  seq: z.int(),
  spans: z.array(z.tuple([z.int().min(0), z.int().min(0)])).min(1),
});
export type Request = z.infer<typeof Request>;

export const queuesOf = (events: readonly Event[]): string[] => [
  ...new Set(events.flatMap(({ data }) => ("queue" in data && data.queue) || [])),
];

export const requestRecord = (run: string, seq: number, spans: readonly Span[]): NewRecord => ({
  key: run,
  value: toJson({ v: RECORD_VERSION, run, seq, spans: fewSpans(spans, MAX_SPANS) }),
});

const ofCall = { usage: Usage.optional(), requestHash: text.optional(), queuedMs: z.number().optional() };
const ModelOutcome = z.union([
  z.object({
    kind: z.literal("reply"),
    text,
    calls: z.array(ToolCall.omit({ id: true })),
    finish: FinishReason,
    opaque: Opaque.optional(),
    ...ofCall,
  }),
  z.object({
    kind: ModelErrorKind,
    message: text,
    status: z.number().optional(),
    isOfRequest: z.boolean().optional(),
    retryAfterMs: z.number().min(0).optional(),
    ...ofCall,
  }),
]);
const news = {
  seen: SeenFiles.optional(),
  files: z.array(IncludedFile).optional(),
  snapshot: text.optional(),
  diff: SmallDiff.optional(),
  mcpTools: z.array(Tool).optional(),
};
const ToolOutcome = z.union([
  z.object({ status: z.literal("ok"), output: Json, pictures: z.array(Media).optional(), ...news }),
  z.object({ status: z.literal("failed"), output: text, notDone: z.literal(true).optional(), ...news }),
  z.object({ status: z.enum(["broken", "unavailable", "unknown"]), output: text, ...news }),
  z.object({
    status: z.literal("held"),
    topic: z.enum(["call", "change", "unconfined"]),
    text,
    token: text.optional(),
    terms: ReplyTerms.optional(),
    ...news,
  }),
]);
const Equipment = z.object({
  tools: z.array(Tool),
  absent: z.array(text).optional(),
  playbook: Playbook.optional(),
  files: z.array(IncludedFile).optional(),
  diff: text.optional(),
});

/** It ends up in the log, and comes from a process that has no right to write there. */
const Result = z.discriminatedUnion("type", [
  z.object({ type: z.literal("model"), result: ModelOutcome }),
  z.object({ type: z.literal("tool"), result: ToolOutcome, changed: FilesChanged.optional() }),
  z.object({ type: z.literal("equipped"), equipment: Equipment }),
  z.object({ type: z.literal("away"), reason: text, retryAtMs: z.number().min(0) }),
  z.object({ type: z.literal("undelivered"), reason: text, wasTaken: z.boolean() }),
  z.object({ type: z.literal("unsent") }),
  z.object({ type: z.literal("broke"), message: text }),
]);

const Answer = z.object({
  v,
  run: text,
  task: text,
  key: text,
  worker: text.max(256),
  receivedChars: z.number().optional(),
  result: Result.optional(),
});
export type Answer = z.infer<typeof Answer>;

/** A large answer goes in parts, each with the header `part`: an id, its number, and how many there are. */
export function answerRecords(answer: { readonly run: string }): NewRecord[] {
  const json = toJson({ v: RECORD_VERSION, ...answer });
  if (json.length <= CHUNK_BYTES) return [{ key: answer.run, value: json }];
  const id = randomUUID();
  const count = Math.ceil(json.length / CHUNK_BYTES);
  return Array.from({ length: count }, (_, index) => ({
    key: answer.run,
    value: json.subarray(index * CHUNK_BYTES, (index + 1) * CHUNK_BYTES),
    headers: { part: `${id} ${index} ${count}` },
  }));
}

const MAX_PARTS = 128;
const MAX_UNFINISHED = 16;

/** Puts answers together again. What is junk, or lacks a part, is dropped. */
export class AnswerReader {
  readonly #parts: Map<string, Buffer[]> = new Map();

  take({ value, headers }: StoredRecord): Answer | undefined {
    const json = headers.part && value ? this.#join(String(headers.part), value) : value;
    return json ? Answer.safeParse(parseStored(json)).data : undefined;
  }

  #join(header: string, value: Buffer): Buffer | undefined {
    const [id = "", index, count] = header.split(" ");
    const parts = this.#parts.get(id) ?? [];
    if (Number(index) !== parts.length || !(Number(count) <= MAX_PARTS)) return undefined;
    this.#parts.delete(id);
    parts.push(value);
    if (parts.length === Number(count)) return Buffer.concat(parts);
    this.#parts.set(id, parts);
    for (const oldest of [...this.#parts.keys()].slice(0, -MAX_UNFINISHED)) this.#parts.delete(oldest);
    return undefined;
  }
}
