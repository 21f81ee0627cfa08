import type { ContentBlock, SessionUpdate, ToolCallUpdate } from "@agentclientprotocol/sdk/unstable";
import type { EventData } from "../../../schemas/types.ts";
import { excerpt, sliceWhole } from "../../core/text.ts";
import type { AgentCall } from "../../runtime/ports.ts";

const TITLE_CHARS = 500;
const DETAIL_CHARS = 4000;
const MAX_MESSAGE_CHARS = 4_000_000;

type Action = EventData<"agent.acted">;

const detail = (value: unknown): string | undefined =>
  value === undefined || value === null || value === ""
    ? undefined
    : excerpt(typeof value === "string" ? value : JSON.stringify(value), DETAIL_CHARS);

const outputOf = ({ content, rawOutput }: ToolCallUpdate): string | undefined =>
  detail(
    content
      ?.flatMap((part) => (part.type === "content" && part.content.type === "text" ? part.content.text : []))
      .join("\n") || rawOutput,
  );

function wordsOf(block: ContentBlock): string {
  if (block.type === "text") return block.text;
  if (block.type === "resource_link") return `[${block.name}](${block.uri})`;
  if (block.type !== "resource") return `\n[A file of type ${block.mimeType}, which is not kept.]\n`;
  const { resource } = block;
  return "text" in resource ? `\n${resource.text}\n` : `\n[The file ${resource.uri}, which is not kept.]\n`;
}

/** What an agent says and does during one prompt. */
export class Updates {
  #kept = "";
  #charsLeftOut = 0;
  #message: string | null | undefined;
  #hasActedSince = false;
  readonly #open: Map<string, Action> = new Map();

  /** Its latest message. */
  get text(): string {
    return this.#charsLeftOut > 0 ? `${this.#kept}\n[${this.#charsLeftOut} characters left out]` : this.#kept;
  }

  /** As it was announced, since a request for permission may give only its id. */
  callOf({ toolCallId, title, rawInput }: ToolCallUpdate): { title: string; input: unknown } {
    const known = this.#open.get(toolCallId);
    return { title: title ?? known?.title ?? "a call", input: rawInput ?? known?.input };
  }

  take(update: SessionUpdate, { onProgress, report }: Pick<AgentCall, "onProgress" | "report">): void {
    if (update.sessionUpdate === "agent_message_chunk") {
      const words = wordsOf(update.content);
      if (words) this.#add(words, update.messageId);
      onProgress(words);
      return;
    }
    onProgress("");
    if (update.sessionUpdate === "usage_update" && update.cost?.currency === "USD" && update.cost.amount >= 0)
      report({ type: "spent", dollars: update.cost.amount });
    if (update.sessionUpdate !== "tool_call" && update.sessionUpdate !== "tool_call_update") return;
    const action = this.#deedOf(update);
    if (action) report({ type: "acted", action });
  }

  #add(words: string, message: string | null | undefined): void {
    // A chunk that names no message goes on with the one before.
    const hasNewId = !!message && message !== this.#message;
    // Some agents give each chunk an id of its own, so a sentence that has not ended goes on too.
    const isNew = this.#hasActedSince || (hasNewId && /[.!?:…。]\s*$|\n$/.test(this.#kept.slice(-10)));
    if (isNew && words.trim() === "") return;
    if (isNew) {
      this.#kept = "";
      this.#charsLeftOut = 0;
    }
    const fitting = this.#charsLeftOut > 0 ? "" : sliceWhole(words, 0, MAX_MESSAGE_CHARS - this.#kept.length);
    this.#kept += fitting;
    this.#charsLeftOut += words.length - fitting.length;
    this.#message = message ?? this.#message;
    this.#hasActedSince = false;
  }

  /** One for a call's start and one for its end, however many updates lie between. */
  #deedOf(update: ToolCallUpdate): Action | undefined {
    const { toolCallId: id, status } = update;
    const known = this.#open.get(id);
    const hasEnded = status === "completed" || status === "failed";
    const action: Action = {
      id: excerpt(id, TITLE_CHARS),
      title: excerpt(update.title ?? known?.title ?? "a call", TITLE_CHARS),
      status: hasEnded ? status : "started",
      input: detail(update.rawInput) ?? known?.input,
      output: hasEnded ? outputOf(update) : undefined,
    };
    this.#hasActedSince ||= !known;
    if (hasEnded) this.#open.delete(id);
    else this.#open.set(id, action);
    return hasEnded || !known ? action : undefined;
  }
}
