// Diagnoses an agent loop of 100,000 events, and replays it. Both get the events already parsed, since parsing would
// hide the difference; `replay` also checks them. In one log each call and result is new, and in the other all are the
// same. The two take turns, to meet the same load. Medians of five.
import { diagnose } from "../../dist/packages/core/diagnosis/index.js";
import { replay } from "../../dist/packages/sdk/index.js";
import { stretch } from "./replay.mjs";
import { loopReply, loopRequest, openLoopTeam } from "./support/agent-loop.mjs";
import { startChatServer } from "./support/chat-server.mjs";
import { atMost, medianOf, timeMs } from "./support/figures.mjs";

function madeNew(line) {
  const event = JSON.parse(line);
  const { type, seq, data } = event;
  if (type === "tool.completed") data.output = `${seq} ${data.output}`;
  for (const call of data.calls ?? []) call.arguments = JSON.stringify({ ...JSON.parse(call.arguments), page: seq });
  return event;
}

function ratioOn(events, expected) {
  const kinds = diagnose(events).findings.map(({ kind }) => kind);
  if (kinds.join() !== expected) throw new Error(`The findings are [${kinds}], not [${expected}].`);
  return medianOf(5, async () => (await timeMs(() => diagnose(events))) / (await timeMs(() => replay(events))));
}

export default async function ({ scratch }) {
  const { artel, run } = await openLoopTeam({ data: scratch, baseUrl: (await startChatServer(loopReply)).baseUrl });
  await run("loop", loopRequest(1));
  const events = [];
  for await (const event of artel.events("loop")) events.push(event);
  const lines = stretch(events, 100_000);
  const sound = await ratioOn(lines.map(madeNew), "");
  const looping = await ratioOn(
    lines.map((line) => JSON.parse(line)),
    "repetition",
  );
  return [
    atMost("diagnose against replay, a sound run", sound, 2),
    atMost("diagnose against replay, one long loop", looping, 2),
  ];
}
