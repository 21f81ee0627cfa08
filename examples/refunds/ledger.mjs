// Stands for a bank: it wants the payment key, and books each idempotency key once.
import { appendFileSync, readFileSync } from "node:fs";
import { serve } from "@hono/node-server";
import { Hono } from "hono";
import { bearerAuth } from "hono/bearer-auth";

const file = process.env.LEDGER_FILE;
const lines = readFileSync(file, { encoding: "utf8", flag: "a+" }).split("\n");
const entries = lines.filter(Boolean).map((line) => JSON.parse(line));

const ledger = new Hono()
  .get("/entries", (http) => http.json(entries))
  .post("/refunds", bearerAuth({ token: process.env.PAYMENT_KEY }), async (http) => {
    const key = http.req.header("idempotency-key");
    const { tenant, order, cents } = await http.req.json();
    if (!key || !(cents > 0)) return http.text("A refund needs an idempotency key and an amount.", 422);

    const booked = entries.find((entry) => entry.key === key);
    if (booked?.cents === cents) return http.json(booked);
    if (booked) return http.text(`${key} has been paid, with ${booked.cents} cents.`, 422);

    const entry = { entry: entries.length + 1, key, tenant, order, cents, traceparent: http.req.header("traceparent") };
    appendFileSync(file, `${JSON.stringify(entry)}\n`, { flush: true });
    entries.push(entry);
    // On purpose, every third refund fails after the money has moved.
    return entry.entry % 3 === 0 ? http.text("Bad gateway.", 502) : http.json(entry, 201);
  });

serve({ fetch: ledger.fetch, hostname: process.env.HOST ?? "127.0.0.1", port: Number(process.env.PORT) });
