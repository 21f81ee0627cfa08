import { createHash, type Hash } from "node:crypto";
import { own } from "../../schemas/json.ts";
import type { Team } from "../../schemas/types.ts";
import type { Message, ModelRequest } from "../core/index.ts";
import type { Format } from "./format.ts";
import { toJson } from "./json.ts";
import { withPicturesApart } from "./media.ts";
import { withinPictureLimits } from "./picture-limits.ts";
import { formatsOf } from "./providers.ts";
import { type Sifted, sift } from "./reasoning.ts";
import { plainOffer } from "./tool-schema.ts";

/** 128 bits of SHA-256: enough to tell requests apart, in a field that every turn stores. */
const HASH_CHARS = 32;
const GROWTH = 1.5;

/** The part of a conversation's last request that its next one starts with. */
interface Prefix {
  readonly format: Format;
  readonly head: string;
  readonly messages: readonly Message[];
  /** Its first `length` bytes never change, since a request in flight may still be reading them. */
  readonly room: Buffer;
  readonly length: number;
  /** Has taken in exactly those bytes. */
  readonly hash: Hash;
}

/** By a conversation's first message, so that it is freed with the conversation. */
const prefixes = new WeakMap<Message, Prefix>();

function prefixFor(format: Format, head: string, { messages }: ModelRequest, settled: number): Prefix {
  const known = messages[0] && prefixes.get(messages[0]);
  const isReusable =
    known?.format === format &&
    known.head === head &&
    known.messages.length <= settled &&
    known.messages.every((message, index) => message === messages[index]);
  if (isReusable) return known;
  const room = Buffer.from(head);
  return { format, head, messages: [], room, length: room.length, hash: createHash("sha256").update(room) };
}

/** A new copy of each conversation in every turn would keep the garbage collector at work, and hold up all runs. */
function withGained({ room, length }: Prefix, gained: Buffer): Buffer {
  const needed = length + gained.length;
  const target = needed <= room.length ? room : Buffer.allocUnsafe(Math.ceil(needed * GROWTH));
  if (target !== room) room.copy(target, 0, 0, length);
  gained.copy(target, length);
  return target;
}

interface Body {
  readonly parts: readonly Buffer[];
  readonly hash: string;
}

/** Serialises and hashes only what the conversation has gained since its last request. */
function serialise(team: Team, request: ModelRequest, format: Format): Body {
  const { baseUrl, body = {} } = own(team.providers, request.provider) ?? {};
  const { messages } = request;
  const write = (from: number, to: number, end = ""): Buffer => {
    let text = "";
    for (let index = from; index < to; index++) text += format.message(request, index);
    return Buffer.from(text + end);
  };
  const settled = format.settled(request);
  const added = toJson(body).slice(1, -1);
  const head = format.head(request, baseUrl);
  const prefix = prefixFor(format, added ? `{${added},${head.slice(1)}` : head, request, settled);
  const gained = write(prefix.messages.length, settled);
  const rest = write(settled, messages.length, format.tail);
  const room = withGained(prefix, gained);
  const length = prefix.length + gained.length;
  const hash = prefix.hash.update(gained).copy().update(rest).digest("hex").slice(0, HASH_CHARS);
  if (messages[0]) prefixes.set(messages[0], { ...prefix, messages: messages.slice(0, settled), room, length });
  return { parts: [room.subarray(0, length), rest], hash };
}

/** The request as a service will take it. `afresh` leaves all earlier reasoning out. */
export function encode(team: Team, request: ModelRequest, format: Format, afresh = false): Body & Pick<Sifted, "mark"> {
  const { messages: sifted, mark } = sift(withinPictureLimits(request), afresh);
  const messages = format.takesPicturesInResults ? sifted : withPicturesApart(sifted);
  return { ...serialise(team, { ...request, messages, tools: request.tools.map(plainOffer) }, format), mark };
}

/** A call whose hash the log has. */
export interface SentCall {
  readonly team: Team;
  readonly request: ModelRequest;
  readonly recordedHash: string | undefined;
}

function howSent({ team, request, recordedHash }: SentCall): { format: Format; afresh: boolean } | undefined {
  return formatsOf(team, request.provider)
    .flatMap((format) => [false, true].map((afresh) => ({ format, afresh })))
    .find(({ format, afresh }) => encode(team, request, format, afresh).hash === recordedHash);
}

/**
 * The body exactly as it was sent, and its hash. The log does not say which API the environment chose, nor whether
 * reasoning was left out, but a hash does. `sent` is this very call or, if that has no outcome, another to the same provider.
 */
export function encodeRequest(team: Team, request: ModelRequest, sent?: SentCall): { body: string; hash: string } {
  const formats = formatsOf(team, request.provider);
  const known = sent && howSent(sent);
  const format = formats.find((each) => each === known?.format) ?? formats[0];
  const { parts, hash } = encode(team, request, format, sent?.request === request && known?.afresh);
  return { body: parts.join(""), hash };
}
