import { hash } from "node:crypto";
import type { Opaque } from "../../schemas/types.ts";
import { type Message, type ModelReply, type ModelRequest, mediaOf, textOf } from "../core/index.ts";
import { anyMessage } from "./any-message.ts";
import { AI_SDK } from "./apis/ai-sdk.ts";
import { ANTHROPIC, isThinking } from "./apis/anthropic-reader.ts";
import { isOfSearch, SEARCH_TOOL } from "./apis/anthropic-search.ts";
import { OPENAI_CHAT } from "./apis/openai-reader.ts";
import { isSearchCall, OPENAI_RESPONSES, withoutReasoning } from "./apis/responses-reader.ts";
import { toolsWriter } from "./format.ts";
import { asList, asObject, asString, toJson } from "./json.ts";

type Reply = Extract<Message, { role: "assistant" }>;

const FINGERPRINT_CHARS = 22;

/** Claude signs its thinking over the instructions, tools and messages before it, by whichever API it is reached. */
function isSigned({ api, value }: Opaque): boolean {
  if (api === ANTHROPIC) return asList(value).some((block) => asObject(block).signature || asObject(block).data);
  const { reasoning, reasoning_details: details } = asObject(value);
  if (api === OPENAI_CHAT) return asList(details).some((part) => asString(asObject(part).format).startsWith(ANTHROPIC));
  const isClaudes = (part: unknown): boolean =>
    /"(?:signature|redactedData)":/.test(toJson(asObject(part).providerOptions ?? null));
  return api === AI_SDK && asList(reasoning).some(isClaudes);
}

/** Who can read reasoning. A Chat Completions service that wants its own back does so whichever of its models wrote it. */
const sourceOf = (api: string, { provider, model }: ModelRequest): string =>
  api === OPENAI_CHAT ? provider : `${provider}/${model}`;

const digest = (text: string): string => hash("sha256", text, "base64url").slice(0, FINGERPRINT_CHARS);

const writeTools = toolsWriter(({ name, description, parameters }) => [name, description, parameters]);

function contentOf(message: Message): unknown[] {
  const { role } = message;
  const text =
    textOf(message) +
    mediaOf(message)
      .map(({ media }) => media.id)
      .join("");
  if (role === "user") return [role, text];
  if (role === "tool") return [role, text, message.call, message.isError];
  return [role, text, message.calls.map(({ id, name, arguments: args }) => [id, name, args]), Boolean(message.opaque)];
}

const links = new WeakMap<Message, { readonly before: string; readonly after: string }>();

function link(before: string, message: Message): string {
  const known = links.get(message);
  if (known?.before === before) return known.after;
  const after = digest(before + toJson(contentOf(message)));
  links.set(message, { before, after });
  return after;
}

/** Gives the fingerprint of `sent` as it grows. Most conversations never ask, and so pay nothing. */
function fingerprinter({ system, tools, webSearch }: ModelRequest, sent: readonly Message[]): () => string {
  let fingerprint: string | undefined;
  let taken = 0;
  return () => {
    fingerprint ??= digest(writeTools(tools, webSearch && SEARCH_TOOL) + system);
    while (taken < sent.length) fingerprint = link(fingerprint, sent[taken++] as Message);
    return fingerprint;
  };
}

const bareReplies = new WeakMap<Reply, Reply>();

/** The same object each time, so that it is serialised once. */
function bare(reply: Reply): Reply {
  const known = bareReplies.get(reply);
  if (known) return known;
  const { api, value } = reply.opaque ?? {};
  const opaque = api === OPENAI_RESPONSES ? { api, value: withoutReasoning(asList(value).map(asObject)) } : undefined;
  const made = { ...reply, opaque, calls: reply.calls.map(({ opaque: _, ...call }) => call) };
  bareReplies.set(reply, made);
  return made;
}

const hasSearched = ({ opaque }: Reply): boolean =>
  asList(opaque?.value).some((part) => isOfSearch(asObject(part)) || isSearchCall(asObject(part)));

const findings = new WeakMap<Reply, Reply>();

/** What Claude's searches found is not signed over the conversation, so it outlasts the thinking around it. */
function withoutThinking(reply: Reply): Reply {
  const value = asList(reply.opaque?.value).filter((block) => !isThinking(asObject(block)));
  const made = findings.get(reply) ?? { ...reply, opaque: { api: ANTHROPIC, value } };
  findings.set(reply, made);
  return made;
}

const hasReasoning = (message: Message): message is Reply =>
  message.role === "assistant" && (message.opaque !== undefined || message.calls.some(({ opaque }) => opaque));

const hasAnyReasoning = anyMessage(hasReasoning);

export interface Sifted {
  readonly messages: readonly Message[];
  /** Notes on the reply to these messages what its reasoning is good for. */
  mark(reply: ModelReply): ModelReply;
}

function marker(request: ModelRequest, fingerprint: () => string, afresh: boolean): Sifted["mark"] {
  return (reply) => {
    const api = (reply.opaque ?? reply.calls.find(({ opaque }) => opaque)?.opaque)?.api;
    if (api === undefined && !afresh) return reply;
    const opaque = reply.opaque ?? { api: api ?? "", value: null };
    const origin = {
      source: sourceOf(opaque.api, request),
      ...((isSigned(opaque) || reply.isPaused) && { conversation: fingerprint() }),
      ...(afresh && { afresh }),
    };
    return { ...reply, opaque: { ...opaque, origin } };
  };
}

/**
 * Leaves out the reasoning that the service would refuse: another's, or what was signed over a conversation that has
 * since changed in any way. A fingerprint also covers which thinking was sent, so what is kept never has a gap.
 * `afresh` leaves out all of it, in this request and in those that follow its reply.
 */
export function sift(request: ModelRequest, afresh = false): Sifted {
  const all = request.messages;
  if (!hasAnyReasoning(all)) return { messages: all, mark: marker(request, fingerprinter(request, all), afresh) };
  const first = afresh
    ? all.length
    : all.findLastIndex((one) => one.role === "assistant" && one.opaque?.origin?.afresh);
  const messages: Message[] = [];
  const fingerprint = fingerprinter(request, messages);
  const fits = ({ opaque, calls }: Reply): boolean => {
    if (!opaque?.origin) return ![opaque, ...calls.map((call) => call.opaque)].some((one) => one && isSigned(one));
    const { source, conversation } = opaque.origin;
    return source === sourceOf(opaque.api, request) && (conversation === undefined || conversation === fingerprint());
  };
  const sendable = (reply: Reply): Reply => {
    if (messages.length < first || (hasSearched(reply) && !request.webSearch)) return bare(reply);
    if (fits(reply)) return reply;
    const isOwn = reply.opaque?.api === ANTHROPIC && reply.opaque.origin?.source === sourceOf(ANTHROPIC, request);
    return isOwn && hasSearched(reply) ? withoutThinking(reply) : bare(reply);
  };
  for (const message of all) messages.push(hasReasoning(message) ? sendable(message) : message);
  return { messages, mark: marker(request, fingerprint, afresh) };
}
