// A model proposes an amount, code checks it, and a step with no model pays it.
// The tenant and the order come from the run's context, so nothing that a customer writes can point at another order.
import { defineTeam, defineTool, NotDone } from "artel";
import { z } from "zod";
import { scripted } from "../scripted.mjs";

const findOrder = defineTool({
  description: "Shows the order that the customer writes about.",
  parameters: z.object({}),
  effect: "none",
  retries: 8,
  async run(_, { context, signal, traceparent }) {
    const path = [context.tenant, "orders", context.order].map(encodeURIComponent).join("/");
    const response = await fetch(`${process.env.SHOP_URL}/${path}`, { signal, headers: { traceparent } });
    if (!response.ok) throw new Error(`The shop answered ${response.status}.`);
    return response.json();
  },
});

const checkAmount = defineTool({
  description: "Fails unless the amount is within the order's price.",
  parameters: z.object({ cents: z.int(), price: z.int() }),
  effect: "none",
  run({ cents, price }) {
    if (cents > price) throw new Error(`The order cost only ${price} cents.`);
    return { cents, isDue: cents > 0 };
  },
});

const refund = defineTool({
  description: "Pays money back for the customer's order.",
  parameters: z.object({ cents: z.int().positive() }),
  queue: "payments",
  effect: "idempotent",
  // One key for each order, through retries, rework and forks. An order's id has no dot, so no two orders share one.
  key: "refund.{context.tenant}.{context.order}",
  retries: 5,
  approval: { when: ({ cents }) => cents > 10_000 },
  async run({ cents }, { context, idempotencyKey, signal, traceparent }) {
    const response = await fetch(`${process.env.LEDGER_URL}/refunds`, {
      method: "POST",
      headers: { authorization: `Bearer ${process.env.PAYMENT_KEY}`, "idempotency-key": idempotencyKey, traceparent },
      body: JSON.stringify({ tenant: context.tenant, order: context.order, cents }),
      signal,
    });
    // Only a refusal says that no money moved. After any other failure it may have.
    if (response.status === 422) throw new NotDone(await response.text());
    if (!response.ok) throw new Error(`The bank answered ${response.status}.`);
    return response.json();
  },
});

export default defineTeam({
  name: "refunds",
  // ARTEL_MODEL on the gateway puts a real model in its place.
  model: scripted,
  tools: { find_order: findOrder, check_amount: checkAmount, refund },
  roles: {
    triage: {
      instructions: "Refund the order's whole price if it arrived broken, and 0 cents otherwise.",
      output: z.object({ cents: z.int().min(0), reason: z.string() }),
    },
  },
  plan: [
    { id: "order", tool: "find_order" },
    { id: "decide", role: "triage", task: "Decide how much to refund.", needs: ["order"] },
    {
      id: "check",
      tool: "check_amount",
      args: { cents: { $from: "decide", path: "/cents" }, price: { $from: "order", path: "/cents" } },
      // A failure sends `decide` back.
      reviews: ["decide"],
    },
    {
      id: "pay",
      tool: "refund",
      args: { cents: { $from: "check", path: "/cents" } },
      when: { $from: "check", path: "/isDue" },
    },
  ],
});
