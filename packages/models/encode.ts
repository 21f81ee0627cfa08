import { createHash, type Hash } from "node:crypto";
import type { Team } from "../../schemas/team.ts";
import type { Message, ModelRequest } from "../core/index.ts";
import type { Format } from "./format.ts";
import { declaredProvider } from "./providers.ts";

/** 128 bits of SHA-256: enough to tell requests apart, in a field that every turn stores. */
const HASH_CHARS = 32;

/** The part of a conversation's last request that its next one starts with. */
interface Prefix {
  readonly format: Format;
  readonly head: string;
  readonly editedSeq: number;
  readonly messages: readonly Message[];
  readonly bytes: Buffer;
  /** Has taken in exactly `bytes`. */
  readonly hash: Hash;
}

/** By a conversation's first message, so that it is freed with the conversation. */
const prefixes = new WeakMap<Message, Prefix>();

function prefixFor(format: Format, head: string, { messages, editedSeq }: ModelRequest, settled: number): Prefix {
  const known = messages[0] && prefixes.get(messages[0]);
  const isReusable =
    known?.format === format &&
    known.head === head &&
    known.editedSeq === editedSeq &&
    known.messages.length <= settled &&
    known.messages.every((message, index) => message === messages[index]);
  if (isReusable) return known;
  const bytes = Buffer.from(head);
  return { format, head, editedSeq, messages: [], bytes, hash: createHash("sha256").update(bytes) };
}

/** Serialises and hashes only what the conversation has gained since its last request. */
export function encode(team: Team, request: ModelRequest): { readonly bytes: Buffer; readonly hash: string } {
  const { format, baseUrl } = declaredProvider(team, request.provider);
  const { messages } = request;
  const write = (from: number, to: number, end = ""): Buffer => {
    let text = "";
    for (let index = from; index < to; index++) text += format.message(request, index);
    return Buffer.from(text + end);
  };
  const settled = format.settled(request);
  const prefix = prefixFor(format, format.head(request, baseUrl), request, settled);
  const [gained, rest] = [write(prefix.messages.length, settled), write(settled, messages.length, format.tail)];
  const bytes = Buffer.concat([prefix.bytes, gained, rest]);
  const hash = prefix.hash.update(gained).copy().update(rest).digest("hex").slice(0, HASH_CHARS);
  if (messages[0]) {
    const kept = bytes.subarray(0, bytes.length - rest.length);
    prefixes.set(messages[0], { ...prefix, messages: messages.slice(0, settled), bytes: kept });
  }
  return { bytes, hash };
}

/** The body exactly as it is sent, and the hash that the log records of it. Neither depends on the environment. */
export function encodeRequest(team: Team, request: ModelRequest): { body: string; hash: string } {
  const { bytes, hash } = encode(team, request);
  return { body: bytes.toString(), hash };
}
