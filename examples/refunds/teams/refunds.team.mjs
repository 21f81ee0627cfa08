import { defineTeam, defineTool } from "artel";
import { z } from "zod";
import { scripted } from "../scripted.mjs";

async function send(url, { signal, traceparent }, { headers, ...request } = {}) {
  const response = await fetch(url, { ...request, signal, headers: { ...headers, traceparent } });
  if (!response.ok) throw new Error(`${response.status}: ${await response.text()}`);
  return response.json();
}

// The order comes from the run's context, so nothing that a customer writes can point either tool at another one.
const order = defineTool({
  description: "Shows the order that the customer writes about.",
  parameters: z.object({}),
  effect: "none",
  retries: 8,
  run: (_, call) => send(`${process.env.SHOP_URL}/orders/${call.context.order}`, call),
});

const refund = defineTool({
  description: "Pays money back for the customer's order.",
  parameters: z.object({ cents: z.int().positive() }),
  effect: "idempotent",
  key: "refund-{context.order}",
  retries: 8,
  run: ({ cents }, call) =>
    send(`${process.env.LEDGER_URL}/refunds`, call, {
      method: "POST",
      headers: { authorization: `Bearer ${process.env.PAYMENT_KEY}`, "idempotency-key": call.idempotencyKey },
      body: JSON.stringify({ order: call.context.order, cents }),
    }),
});

export default defineTeam({
  name: "refunds",
  // ARTEL_MODEL on the gateway puts a real model in its place.
  model: scripted,
  tools: { order, refund },
  roles: {
    triage: {
      instructions: "Look at the order. Refund its whole price if it arrived broken, and nothing otherwise.",
      tools: ["order"],
      output: z.object({ isDue: z.boolean(), cents: z.int().min(0) }),
    },
    payer: {
      instructions: "Refund exactly the cents in your input. Give up if the ledger refuses.",
      queue: "payments",
      tools: ["refund"],
      input: z.object({ cents: z.int().positive() }),
      output: z.object({ refundedCents: z.int() }),
    },
  },
  plan: [
    { id: "decide", role: "triage", task: "Decide whether a refund is due, and how much." },
    {
      id: "pay",
      role: "payer",
      task: "Pay the refund.",
      when: { $from: "decide", path: "/isDue" },
      input: { cents: { $from: "decide", path: "/cents" } },
    },
  ],
});
