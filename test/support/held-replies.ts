import type { ServerResponse } from "node:http";
import type { Reply, Script } from "./model-server.ts";
import { until } from "./scratch.ts";

/** Holds a scripted reply back until the test opens it. */
export function gate() {
  let open = () => {};
  const opened = new Promise<void>((resolve) => {
    open = resolve;
  });
  return { open, before: (script: Script) => () => opened.then(() => script) };
}

/** A reply that the test writes piece by piece. */
export function pen() {
  let response: ServerResponse | undefined;
  const chunk = (choice: object) => `data: ${JSON.stringify({ choices: [choice] })}\n\n`;
  const reply: Reply = {
    respond: (opened) => {
      response = opened.writeHead(200, { "content-type": "text/event-stream" });
    },
  };
  return {
    reply,
    write: async (content: string) => (await until(() => response)).write(chunk({ delta: { content } })),
    /** As a connection that breaks. The pen goes on in the next call. */
    drop() {
      response?.destroy();
      response = undefined;
    },
    end: () => response?.end(`${chunk({ delta: {}, finish_reason: "stop" })}data: [DONE]\n\n`),
  };
}
