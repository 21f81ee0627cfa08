import type { SessionUpdate, ToolCallUpdate } from "@agentclientprotocol/sdk/unstable";
import type { EventData } from "../../../schemas/types.ts";
import { excerpt } from "../../core/text.ts";
import type { AgentCall } from "../../runtime/ports.ts";

const TITLE_CHARS = 500;
const DETAIL_CHARS = 4000;
const MAX_MESSAGE_CHARS = 4_000_000;

type Deed = EventData<"agent.acted">;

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

/** What an agent says and does during one prompt. */
export class Updates {
  /** Its latest message. */
  text = "";
  #message: string | null | undefined;
  #hasActedSince = false;
  readonly #open: Map<string, Deed> = new Map();

  /** As it was announced, since a request for permission may give only its id. */
  callOf({ toolCallId, title, rawInput }: ToolCallUpdate): { title: string; input: unknown } {
    const known = this.#open.get(toolCallId);
    return { title: title ?? known?.title ?? "a call", input: rawInput ?? known?.input };
  }

  take(update: SessionUpdate, { onProgress, report }: Pick<AgentCall, "onProgress" | "report">): void {
    if (update.sessionUpdate === "agent_message_chunk" && update.content.type === "text") {
      const isNew = this.#hasActedSince || update.messageId !== this.#message;
      this.text = ((isNew ? "" : this.text) + update.content.text).slice(0, MAX_MESSAGE_CHARS);
      [this.#message, this.#hasActedSince] = [update.messageId, false];
      onProgress(update.content.text);
      return;
    }
    onProgress("");
    if (update.sessionUpdate === "usage_update" && update.cost?.currency === "USD" && update.cost.amount >= 0)
      report({ type: "spent", dollars: update.cost.amount });
    if (update.sessionUpdate !== "tool_call" && update.sessionUpdate !== "tool_call_update") return;
    const deed = this.#deedOf(update);
    if (deed) report({ type: "acted", deed });
  }

  /** One for a call's start and one for its end, however many updates lie between. */
  #deedOf(update: ToolCallUpdate): Deed | undefined {
    const { toolCallId: id, status } = update;
    const known = this.#open.get(id);
    const hasEnded = status === "completed" || status === "failed";
    const deed: Deed = {
      id: excerpt(id, TITLE_CHARS),
      title: excerpt(update.title ?? known?.title ?? "a call", TITLE_CHARS),
      status: hasEnded ? status : "started",
      input: detail(update.rawInput) ?? known?.input,
      output: hasEnded ? outputOf(update) : undefined,
    };
    this.#hasActedSince ||= !known;
    if (hasEnded) this.#open.delete(id);
    else this.#open.set(id, deed);
    return hasEnded || !known ? deed : undefined;
  }
}
