// 1,000 runs of two turns each, in the embedded log, with `patience` and otherwise the default settings.
// Outage: they start over the first 10 s of 60 in which the service answers 503. It counts as known to be away from the
// first wait that a log records. Rate limit: they start at once, against a bucket that holds 50 calls and refills at 50
// a second, and answers 429 with `Retry-After: 1`. Its use is the calls served, over all that it could have served.
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { defineTeam, defineTool, openArtel } from "../../dist/packages/sdk/index.js";
import { callsReply, startChatServer, textReply } from "./support/chat-server.mjs";
import { atLeast, atMost } from "./support/figures.mjs";

const RUNS = 1000;
const OUTAGE_MS = 60_000;
const STARTS_MS = 10_000;
const RATE = 50;
const REPLY_MS = 200;

/** `refusal` gives the status and headers for a call that is not served. */
async function meet(data, refusal, spreadMs) {
  const calls = [];
  const server = await startChatServer(({ messages }, response) => {
    const refused = refusal();
    calls.push({ atMs: Date.now(), refused });
    if (!refused)
      return sleep(REPLY_MS, messages.at(-1).role === "tool" ? textReply("Done.") : callsReply([["look", {}]]));
    response.writeHead(...refused).end('{"error":{"message":"Not now."}}');
    return new Promise(() => {});
  });
  const look = defineTool({ description: "Looks.", parameters: z.object({}), effect: "none", run: () => "Seen." });
  const roles = { agent: { tools: ["look"], patience: "1h" } };
  const team = defineTeam({ name: "team", ...server.team, lead: "agent", roles, tools: { look } });
  const artel = await openArtel({ data, teams: [team] });
  const start = (_, index) => sleep((index * spreadMs) / RUNS).then(() => artel.run({ team: "team", request: "Go." }));
  const runs = await Promise.all(Array.from({ length: RUNS }, start));
  let knownMs = Number.POSITIVE_INFINITY;
  for (const { id } of runs)
    for await (const { type, at } of artel.events(id))
      if (type === "model.awaited") knownMs = Math.min(knownMs, Date.parse(at));
  await artel.close();
  return { calls, knownMs, failed: runs.filter(({ status }) => status !== "completed").length };
}

function bucket() {
  let level = RATE;
  let filledMs = Date.now();
  return () => {
    level = Math.min(RATE, level + ((Date.now() - filledMs) * RATE) / 1000);
    filledMs = Date.now();
    if (level < 1) return [429, { "retry-after": "1" }];
    level--;
    return undefined;
  };
}

export default async function ({ scratch }) {
  const backMs = Date.now() + OUTAGE_MS;
  const outage = await meet(join(scratch, "outage"), () => Date.now() < backMs && [503], STARTS_MS);
  const wasted = outage.calls.filter(({ atMs, refused }) => refused && atMs >= outage.knownMs).length;
  const limit = await meet(join(scratch, "limit"), bucket(), 0);
  const served = limit.calls.filter(({ refused }) => !refused).length;
  const capacity = RATE + ((limit.calls.at(-1).atMs - limit.calls[0].atMs) * RATE) / 1000;
  return [
    atMost("runs failed by a 60 s outage", outage.failed, 0, "runs"),
    atMost("calls to the service once it is known to be away", wasted, 99, "calls"),
    { measure: "all calls during the outage", value: outage.calls.filter(({ refused }) => refused).length },
    atMost("runs failed by a rate limit", limit.failed, 0, "runs"),
    atLeast("share of the limit used", (100 * served) / capacity, 60, "%"),
    atMost("calls refused for each one served", (limit.calls.length - served) / served, 0.99, ""),
  ];
}
