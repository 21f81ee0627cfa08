// Scripted replies, so that the example runs without a key.
import { setTimeout as sleep } from "node:timers/promises";
import { scriptedModel } from "artel/testing";

export const scriptedAnalyst = scriptedModel(({ text }) => {
  const count = Number(/"earlierReturns":\s*(\d+)/.exec(text)?.[1]);
  return { tool: "finish", args: { result: { isSuspect: count > 5, reason: `${count} earlier returns.` } } };
});

/** It misbehaves on purpose. */
export const scriptedTriage = scriptedModel(async ({ text, turn }) => {
  await sleep(200);
  const decide = (cents) => ({ tool: "finish", args: { result: { cents, reason: `Wording number ${turn}.` } } });
  if (!/cracked|smashed/i.test(text)) return decide(0);

  const price = Number(/"cents":\s*(\d+)/.exec(text)?.[1]);
  const half = { tool: "refund", args: { cents: price / 2 } };
  // It tries to pay by itself, in two parts, and tries again. Whenever it is sent back, it forgets that this was refused.
  if (turn % 3 < 2) return [half, half];
  if (turn === 2) return decide(2 * price);
  return decide(/only half/i.test(text) ? price / 2 : price);
});
