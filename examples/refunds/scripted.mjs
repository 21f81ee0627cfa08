// Scripted replies, so that the example runs without a key.
import { setTimeout as sleep } from "node:timers/promises";
import { scriptedModel } from "artel/testing";

const centsIn = (text) => Number(/"cents":\s*(\d+)/.exec(text)?.[1]);
const finish = (result) => ({ tool: "finish", args: { result } });

export const scripted = scriptedModel(async ({ tools, text, news }) => {
  await sleep(200);
  if (tools.includes("refund"))
    return news.includes('"entry"')
      ? finish({ refundedCents: centsIn(news) })
      : { tool: "refund", args: { cents: centsIn(text) } };
  if (!centsIn(news)) return { tool: "order" };
  const isDue = /cracked|smashed/i.test(text);
  return finish({ isDue, cents: isDue ? centsIn(news) : 0 });
});
