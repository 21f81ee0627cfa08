// What the runtime adds to a prompt: the o200k_base tokens of the first request's messages and tool schemas, as sent,
// for roles with no instructions and a request of one letter.
import { getEncoding } from "js-tiktoken";
import { defineTeam, openArtel } from "../../dist/packages/sdk/index.js";
import { startChatServer, textReply } from "./support/chat-server.mjs";
import { atMost } from "./support/figures.mjs";

export default async function ({ scratch }) {
  const encoding = getEncoding("o200k_base");
  const counts = [];
  const server = await startChatServer(({ messages, tools }) => {
    counts.push(encoding.encode(messages.map(({ content }) => content).join("\n") + JSON.stringify(tools)).length);
    return textReply("Done.");
  });
  const roles = { worker: {}, lead: { delegates: ["worker"] } };
  const artel = await openArtel({
    data: scratch,
    teams: Object.keys(roles).map((name) => defineTeam({ name, ...server.team, lead: name, roles })),
  });
  for (const team of Object.keys(roles)) await artel.run({ team, request: "x" });
  return [
    atMost("the runtime's words, plain worker", counts[0], 300, "tokens"),
    atMost("the runtime's words, lead", counts[1], 1000, "tokens"),
  ];
}
