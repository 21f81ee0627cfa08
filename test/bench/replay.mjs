// Replays an exported agent loop of 10,000 events and one of 100,000: parsing each line, checking it against its
// schema, and sending it to its actor. Medians of five. The logs repeat the turn of a real run, renumbered.
import { replay } from "../../dist/packages/sdk/index.js";
import { loopReply, loopRequest, openLoopTeam } from "./support/agent-loop.mjs";
import { startChatServer } from "./support/chat-server.mjs";
import { atLeast, atMost, medianOf, tenfoldRatio, timeMs } from "./support/figures.mjs";

export function stretch(events, length) {
  const first = events.findIndex(({ type }) => type === "model.requested");
  const last = events.findLastIndex(({ type }) => type === "model.requested");
  const turn = events.slice(first, last);
  const turns = Array.from({ length: length / turn.length }, () => turn).flat();
  return [...events.slice(0, first), ...turns, ...events.slice(last)].map((event, index) =>
    JSON.stringify({ ...event, seq: index + 1 }),
  );
}

function* parsed(lines) {
  for (const line of lines) yield JSON.parse(line);
}

export default async function ({ scratch }) {
  const { artel, run } = await openLoopTeam({ data: scratch, baseUrl: (await startChatServer(loopReply)).baseUrl });
  await run("loop", loopRequest(1));
  const events = [];
  for await (const event of artel.events("loop")) events.push(event);
  const replayOf = (lines) => () => {
    if (replay(parsed(lines)).status !== "completed") throw new Error("The replay did not complete.");
  };
  const [long, short] = [100_000, 10_000].map((length) => replayOf(stretch(events, length)));
  return [
    atLeast("replay", 100_000_000 / (await medianOf(5, () => timeMs(long))), 50_000, "events/s"),
    atMost("replay time, 100,000 events against 10,000", await tenfoldRatio(long, short), 12),
  ];
}
