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

async function* wordByWord(text) {
  for (const word of text.split(/(?<= )/)) {
    yield word;
    await sleep(Number(process.env.WORD_MS ?? 60));
  }
}

export const scriptedClerk = scriptedModel(({ text, news, turn }) => {
  const newName = /my name is (\p{L}+)/iu.exec(news)?.[1];
  const name = /Is called (\p{L}+)/u.exec(text)?.[1];
  const price = /"item".*?"cents":\s*(\d+)/s.exec(news)?.[1];
  if (newName) return { tool: "remember", args: { tldr: `Is called ${newName}`, detail: "The customer's name." } };
  if (/cracked|smashed/i.test(news)) return { tool: "find_order" };
  if (price) return { tool: "refund", args: { cents: Number(price) } };
  if (/"book":\s*"refunds"/.test(news)) return wordByWord("I am sorry about the teapot. Your money is on its way.");
  if (/denied|has been paid/i.test(news)) return wordByWord("I am sorry, but I cannot refund this order.");
  if (turn === 0 && !name) return { tool: "recall", args: { query: "name called" } };
  return wordByWord(
    `Hello${name ? `, ${name}` : ""}. Tell me what is wrong with your teapot, and I will see what I can do.`,
  );
});
