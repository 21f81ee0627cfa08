import type { ReplySoFar } from "../../../packages/core/projections/reply.ts";
import type { Outlet } from "../streams.ts";

// The UI message stream of the Vercel AI SDK, version 7.

export const CHAT_HEADERS = {
  "Content-Type": "text/event-stream",
  "X-Accel-Buffering": "no",
  "x-vercel-ai-ui-message-stream": "v1",
};

/** The cause may name a provider or quote another agent, so it is only for those who may read the run. */
const FAILED = "No reply could be given. Please try again.";
const CUT_OFF = "The connection ended before the reply did. Connect again to read it.";

const frames = (...parts: readonly object[]): string =>
  parts.map((part) => `data: ${JSON.stringify(part)}\n\n`).join("");

/** The reply is one text in no step, so `reset-step` takes all of it back. */
class TextPart {
  #shown = "";
  #count = 0;

  show(text: string): object[] {
    const isMore = text.startsWith(this.#shown);
    const kept = isMore ? this.#shown.length : 0;
    const parts: object[] = isMore ? [] : [{ type: "reset-step" }];
    if (kept === 0 && text !== "") parts.push({ type: "text-start", id: String(++this.#count) });
    if (text.length > kept) parts.push({ type: "text-delta", id: String(this.#count), delta: text.slice(kept) });
    this.#shown = text;
    return parts;
  }

  end(): object[] {
    return this.#shown === "" ? [] : [{ type: "text-end", id: String(this.#count) }];
  }
}

/** `isRejoined`: the page may still show a part of this reply. */
export async function* chatStream(
  replies: AsyncIterable<ReplySoFar>,
  { keepAlive }: Outlet,
  { isRejoined, onError }: { readonly isRejoined: boolean; onError(error: unknown): void },
): AsyncGenerator<string, void> {
  const text = new TextPart();
  let last: ReplySoFar | undefined;
  keepAlive();
  try {
    for await (const reply of replies) {
      const opening: object[] = last ? [] : [{ type: "start", messageId: reply.id }];
      if (!last && isRejoined) opening.push({ type: "reset-step" });
      last = reply;
      const parts = [...opening, ...text.show(reply.text)];
      if (parts.length > 0) yield frames(...parts);
    }
  } catch (error) {
    onError(error);
  }
  const { ending } = last ?? {};
  const closing =
    ending === undefined || ending === "failed"
      ? { type: "error", errorText: ending ? FAILED : CUT_OFF }
      : { type: "finish", finishReason: "stop" };
  const metadata = ending ? [{ type: "message-metadata", messageMetadata: { ending } }] : [];
  yield `${frames(...text.end(), ...metadata, closing)}data: [DONE]\n\n`;
}
