// The tenant and the order come from the run's context, so nothing that a customer writes can point at another order.
import { defineTool, NotDone } from "artel";
import { z } from "zod";

const EMPTY_BOX_GRAMS = 200;

/** Calls the bank, the carrier or the mail service, each of which acts once for a key. */
async function post(path, body, { context, idempotencyKey, signal, traceparent }, headers = {}) {
  const response = await fetch(`${process.env.LEDGER_URL}/${path}`, {
    method: "POST",
    headers: { ...headers, "idempotency-key": idempotencyKey, traceparent },
    body: JSON.stringify({ tenant: context.tenant, order: context.order, ...body }),
    signal,
  });
  // Only a refusal says that nothing happened. After any other failure something may have.
  if (response.status === 422) throw new NotDone(await response.text());
  if (!response.ok) throw new Error(`The service answered ${response.status}.`);
  return response.json();
}

export const findOrder = defineTool({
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

export const makeLabel = defineTool({
  description: "Has the carrier send the customer a label for the parcel.",
  parameters: z.object({}),
  effect: "idempotent",
  // A label that is made after this one was cancelled gets the key with "-2".
  key: "label.{context.tenant}.{context.order}",
  retries: 8,
  run: (_, call) => post("labels", {}, call),
});

export const cancelLabel = defineTool({
  description: "Cancels the order's label.",
  // The result of a call whose outcome is unknown is null. So the label is named by its order, and not by that result.
  parameters: z.object({ args: z.object({}), result: z.unknown() }),
  effect: "idempotent",
  retries: 8,
  run: (_, call) => post("cancellations", {}, call),
});

export const remind = defineTool({
  description: "Reminds the customer to post the parcel.",
  parameters: z.object({}),
  effect: "idempotent",
  key: "reminder.{context.tenant}.{context.order}",
  retries: 8,
  run: (_, call) => post("reminders", {}, call),
});

export const checkParcel = defineTool({
  description: "Fails unless a parcel came with something in it.",
  parameters: z.object({ parcel: z.object({ grams: z.number() }).nullable() }),
  effect: "none",
  run({ parcel }) {
    if (parcel === null) throw new Error("No parcel came in time.");
    if (parcel.grams <= EMPTY_BOX_GRAMS) throw new Error(`The parcel is empty: it weighs ${parcel.grams} g.`);
    return parcel;
  },
});

export const checkAmount = defineTool({
  description: "Fails unless the amount is within the order's price.",
  parameters: z.object({ cents: z.int(), price: z.int() }),
  effect: "none",
  run({ cents, price }) {
    if (cents > price) throw new Error(`The order cost only ${price} cents.`);
    return { cents, isDue: cents > 0 };
  },
});

const refundWith = (approval) =>
  defineTool({
    description: "Pays money back for the customer's order.",
    parameters: z.object({ cents: z.int().positive() }),
    queue: "payments",
    effect: "idempotent",
    // One key for each order, through retries, rework and forks. An order's id has no dot, so no two orders share one.
    key: "refund.{context.tenant}.{context.order}",
    retries: 5,
    approval,
    run: ({ cents }, call) => post("refunds", { cents }, call, { authorization: `Bearer ${process.env.PAYMENT_KEY}` }),
  });

/** For a step, whose amount code has checked. */
export const refund = refundWith({ when: ({ cents }) => cents > 10_000 });

/** For an agent, which a customer can talk into any amount. */
export const goodwillRefund = refundWith({ groups: ["finance"] });
