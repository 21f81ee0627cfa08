// A plan of three independent steps whose model takes 4 s, against a plan of one such step.
import { setTimeout as sleep } from "node:timers/promises";
import { defineTeam, openArtel } from "../../dist/packages/sdk/index.js";
import { startChatServer, textReply } from "./support/chat-server.mjs";
import { atMost, timeMs } from "./support/figures.mjs";

export default async function ({ scratch }) {
  const server = await startChatServer(() => sleep(4000, textReply("Done.")));
  const teamOf = (name, ids) =>
    defineTeam({ name, ...server.team, plan: ids.map((id) => ({ id, role: "worker" })), roles: { worker: {} } });
  const artel = await openArtel({ data: scratch, teams: [teamOf("one", ["a"]), teamOf("three", ["a", "b", "c"])] });
  const runMs = (team) =>
    timeMs(async () => {
      if ((await artel.run({ team, request: "Go." })).output !== "Done.") throw new Error("The run did not complete.");
    });
  await runMs("one");
  return [atMost("three independent 4 s tasks against one", (await runMs("three")) / (await runMs("one")), 1.05)];
}
