import { DefaultChatTransport, readUIMessageStream, type UIMessage } from "ai-7";
import { TOKEN } from "./gateway.fixture.ts";

export const fromUser = (id: string, text: string): UIMessage => ({
  id,
  role: "user",
  parts: [{ type: "text", text }],
});

/** Reads a reply as `useChat` does. `seen` has every text that the page would have shown. */
function reading(stream: ReadableStream | null) {
  const reader = {
    seen: [""],
    text: () => reader.seen.at(-1),
    ending: undefined as unknown,
    done: Promise.resolve(""),
  };
  const read = async () => {
    if (!stream) throw new Error("No reply is in progress.");
    for await (const { parts, metadata } of readUIMessageStream({ stream, terminateOnError: true })) {
      reader.seen.push(parts.map((part) => (part.type === "text" ? part.text : "")).join(""));
      reader.ending = (metadata as { ending?: string } | undefined)?.ending;
    }
    return reader.text() ?? "";
  };
  reader.done = read();
  reader.done.catch(() => {});
  return reader;
}

/** One chat, through the transport of the stock `useChat`. */
export function chatAt(url: string, { chatId = "c1", token = TOKEN, context = undefined as object | undefined } = {}) {
  const headers = { authorization: `Bearer ${token}` };
  const transport = new DefaultChatTransport({ api: `${url}/v1/chat/team`, headers, body: { context } });
  const send = async (id: string, text: string) => {
    const messages = [fromUser(id, text)];
    const request = {
      chatId,
      messages,
      trigger: "submit-message",
      messageId: undefined,
      abortSignal: undefined,
    } as const;
    return reading(await transport.sendMessages(request));
  };
  return {
    send,
    ask: async (id: string, text: string) => (await send(id, text)).done,
    rejoin: async () => reading(await transport.reconnectToStream({ chatId })),
  };
}
