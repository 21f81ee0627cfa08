import type { ServerContext } from "@modelcontextprotocol/server";
import type { Summary } from "../../../schemas/types.ts";
import { progressText } from "../wording.ts";

/** Clients take progress as a sign of life, and one model call can be silent for minutes. */
const REPEAT_MS = 10_000;

export interface Progress {
  show(summary: Summary): void;
  close(): void;
}

/** Sends nothing unless the call asked for progress. */
export function progressOf({ mcpReq }: ServerContext): Progress {
  const progressToken = mcpReq._meta?.progressToken;
  let progress = 0;
  let message = "";
  const send = (): void => {
    if (progressToken === undefined || !message) return;
    const params = { progressToken, progress: ++progress, message };
    // A client that has left is noticed through the call's signal.
    mcpReq.notify({ method: "notifications/progress", params }).catch(() => {});
  };
  const repeater = setInterval(send, REPEAT_MS);
  return {
    show(summary) {
      const text = progressText(summary);
      if (text === message) return;
      message = text;
      send();
    },
    close: () => clearInterval(repeater),
  };
}
