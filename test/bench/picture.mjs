// What a picture of 2 MiB, attached to the brief, adds to the closed data folder of an agent loop of 50 turns.
// It is a PNG header and random bytes, so a store that compresses gains nothing. Every request must carry it.
import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { loopReply, loopRequest, openLoopTeam } from "./support/agent-loop.mjs";
import { startChatServer } from "./support/chat-server.mjs";
import { atMost, folderBytes } from "./support/figures.mjs";

const TURNS = 50;
const HEADER = Buffer.from("89504e470d0a1a0a0000000d4948445200000400000003000802000000", "hex");
const content = Buffer.concat([HEADER, randomBytes(2 * 1024 * 1024 - HEADER.length)]);

export default async function ({ scratch }) {
  let sent = 0;
  const { baseUrl } = await startChatServer(({ messages }) => {
    if (messages[1].content[1]?.image_url?.url.length > content.length) sent++;
    return loopReply({ messages: messages.with(1, { role: "user", content: loopRequest(TURNS) }) });
  });
  const bytesWith = async (attachments) => {
    const data = join(scratch, String(attachments.length));
    const { artel } = await openLoopTeam({ data, baseUrl });
    await artel.run({ team: "loop", request: loopRequest(TURNS), attachments });
    await artel.close();
    return folderBytes(data);
  };
  const added = (await bytesWith([{ name: "photo.png", content }])) - (await bytesWith([]));
  if (sent !== TURNS + 1) throw new Error(`The picture was sent ${sent} times.`);
  return [atMost("disk for a 2 MiB picture over 50 turns", added / 1e6, 3, "MB")];
}
