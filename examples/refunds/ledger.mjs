// Stands for the bank, the carrier and the mail service. It books each idempotency key once. The bank wants the payment key.
import { appendFileSync, readFileSync } from "node:fs";
import { serve } from "@hono/node-server";
import { Hono } from "hono";
import { bearerAuth } from "hono/bearer-auth";

const file = process.env.LEDGER_FILE;
const lines = readFileSync(file, { encoding: "utf8", flag: "a+" }).split("\n");
const entries = lines.filter(Boolean).map((line) => JSON.parse(line));

const ledger = new Hono()
  .get("/entries", (http) => http.json(entries))
  .use("/refunds", bearerAuth({ token: process.env.PAYMENT_KEY }))
  .post("/:book{(?:refunds|labels|cancellations|reminders)}", async (http) => {
    const book = http.req.param("book");
    const key = http.req.header("idempotency-key");
    const { tenant, order, cents } = await http.req.json();
    if (!key) return http.text("An idempotency key is needed.", 422);
    if (book === "refunds" && !(cents > 0)) return http.text("A refund needs an amount.", 422);

    const booked = entries.find((entry) => entry.key === key);
    if (booked && booked.cents !== cents) return http.text(`${key} has been paid, with ${booked.cents} cents.`, 422);
    if (booked) return http.json(booked);

    const entry = {
      entry: entries.length + 1,
      book,
      key,
      tenant,
      order,
      cents,
      traceparent: http.req.header("traceparent"),
    };
    appendFileSync(file, `${JSON.stringify(entry)}\n`, { flush: true });
    entries.push(entry);
    // On purpose, every third entry of each book fails after it has been made.
    const isThird = entries.filter((each) => each.book === book).length % 3 === 0;
    return isThird ? http.text("Bad gateway.", 502) : http.json(entry, 201);
  });

serve({ fetch: ledger.fetch, hostname: process.env.HOST ?? "127.0.0.1", port: Number(process.env.PORT) });
