import { A2A_PROTOCOL_VERSION, A2A_VERSION_HEADER, AgentCard, formatSSEErrorEvent, formatSSEEvent } from "@a2a-js/sdk";
import { A2A_ERROR_CODE, toJsonRpcError, VersionNotSupportedError } from "@a2a-js/sdk/errors";
import { JsonRpcTransportHandler, ServerCallContext } from "@a2a-js/sdk/server";
import { isJsonObject, parseJson } from "../../../schemas/json.ts";
import type { Exchange } from "../exchange.ts";
import type { ServedTeams } from "../served-teams.ts";
import { type Agent, cardOf } from "./card.ts";
import { protocolError } from "./failures.ts";
import { createHandler } from "./handler.ts";
import { keptAlive } from "./kept-alive.ts";

const UNBUFFERED = { "X-Accel-Buffering": "no" };

export const cardJson = (agent: Agent): object => AgentCard.toJSON(cardOf(agent)) as object;

/** The first event is awaited here, so that a refusal is a plain answer and not a stream. */
async function eventStream(events: AsyncGenerator<unknown>, failure: (error: unknown) => object): Promise<Response> {
  const first = await events.next();
  async function* frames(): AsyncGenerator<string, void> {
    try {
      if (!first.done) yield formatSSEEvent(first.value);
      for await (const event of events) yield formatSSEEvent(event);
    } catch (error) {
      yield formatSSEErrorEvent(failure(error));
    }
  }
  return new Response(keptAlive(frames(), ":\n\n"), {
    headers: { "Content-Type": "text/event-stream", ...UNBUFFERED },
  });
}

/** JSON may begin with spaces, which hold the connection open for as long as a run takes. */
function slowJson(answer: Promise<unknown>): Response {
  async function* body(): AsyncGenerator<string, void> {
    yield JSON.stringify(await answer);
  }
  return new Response(keptAlive(body(), " "), { headers: { "Content-Type": "application/json", ...UNBUFFERED } });
}

/** Answers one JSON-RPC request. */
export async function answerA2a(
  served: ServedTeams,
  agent: Agent,
  { request, left, stopping }: Exchange,
): Promise<Response> {
  const text = await request.text();
  const call = parseJson(text);
  if (!isJsonObject(call)) {
    const code = call === undefined ? A2A_ERROR_CODE.PARSE_ERROR : A2A_ERROR_CODE.INVALID_REQUEST;
    const message = "The body is not a JSON object. Send one JSON-RPC request.";
    return Response.json({ jsonrpc: "2.0", id: null, error: { code, message } });
  }
  const failure = (error: unknown): object => ({
    jsonrpc: "2.0",
    id: call.id ?? null,
    error: toJsonRpcError(protocolError(served, error)),
  });
  try {
    const requestedVersion = request.headers.get(A2A_VERSION_HEADER);
    if (requestedVersion !== A2A_PROTOCOL_VERSION) {
      const remedy = `Send the header ${A2A_VERSION_HEADER}: ${A2A_PROTOCOL_VERSION}.`;
      throw new VersionNotSupportedError(`This agent speaks only A2A ${A2A_PROTOCOL_VERSION}. ${remedy}`);
    }
    const over = new AbortController();
    for (const signal of [left, stopping]) signal.addEventListener("abort", () => over.abort());
    if (left.aborted || stopping.aborted) over.abort();
    const transport = new JsonRpcTransportHandler(createHandler(served, agent, over.signal));
    const answering = transport.handle(text, new ServerCallContext({ requestedVersion }));
    if (call.method === "SendMessage") return slowJson(answering);
    const answer = await answering;
    return Symbol.asyncIterator in answer ? await eventStream(answer, failure) : Response.json(answer);
  } catch (error) {
    return Response.json(failure(error));
  }
}
