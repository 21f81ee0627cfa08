// An agent works for eight turns and gets three amendments: during a model call, during a tool call, and once the run
// has completed. Each request's body, less its closing brackets, must be the start of the next, byte for byte.
// Claude's cache marks move on with every turn, amended or not, so they are taken out first. Its replies have thinking.
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { z } from "zod";
import { defineTeam, defineTool, openArtel } from "../../dist/packages/sdk/index.js";
import { callsReply, textReply } from "./support/chat-server.mjs";
import { atLeast, atMost } from "./support/figures.mjs";

const CACHE_MARK = ',"cache_control":{"type":"ephemeral"}';
const AMENDMENTS = ["Use French.", "Be brief.", "Add a title."];
const TURNS = 8;

const REPLIES = {
  "openai-chat": (page, isLast) => ({
    choices: [{ message: isLast ? textReply("Done.") : callsReply([["look", { page }]]), finish_reason: "stop" }],
  }),
  anthropic: (page, isLast) => ({
    type: "message",
    content: [
      { type: "thinking", thinking: "Let me see.", signature: `signed-${page}` },
      isLast ? { type: "text", text: "Done." } : { type: "tool_use", id: `use_${page}`, name: "look", input: { page } },
    ],
    stop_reason: isLast ? "end_turn" : "tool_use",
  }),
};

async function requestsTo(api, data) {
  const bodies = [];
  const server = createServer(async (request, response) => {
    const turn = bodies.push((await text(request)).replaceAll(CACHE_MARK, ""));
    if (turn === 3) await artel.tell("run", AMENDMENTS[0]);
    response.setHeader("content-type", "application/json");
    response.end(JSON.stringify(REPLIES[api](turn, turn >= TURNS)));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const look = defineTool({
    description: "Looks at a page.",
    parameters: z.object({ page: z.number() }),
    effect: "none",
    async run({ page }) {
      if (page === 5) await artel.tell("run", AMENDMENTS[1]);
      return `Page ${page}.`;
    },
  });
  const team = defineTeam({
    name: "reader",
    model: "scripted/any",
    providers: { scripted: { api, baseUrl: `http://127.0.0.1:${server.address().port}/v1` } },
    lead: "reader",
    roles: { reader: { tools: ["look"] } },
    tools: { look },
  });
  const artel = await openArtel({ data, teams: [team] });
  await artel.run({ team: "reader", id: "run", request: "Read." });
  await artel.tell("run", AMENDMENTS[2]);
  await artel.resume("run");
  await artel.close();
  server.close();
  if (!AMENDMENTS.every((each) => bodies.at(-1).includes(each))) throw new Error("An amendment was not sent.");
  return bodies;
}

export default async function ({ scratch }) {
  const rows = [];
  for (const api of Object.keys(REPLIES)) {
    const bodies = await requestsTo(api, join(scratch, api));
    const changed = bodies.slice(1).filter((body, index) => !body.startsWith(bodies[index].replace(/[\]}]+$/, "")));
    rows.push(atMost(`requests of ${bodies.length} whose earlier part changed, ${api}`, changed.length, 0, ""));
    if (api === "anthropic")
      rows.push(
        atLeast("Claude's thinking blocks in the last one", bodies.at(-1).split("signed-").length - 1, TURNS, ""),
      );
  }
  return rows;
}
