// The workload that the peers are compared on: a model call, a tool call that returns 1 KB, and again.
import { randomBytes } from "node:crypto";
import { callsReply, textReply } from "./chat-server.mjs";

const SDK = "../../../dist/packages/sdk/index.js";

export const loopRequest = (turns, id = "me") => `Fetch ${turns} pages for ${id}.`;

/** Random, so that a store that compresses gains nothing. It is 1 KB, unless the reason names a length. */
export async function fetchPage({ reason = "" } = {}) {
  const chars = Number(/^(\d+) characters$/.exec(reason)?.[1] ?? 1024);
  return randomBytes(chars * 0.75).toString("base64");
}

export function loopReply({ messages }) {
  const asked = messages.find(({ role }) => role === "user").content;
  const page = messages.filter(({ role }) => role === "tool").length;
  if (page >= Number(/Fetch (\d+) pages/.exec(JSON.stringify(asked))[1])) return textReply("Fetched.");
  return callsReply([["fetch_page", { page, reason: randomBytes(135).toString("base64") }]]);
}

/** Loaded on need, since the peers use this module too. */
export async function loopTeam(baseUrl) {
  const [{ defineTeam, defineTool }, { z }] = await Promise.all([import(SDK), import("zod")]);
  const parameters = z.object({ page: z.number(), reason: z.string() });
  return defineTeam({
    name: "loop",
    model: "scripted/any",
    providers: { scripted: { api: "openai-chat", baseUrl } },
    lead: "reader",
    roles: { reader: { tools: ["fetch_page"], turns: 100_000, contextTokens: 100_000_000 } },
    tools: { fetch_page: defineTool({ description: "Fetches a page.", parameters, effect: "none", run: fetchPage }) },
  });
}

export async function openLoopTeam({ data, baseUrl }) {
  const artel = await (await import(SDK)).openArtel({ data, teams: [await loopTeam(baseUrl)] });
  return { artel, run: async (id, request) => (await artel.run({ team: "loop", id, request })).output };
}
