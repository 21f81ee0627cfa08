import { createParser } from "eventsource-parser";
import { hasCode } from "../../schemas/errors.ts";
import type { ReplySoFar } from "../core/projections/reply.ts";
import { type Connection, path } from "./connection.ts";
import { pause } from "./pause.ts";

const RETRY_MS = 500;
/** In a row. A gateway that is being replaced is back by then. */
const RECONNECTS = 120;

interface Part {
  readonly type: string;
  readonly messageId?: string;
  readonly delta?: string;
  readonly messageMetadata?: Pick<ReplySoFar, "ending">;
}

function withPart(reply: ReplySoFar, { type, messageId, delta = "", messageMetadata }: Part): ReplySoFar {
  const text = type === "reset-step" ? "" : reply.text + delta;
  return { id: messageId ?? reply.id, text, ending: messageMetadata?.ending ?? reply.ending };
}

async function* readOnce(connection: Connection, address: string, signal: AbortSignal): AsyncGenerator<ReplySoFar> {
  let reply: ReplySoFar = { id: "", text: "", ending: undefined };
  const parser = createParser({
    onEvent({ data }) {
      if (data !== "[DONE]") reply = withPart(reply, JSON.parse(data));
    },
  });
  const decoder = new TextDecoder();
  for await (const bytes of connection.bytes(address, "event-stream", signal)) {
    parser.feed(decoder.decode(bytes, { stream: true }));
    yield reply;
  }
}

/** Reads the latest reply of a chat to its end, over as many connections as it takes. */
export async function* readReply(
  connection: Connection,
  team: string,
  run: string,
  signal: AbortSignal,
): AsyncGenerator<ReplySoFar, void> {
  const address = `${path`/v1/chat/${team}/${run}/stream`}?whole=any`;
  for (let failures = 0; !signal.aborted; await pause(RETRY_MS, signal)) {
    try {
      for await (const reply of readOnce(connection, address, signal)) {
        failures = 0;
        yield reply;
        if (reply.ending) return;
      }
    } catch (error) {
      if (signal.aborted) return;
      if (!hasCode(error, "unavailable") || ++failures > RECONNECTS) throw error;
    }
  }
}
