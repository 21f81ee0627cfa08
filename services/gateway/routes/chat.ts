import type { Context } from "hono";
import { z } from "zod";
import type { ReplySoFar } from "../../../packages/core/projections/reply.ts";
import type { ReplyOptions } from "../../../packages/hosting/reply.ts";
import { ChatMessage, ChatRequest, ChatStreamQuery } from "../../../schemas/api.ts";
import { Feedback } from "../../../schemas/commands.ts";
import { hasCode } from "../../../schemas/errors.ts";
import { Name, RunId } from "../../../schemas/names.ts";
import { type Api, body, route, text } from "../api.ts";
import type { Backend } from "../backend.ts";
import { isOfChat, sendMessage } from "../chat/message.ts";
import { CHAT_HEADERS, chatStream } from "../chat/stream.ts";
import { invalidInput } from "../failures.ts";

const REPLY = text("The reply, as the UI message stream of the Vercel AI SDK.", "text/event-stream");

const send = route("post", "/v1/chat/{team}", "chat", {
  summary: "Send the last message of a chat, whose id is its run's, and read the reply. A repeat only reads it again.",
  description: "It takes what `useChat` of the Vercel AI SDK sends.",
  request: { params: z.object({ team: Name }), body: body(ChatRequest) },
  responses: { 200: REPLY },
});

const rejoin = route("get", "/v1/chat/{team}/{id}/stream", "rejoinChat", {
  summary: "Read the reply that is in progress from its start.",
  description:
    "With `whole`, the latest reply comes even if it has ended. `any` also counts a `say` from outside the chat.",
  request: { params: z.object({ team: Name, id: RunId }), query: ChatStreamQuery },
  responses: { 200: REPLY, 204: { description: "No reply is in progress." } },
});

function lastOf(messages: readonly unknown[]): { id: string; text: string } {
  const place = ["messages", messages.length - 1];
  const { data, error } = ChatMessage.safeParse(messages.at(-1));
  if (error) throw invalidInput(error, place);
  const text = Feedback.safeParse(data.parts.map((part) => part.text).join("\n\n"));
  if (text.error) throw invalidInput(text.error, [...place, "parts"]);
  return { id: data.id, text: text.data };
}

export function addChatRoutes(api: Api, backend: Backend): void {
  const { runs, streams, logger } = backend;

  const answer = (c: Context, run: string, { command, counts }: ReplyOptions): Response =>
    streams.answer(c, CHAT_HEADERS, (outlet) =>
      chatStream(runs.reply(run, { command, counts, signal: outlet.signal }), outlet, {
        isRejoined: command === undefined,
        onError: (err) => hasCode(err, "not_found") || logger.error({ err, run }, "a chat's stream failed"),
      }),
    );

  async function replyNow(run: string, options: ReplyOptions): Promise<ReplySoFar | undefined> {
    for await (const reply of runs.reply(run, options)) return reply;
    return undefined;
  }

  api.openapi(send, async (c) => {
    const { id: run, messages, context, trigger } = c.req.valid("json");
    const message = {
      ...lastOf(messages),
      team: c.req.valid("param").team,
      run,
      context,
      isRetry: trigger === "regenerate-message",
    };
    const command = await sendMessage(backend, message, {
      route: send.path,
      headers: c.req.header(),
      permit: c.get("permit"),
    });
    return answer(c, run, { command });
  });

  api.openapi(rejoin, async (c) => {
    const { team, id } = c.req.valid("param");
    // A page asks this of a chat that it has yet to begin, and must not learn of another person's.
    const view = await c.get("permit").viewOfChat(team, id);
    const { whole } = c.req.valid("query");
    // What staff ask the agent is not for the customer, whose page may come with the shop's own token.
    const options = view === "all" && whole === "any" ? {} : { counts: isOfChat };
    const isWanted = view && (whole || !(await replyNow(id, options))?.ending);
    return isWanted ? answer(c, id, options) : c.body(null, 204);
  });
}
