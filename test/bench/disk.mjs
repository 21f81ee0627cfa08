// The size of a closed data folder after one agent loop of 50 turns, and after one of 500.
import { join } from "node:path";
import { loopReply, loopRequest, openLoopTeam } from "./support/agent-loop.mjs";
import { startChatServer } from "./support/chat-server.mjs";
import { atMost, folderBytes } from "./support/figures.mjs";

export default async function ({ scratch }) {
  const { baseUrl } = await startChatServer(loopReply);
  const bytesAfter = async (turns) => {
    const data = join(scratch, String(turns));
    const { artel, run } = await openLoopTeam({ data, baseUrl });
    if ((await run("loop", loopRequest(turns))) !== "Fetched.") throw new Error("The run did not complete.");
    await artel.close();
    return folderBytes(data);
  };
  return [atMost("disk, 500 turns against 50", (await bytesAfter(500)) / (await bytesAfter(50)), 12)];
}
